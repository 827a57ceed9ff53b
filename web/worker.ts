// A worker's script: one more instance of the model's module, on the same memory. It imports
// nothing, so a bundler may copy it as it is.

export interface Assignment {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** A wick_worker_t. */
  worker: number;
}

interface Exports {
  _emscripten_stack_restore(top: number): void;
  wick_worker_main(worker: number): void;
  wick_worker_report_crash(): void;
}

interface Port {
  onmessage: ((event: { data: Assignment }) => void) | null;
  onmessageerror: (() => void) | null;
  postMessage(ready: boolean): void;
}

async function serve(port: Port, { module, memory, worker }: Assignment): Promise<void> {
  const nothing = () => {};
  const instance = await WebAssembly.instantiate(module, {
    env: { memory, emscripten_notify_memory_growth: nothing },
    wick: { on_step: nothing },
  }).catch(nothing);
  port.postMessage(instance !== undefined);
  if (!instance) return;
  const c = instance.exports as unknown as Exports;
  try {
    c._emscripten_stack_restore(worker);
    c.wick_worker_main(worker);
  } finally {
    c.wick_worker_report_crash();
  }
}

function listen(port: Port): void {
  port.onmessage = ({ data }) => void serve(port, data);
  port.onmessageerror = () => port.postMessage(false);
}

if ("WorkerGlobalScope" in globalThis) {
  listen(globalThis as unknown as Port);
} else {
  // A variable, so that bundlers for the browser do not try to resolve it.
  const specifier = "node:worker_threads";
  void import(/* webpackIgnore: true */ /* @vite-ignore */ specifier).then((threads) =>
    listen(threads.parentPort),
  );
}
