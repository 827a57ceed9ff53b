import type { DType } from "./dtype.js";
import { concerning, failure, typeName, WickError } from "./error.js";
import { asTensor, type Tensor } from "./tensor.js";
import { copyBack, copyIn, copyOut } from "./transfer.js";
import { POINTER_BYTES, type Pointer, type Wasm } from "./wasm.js";
import type { Workers } from "./workers.js";

interface Entry {
  inputs: object;
  outputs: object;
}

/** How long one step of a run took. `step` is its place in the entry point's list in wick.json. */
export interface Timing {
  step: number;
  milliseconds: number;
}

export interface Model<Inputs, Outputs, Entries extends Record<keyof Entries, Entry> = object> {
  /** How many threads share each run. */
  readonly threads: number;
  /** Runs the named entry point, in a model that has several. */
  run<Name extends keyof Entries>(
    inputs: Entries[Name]["inputs"],
    options: { entry: Name },
  ): Promise<Entries[Name]["outputs"]>;
  /**
   * Runs the model. Leave the inputs unchanged until the promise settles. An input is written
   * only if the PyTorch model writes to it. After an input is refused the model still runs.
   */
  run(inputs: Inputs): Promise<Outputs>;
  /** Runs the model as `run` does, and gives the time of each operator and generated kernel. */
  profile<Name extends keyof Entries>(
    inputs: Entries[Name]["inputs"],
    options: { entry: Name },
  ): Promise<Timing[]>;
  profile(inputs: Inputs): Promise<Timing[]>;
  /**
   * Puts the model's mutable buffers, such as a KV cache, back to their exported values, and its
   * random numbers back to the start of the last seed.
   */
  reset(): Promise<void>;
  /** Restarts the model's random numbers, as `torch.manual_seed` does. A new model's seed is 0. */
  seed(seed: number | bigint): Promise<void>;
  /** Gives up the memory and workers. Earlier results stay valid; a second call does nothing. */
  dispose(): void;
}

export interface Signature {
  name: string;
  inputs: readonly { name: string; mutated: boolean }[];
  outputs: readonly { name: string; dtype: DType }[];
}

interface Input {
  label: string;
  tensor: Tensor;
  mutated: boolean;
}

// Workers would otherwise keep a forgotten model's memory for ever.
const forgotten = new FinalizationRegistry<Workers>((workers) => workers.end());

export class WasmModel implements Model<object, object> {
  readonly threads: number;
  readonly #workers: Workers;
  /** The instance, or else why it is gone. */
  #wasm: Wasm | { code: WickError["code"]; message: string };
  readonly #model: Pointer;
  readonly #entries: readonly Signature[];

  constructor(
    wasm: Wasm,
    model: Pointer,
    entries: readonly Signature[],
    workers: Workers,
    threads: number,
  ) {
    this.#wasm = wasm;
    this.#model = model;
    this.#entries = entries;
    this.#workers = workers;
    this.threads = threads;
    if (threads > 1) forgotten.register(this, workers);
  }

  async run(named: object, options?: { entry?: unknown }): Promise<Record<string, Tensor>> {
    return this.#run(named, options?.entry, 0);
  }

  async profile(named: object, options?: { entry?: unknown }): Promise<Timing[]> {
    const { c, marks } = this.#live();
    marks.length = 0;
    this.#run(named, options?.entry, c.wick_step_import());
    return marks.flatMap(([step, time], index) => {
      const next = marks[index + 1];
      return next ? [{ step, milliseconds: next[1] - time }] : [];
    });
  }

  #run(named: object, entry: unknown, onStep: Pointer): Record<string, Tensor> {
    this.#live();
    const signature = this.#find(entry);
    const inputs = arrange(named, signature);
    return this.#enter((wasm) => {
      const held: Pointer[] = [];
      try {
        for (const { label, tensor } of inputs) {
          held.push(concerning(label, () => copyIn(wasm, tensor)));
        }
        held.push(...this.#call(wasm, signature, held, onStep));
        return this.#collect(wasm, signature, inputs, held);
      } finally {
        for (const handle of held) wasm.c.wick_tensor_release(handle);
      }
    });
  }

  async reset(): Promise<void> {
    this.#enter((wasm) => wasm.check(wasm.c.wick_model_reset(this.#model)));
  }

  async seed(seed: number | bigint): Promise<void> {
    const whole = typeof seed === "bigint" || Number.isSafeInteger(seed);
    if (!whole || seed < -(2n ** 63n) || seed >= 2n ** 64n) {
      const given = typeof seed === "number" || whole ? seed : typeName(seed);
      const rule = "it must be a safe integer, or a bigint of at most 64 bits";
      throw new WickError("INVALID_ARGUMENT", `seed: got ${given}; ${rule}`);
    }
    this.#enter((wasm) => wasm.check(wasm.c.wick_model_seed(this.#model, BigInt(seed))));
  }

  dispose(): void {
    this.#workers.end();
    this.#wasm = { code: "DISPOSED", message: "the model was disposed; load it again to use it" };
  }

  #find(name: unknown): Signature {
    const found = this.#entries.find((entry) => name === undefined || entry.name === name);
    if (found) return found;
    const names = this.#entries.map((entry) => quote(entry.name)).join(", ");
    const message = `run: entry point ${quote(String(name))}; the model has ${names}`;
    throw new WickError("INVALID_ARGUMENT", message);
  }

  /** Returns the outputs' handles, which the caller releases. */
  #call(wasm: Wasm, signature: Signature, inputs: readonly Pointer[], onStep: Pointer): Pointer[] {
    const count = signature.outputs.length;
    const name = new TextEncoder().encode(`${signature.name}\0`);
    // In order: the inputs, the outputs, a wick_run_options_t and the name that it points to.
    const optionsBytes = 4 * POINTER_BYTES;
    const listBytes = (inputs.length + count) * POINTER_BYTES;
    return wasm.withScratch(listBytes + optionsBytes + name.length, (list) => {
      const outputs = list + inputs.length * POINTER_BYTES;
      const options = list + listBytes;
      wasm.pointers(list, inputs.length).set(inputs);
      wasm.pointers(options, 4).set([optionsBytes, options + optionsBytes, onStep, 0]);
      wasm.bytes(options + optionsBytes).set(name);
      wasm.check(wasm.c.wick_model_run(this.#model, list, inputs.length, outputs, count, options));
      return [...wasm.pointers(outputs, count)];
    });
  }

  /** `handles` holds the inputs and then the outputs. */
  #collect(
    wasm: Wasm,
    signature: Signature,
    inputs: Input[],
    handles: Pointer[],
  ): Record<string, Tensor> {
    inputs.forEach(({ tensor, mutated }, index) => {
      if (mutated) copyBack(wasm, handles[index] as Pointer, tensor);
    });
    // Unlike assignment, fromEntries treats "__proto__" as any other name.
    return Object.fromEntries(
      signature.outputs.map(({ name, dtype }, index) => [
        name,
        copyOut(wasm, handles[inputs.length + index] as Pointer, dtype),
      ]),
    );
  }

  #live(): Wasm {
    if ("code" in this.#wasm) throw new WickError(this.#wasm.code, this.#wasm.message);
    return this.#wasm;
  }

  #enter<T>(action: (wasm: Wasm) => T): T {
    const wasm = this.#live();
    try {
      return action(wasm);
    } catch (error) {
      if (error instanceof WickError) throw error;
      // A trap stops C midway, so its memory can no longer be trusted.
      const crash = failure("INTERNAL", "the model crashed and must be loaded again", error);
      this.#wasm = { code: crash.code, message: crash.message };
      this.#workers.end();
      throw crash;
    }
  }
}

/** Puts named inputs in the signature's order. The C library checks their dtypes and shapes. */
function arrange(named: object, { inputs }: Signature): Input[] {
  const names = inputs.map(({ name }) => name);
  const refuse = (problem: string): never => {
    const message = `${problem}; the model takes { ${names.map(quote).join(", ")} }`;
    throw new WickError("INVALID_ARGUMENT", message);
  };
  if (typeName(named) !== "Object") refuse(`run: got ${typeName(named)}, not tensors by name`);
  const given = new Map(Object.entries(named));
  for (const name of given.keys()) {
    if (!names.includes(name)) refuse(`input ${quote(name)} is unknown`);
  }
  return inputs.map(({ name, mutated }) => {
    const label = `input ${quote(name)}`;
    if (!given.has(name)) refuse(`${label} is missing`);
    return { label, mutated, tensor: concerning(label, () => asTensor(given.get(name))) };
  });
}

function quote(name: string): string {
  return `'${name}'`;
}
