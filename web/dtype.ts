/** The array that holds each dtype. Floats that JavaScript lacks are held as their bits. */
export interface Arrays {
  uint8: Uint8Array;
  int8: Int8Array;
  uint16: Uint16Array;
  int16: Int16Array;
  uint32: Uint32Array;
  int32: Int32Array;
  uint64: BigUint64Array;
  int64: BigInt64Array;
  float32: Float32Array;
  float64: Float64Array;
  bool: Uint8Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float8_e5m2: Uint8Array;
  float8_e4m3fn: Uint8Array;
  float8_e5m2fnuz: Uint8Array;
  float8_e4m3fnuz: Uint8Array;
  complex32: Uint16Array;
  complex64: Float32Array;
  complex128: Float64Array;
}

/** An element type, by PyTorch's name for it. */
export type DType = keyof Arrays;

type NativeDType = Extract<DType, `${"int" | "uint"}${number}` | "float32" | "float64">;

/** The dtype that an array has when none is given. */
export type DTypeOf<A> = { [D in NativeDType]: A extends Arrays[D] ? D : never }[NativeDType];

interface Format<A> {
  /** Its value in wick.h. */
  code: number;
  array: { new (length: number): A; name: string };
  /** Array entries for each element: two for a complex number. */
  parts: number;
}

// An array's own dtype comes before the others that borrow it, so a search finds it first.
export const FORMATS: { readonly [D in DType]: Format<Arrays[D]> } = {
  uint8: { code: 0, array: Uint8Array, parts: 1 },
  int8: { code: 1, array: Int8Array, parts: 1 },
  uint16: { code: 27, array: Uint16Array, parts: 1 },
  int16: { code: 2, array: Int16Array, parts: 1 },
  uint32: { code: 28, array: Uint32Array, parts: 1 },
  int32: { code: 3, array: Int32Array, parts: 1 },
  uint64: { code: 29, array: BigUint64Array, parts: 1 },
  int64: { code: 4, array: BigInt64Array, parts: 1 },
  float32: { code: 6, array: Float32Array, parts: 1 },
  float64: { code: 7, array: Float64Array, parts: 1 },
  bool: { code: 11, array: Uint8Array, parts: 1 },
  float16: { code: 5, array: Uint16Array, parts: 1 },
  bfloat16: { code: 15, array: Uint16Array, parts: 1 },
  float8_e5m2: { code: 23, array: Uint8Array, parts: 1 },
  float8_e4m3fn: { code: 24, array: Uint8Array, parts: 1 },
  float8_e5m2fnuz: { code: 25, array: Uint8Array, parts: 1 },
  float8_e4m3fnuz: { code: 26, array: Uint8Array, parts: 1 },
  complex32: { code: 8, array: Uint16Array, parts: 2 },
  complex64: { code: 9, array: Float32Array, parts: 2 },
  complex128: { code: 10, array: Float64Array, parts: 2 },
};

export const DTYPES = Object.keys(FORMATS) as readonly DType[];

/** The length of the array that holds a tensor. */
export function arrayLength(dtype: DType, shape: readonly number[]): number {
  return shape.reduce((length, size) => length * size, FORMATS[dtype].parts);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  // No view can be made of a buffer that was transferred, which reads as empty.
  if (view.byteLength === 0) return new Uint8Array(0);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}
