// Copies tensors to and from WebAssembly memory.

import { arrayLength, bytesOf, type DType, FORMATS } from "./dtype.js";
import { failure } from "./error.js";
import { Tensor } from "./tensor.js";
import type { Pointer, Wasm } from "./wasm.js";

/** Makes a wick_tensor_t, which the caller releases. */
export function copyIn(wasm: Wasm, { data, shape, dtype }: Tensor): Pointer {
  const rank = shape.length;
  const handle = wasm.withScratch(rank * BigInt64Array.BYTES_PER_ELEMENT, (sizes) => {
    wasm.int64s(sizes, rank).set(shape.map(BigInt));
    return wasm.create((out) => wasm.c.wick_tensor_create(FORMATS[dtype].code, sizes, rank, out));
  });
  const bytes = bytesOf(data);
  // Compiled code counts on a bool being 0 or 1.
  wasm.bytes(wasm.c.wick_tensor_data(handle)).set(dtype === "bool" ? bytes.map(Math.sign) : bytes);
  return handle;
}

export function copyOut(wasm: Wasm, handle: Pointer, dtype: DType): Tensor {
  const sizes = wasm.int64s(wasm.c.wick_tensor_sizes(handle), wasm.c.wick_tensor_rank(handle));
  const tensor = allocate(dtype, Array.from(sizes, Number));
  copyBack(wasm, handle, tensor);
  return tensor;
}

/** Overwrites `tensor` with the elements of `handle`, which has its dtype and shape. */
export function copyBack(wasm: Wasm, handle: Pointer, { data }: Tensor): void {
  bytesOf(data).set(wasm.bytes(wasm.c.wick_tensor_data(handle), data.byteLength));
}

function allocate(dtype: DType, shape: number[]): Tensor {
  try {
    return new Tensor(new FORMATS[dtype].array(arrayLength(dtype, shape)), shape, dtype);
  } catch (error) {
    throw failure("OUT_OF_MEMORY", `no room for a ${dtype} [${shape.join(", ")}] result`, error);
  }
}
