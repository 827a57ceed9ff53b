// One instance of a model's WebAssembly module: its C functions, its memory and its statuses.

import { type ErrorCode, WickError } from "./error.js";

/** An address. WebAssembly returns those above 2 GB as negative numbers; Wasm's methods cope. */
export type Pointer = number;
type Status = number;

export const POINTER_BYTES = 4;

/** The functions in exports.txt, and those that every module has. */
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(bytes: number): Pointer;
  free(pointer: Pointer): void;
  wick_program(): Pointer;
  wick_last_error(): Pointer;
  wick_loader_create(program: Pointer, outLoader: Pointer): Status;
  wick_loader_destroy(loader: Pointer): void;
  wick_loader_finish(loader: Pointer, outWeights: Pointer): Status;
  wick_loader_write(loader: Pointer, data: Pointer, bytes: number): Status;
  wick_model_create(weights: Pointer, options: Pointer, outModel: Pointer): Status;
  wick_model_reset(model: Pointer): Status;
  wick_model_run(
    model: Pointer,
    inputs: Pointer,
    inputCount: number,
    outOutputs: Pointer,
    outputCount: number,
    options: Pointer,
  ): Status;
  wick_model_seed(model: Pointer, seed: bigint): Status;
  wick_tensor_create(dtype: number, sizes: Pointer, rank: number, outTensor: Pointer): Status;
  wick_tensor_data(tensor: Pointer): Pointer;
  wick_tensor_rank(tensor: Pointer): number;
  wick_tensor_release(tensor: Pointer): void;
  wick_tensor_sizes(tensor: Pointer): Pointer;
}

const STATUS_CODES: Record<Status, ErrorCode> = {
  1: "INVALID_ARGUMENT",
  2: "UNSUPPORTED",
  3: "OUT_OF_MEMORY",
  4: "INVALID_WEIGHTS",
};

/** Any call into C may grow the memory, which empties earlier views of it: never keep one. */
export class Wasm {
  readonly c: Exports;

  constructor(instance: WebAssembly.Instance) {
    this.c = instance.exports as unknown as Exports;
    this.c._initialize();
  }

  bytes(pointer: Pointer, length?: number): Uint8Array {
    return new Uint8Array(this.c.memory.buffer, pointer >>> 0, length);
  }

  pointers(pointer: Pointer, length: number): Uint32Array {
    return new Uint32Array(this.c.memory.buffer, pointer >>> 0, length);
  }

  int64s(pointer: Pointer, length: number): BigInt64Array {
    return new BigInt64Array(this.c.memory.buffer, pointer >>> 0, length);
  }

  /** Lends `action` some memory. */
  withScratch<T>(bytes: number, action: (scratch: Pointer) => T): T {
    const scratch = this.c.malloc(Math.max(bytes, 1));
    if (scratch === 0) {
      throw new WickError("OUT_OF_MEMORY", `WebAssembly memory has no room for ${bytes} bytes`);
    }
    try {
      return action(scratch);
    } finally {
      this.c.free(scratch);
    }
  }

  /** Throws the C library's error, if `status` tells of one. */
  check(status: Status): void {
    if (status === 0) return;
    const text = this.bytes(this.c.wick_last_error());
    const message = new TextDecoder().decode(text.subarray(0, text.indexOf(0)));
    throw new WickError(STATUS_CODES[status] ?? "INTERNAL", message);
  }

  /** Calls a function that gives an object through an `out_` pointer, and returns the object. */
  create(call: (out: Pointer) => Status): Pointer {
    return this.withScratch(POINTER_BYTES, (out) => {
      this.check(call(out));
      return this.pointers(out, 1)[0] as Pointer;
    });
  }
}
