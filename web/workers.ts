// Starts and ends the workers that share a model's runs. shim/core/web_workers.h is the C side.

import { typeName, WickError } from "./error.js";
import { isNode } from "./features.js";
import type { Wasm } from "./wasm.js";
import type { Assignment } from "./worker.js";

const MAX_THREADS = 1024;
// Beyond this, a device's further cores are often slow ones or hyperthreads.
const MAX_DEFAULT_THREADS = 4;

interface Thread {
  /** Whether it has an instance. False if its script could not be loaded. */
  ready: Promise<boolean>;
  assign(assignment: Assignment): void;
  end(): void;
}

/** How many threads to try for, given the option. */
export function threadCount(asked: unknown): number {
  const isCount = typeof asked === "number" && Number.isInteger(asked);
  if (asked !== undefined && !(isCount && asked >= 1 && asked <= MAX_THREADS)) {
    const given = typeof asked === "number" ? asked : typeName(asked);
    const message = `threads: got ${given}; it must be an integer from 1 to ${MAX_THREADS}`;
    throw new WickError("INVALID_ARGUMENT", message);
  }
  if (isNode()) return isCount ? asked : 1;
  if (!globalThis.crossOriginIsolated) return 1;
  return isCount ? asked : Math.min(navigator.hardwareConcurrency || 1, MAX_DEFAULT_THREADS);
}

export class Workers {
  readonly #threads: Promise<Thread | undefined>[];

  /** They load their script while the model downloads. */
  constructor(count: number) {
    const start = isNode() ? startInNode : startInBrowser;
    this.#threads = Array.from({ length: count }, () => start().catch(() => undefined));
  }

  /** Gives how many threads the model can have: all of these and the caller's, or else 1. */
  async join(wasm: Wasm): Promise<number> {
    const ready = await Promise.all(
      this.#threads.map(async (starting) => {
        const thread = await starting;
        const worker = wasm.create((out) => wasm.c.wick_worker_create(out));
        thread?.assign({ module: wasm.module, memory: wasm.memory, worker });
        return thread?.ready;
      }),
    ).catch(() => [false]);
    if (ready.every(Boolean)) return ready.length + 1;
    this.end();
    return 1;
  }

  end(): void {
    for (const starting of this.#threads.splice(0)) void starting.then((thread) => thread?.end());
  }
}

async function startInBrowser(): Promise<Thread> {
  // Bundlers look for just this form.
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  return {
    ready: new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = () => resolve(false);
    }),
    assign: (assignment) => worker.postMessage(assignment),
    end: () => worker.terminate(),
  };
}

async function startInNode(): Promise<Thread> {
  // A variable, so that bundlers for the browser do not try to resolve it.
  const specifier = "node:worker_threads";
  const threads = await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
  // The process's own flags, such as --input-type, may not suit a worker.
  const worker = new threads.Worker(new URL("./worker.js", import.meta.url), { execArgv: [] });
  const ready = new Promise<boolean>((resolve) => {
    worker.once("message", resolve);
    worker.on("error", () => resolve(false));
    worker.once("exit", () => resolve(false));
  });
  return {
    ready: ready.finally(() => worker.unref()),
    assign: (assignment) => worker.postMessage(assignment),
    end: () => void worker.terminate(),
  };
}
