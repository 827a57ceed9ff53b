// One instance of a model's WebAssembly module: its C functions, its memory and its statuses.

import { type ErrorCode, WickError } from "./error.js";

/** An address. WebAssembly returns those above 2 GB as negative numbers; Wasm's methods cope. */
export type Pointer = number;
type Status = number;
type Started = WebAssembly.WebAssemblyInstantiatedSource;
type Mark = [step: number, time: number];

export const POINTER_BYTES = 4;

/** The functions in exports.txt that this thread calls, and those that every module has. */
interface Exports {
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
  wick_step_import(): Pointer;
  wick_tensor_create(dtype: number, sizes: Pointer, rank: number, outTensor: Pointer): Status;
  wick_tensor_data(tensor: Pointer): Pointer;
  wick_tensor_rank(tensor: Pointer): number;
  wick_tensor_release(tensor: Pointer): void;
  wick_tensor_sizes(tensor: Pointer): Pointer;
  wick_worker_create(outWorker: Pointer): Status;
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
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  /** The steps that a profiled run has begun, with the time of each. */
  readonly marks: Mark[];

  static async start(
    memory: WebAssembly.Memory,
    instantiate: (imports: WebAssembly.Imports) => Promise<Started>,
  ): Promise<Wasm> {
    const marks: Mark[] = [];
    const started = await instantiate({
      env: { memory, emscripten_notify_memory_growth() {} },
      wick: { on_step: (_: Pointer, step: number) => marks.push([step, performance.now()]) },
    });
    return new Wasm(started, memory, marks);
  }

  private constructor({ instance, module }: Started, memory: WebAssembly.Memory, marks: Mark[]) {
    this.c = instance.exports as unknown as Exports;
    this.module = module;
    this.memory = memory;
    this.marks = marks;
    this.c._initialize();
  }

  bytes(pointer: Pointer, length?: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, pointer >>> 0, length);
  }

  pointers(pointer: Pointer, length: number): Uint32Array {
    return new Uint32Array(this.memory.buffer, pointer >>> 0, length);
  }

  int64s(pointer: Pointer, length: number): BigInt64Array {
    return new BigInt64Array(this.memory.buffer, pointer >>> 0, length);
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
    // A copy, since browsers decode no shared memory.
    const message = new TextDecoder().decode(text.slice(0, text.indexOf(0)));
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
