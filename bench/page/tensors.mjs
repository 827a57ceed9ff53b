// Tensors by name, to and from the JSON of chromium.py.

const ARRAYS = {
  float32: (values) => Float32Array.from(values),
  int64: (values) => BigInt64Array.from(values, BigInt),
};

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}

/** `make` takes a typed array and a shape, and gives the runtime's own tensor. */
export function fromJson(tensors, make) {
  return mapValues(tensors, ({ dtype, shape, values }) => make(ARRAYS[dtype](values), shape));
}

export function toJson(tensors, describe = (tensor) => tensor) {
  return mapValues(tensors, (tensor) => {
    const { dtype, shape, data } = describe(tensor);
    return { dtype, shape, values: Array.from(data, Number) };
  });
}
