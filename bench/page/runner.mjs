// The page's side of one runner. Each runtime is timed from typed arrays in to typed arrays out.

import { fromJson, toJson } from "./tensors.mjs";

const RUNTIMES = {
  async wick({ url, relaxedSimd }, inputs) {
    const { load, Tensor } = await import(url);
    const model = await load({ relaxedSimd });
    const wasm = relaxedSimd ? "model.relaxed.wasm" : "model.simd.wasm";
    if (!performance.getEntriesByType("resource").some(({ name }) => name.endsWith(wasm))) {
      throw new Error(`this browser did not load ${wasm}`);
    }
    const feeds = fromJson(inputs, (data, shape) => new Tensor(data, shape));
    return { run: () => model.run(feeds) };
  },

  async "onnxruntime-web"({ url, script, level }, inputs) {
    const ort = await import(script);
    ort.env.wasm.numThreads = 1;
    const session = await ort.InferenceSession.create(url, {
      executionProviders: ["wasm"],
      graphOptimizationLevel: level,
      enableCpuMemArena: true,
      enableMemPattern: true,
    });
    const feeds = fromJson(inputs, (data, shape) => new ort.Tensor(data, shape));
    return {
      run: () => session.run(feeds),
      describe: ({ type, dims, data }) => ({ dtype: type, shape: dims, data }),
    };
  },
};

let runner;

export async function start(runtime, options, inputs) {
  runner = await RUNTIMES[runtime](options, inputs);
}

export async function outputs() {
  return toJson(await runner.run(), runner.describe);
}

export async function time() {
  const began = performance.now();
  await runner.run();
  return performance.now() - began;
}
