import { type Arrays, arrayLength, DTYPES, type DType, type DTypeOf, FORMATS } from "./dtype.js";
import { typeName, WickError } from "./error.js";

/** A typed array with a shape. It is an ordinary value, which needs no freeing. */
export interface Tensor<D extends DType = DType> {
  /** The elements in row-major order. A complex number is a real part, then an imaginary one. */
  readonly data: Arrays[D];
  readonly shape: readonly number[];
  readonly dtype: D;
}

// A class's own constructor could not infer the dtype from the array.
interface TensorConstructor {
  /** Makes a tensor over `data`, without copying it. The array's type gives the dtype. */
  new <A extends Arrays[DType]>(data: A, shape: readonly number[]): Tensor<DTypeOf<A>>;
  /** Makes a tensor of a dtype that has no array of its own, such as "bool" or "float16". */
  new <D extends DType>(data: Arrays[D], shape: readonly number[], dtype: D): Tensor<D>;
  readonly prototype: Tensor;
}

export const Tensor = class Tensor {
  readonly data: Arrays[DType];
  readonly shape: readonly number[];
  readonly dtype: DType;

  constructor(data: Arrays[DType], shape: readonly number[], dtype: DType = inferDType(data)) {
    check(data, shape, dtype);
    this.data = data;
    this.shape = Object.freeze([...shape]);
    this.dtype = dtype;
  }
} as TensorConstructor;

/**
 * Checks a value that should be a Tensor. It goes by the fields, because each model's package has
 * a Tensor class of its own, and because `data` may have been transferred since it was made.
 */
export function asTensor(value: unknown): Tensor {
  const { data, shape, dtype } = Object(value) as Partial<Tensor>;
  if (data === undefined || shape === undefined || dtype === undefined) {
    refuse(`got ${typeName(value)}; it must be a Tensor, as in new Tensor(data, shape)`);
  }
  return new Tensor(data, shape, dtype);
}

function inferDType(data: unknown): DType {
  const given = typeName(data);
  return (
    DTYPES.find((dtype) => FORMATS[dtype].array.name === given) ??
    refuse(`Tensor data is ${given}; it must be a dtype's typed array, such as Float32Array`)
  );
}

function check(data: Arrays[DType], shape: readonly number[], dtype: DType): void {
  if (!DTYPES.includes(dtype)) {
    refuse(`Tensor dtype is ${String(dtype)}; it must be one of ${DTYPES.join(", ")}`);
  }
  const array = FORMATS[dtype].array.name;
  if (typeName(data) !== array) {
    refuse(`Tensor data is ${typeName(data)}; ${dtype} must be held in ${array}`);
  }
  if (!Array.isArray(shape)) {
    refuse(`Tensor shape is ${typeName(shape)}; it must be an array of sizes`);
  }
  for (const size of shape) {
    if (!Number.isSafeInteger(size) || size < 0) {
      refuse(`Tensor shape is [${shape.join(", ")}]; each size must be a whole number, 0 or more`);
    }
  }
  const length = arrayLength(dtype, shape);
  if (data.length !== length) {
    refuse(`Tensor data has length ${data.length}; ${dtype} [${shape.join(", ")}] needs ${length}`);
  }
}

function refuse(message: string): never {
  throw new WickError("INVALID_ARGUMENT", message);
}
