// The page's side of one runner. Each runtime is timed from typed arrays in to typed arrays out.

import { RUNTIMES } from "./runtimes.mjs";
import { fromJson } from "./tensors.mjs";

const ARRAYS = { float32: Float32Array, int64: BigInt64Array };

const fetched = new Set();
const memories = new Set();
let inputs;
let run;

/** Gets the inputs, and puts the large files in the browser's memory, outside this process. */
export async function prepare(urls, described) {
  inputs = {};
  for (const [name, { dtype, shape, url }] of Object.entries(described)) {
    const data = new ARRAYS[dtype](await (await fetch(url)).arrayBuffer());
    inputs[name] = { dtype, shape, data };
  }
  const blobs = new Map();
  for (const url of urls) blobs.set(url, await (await fetch(url)).blob());

  const original = fetch;
  globalThis.fetch = async (resource, options) => {
    const { pathname } = new URL(resource.url ?? resource, location.href);
    fetched.add(pathname);
    const blob = blobs.get(pathname);
    if (!blob) return original(resource, options);
    return new Response(blob, {
      headers: { "Content-Type": blob.type, "Content-Length": blob.size },
    });
  };
  watchMemories();
  performance.clearResourceTimings();
}

function watchMemories() {
  for (const name of ["instantiate", "instantiateStreaming"]) {
    const original = WebAssembly[name];
    WebAssembly[name] = async (source, imports = {}, ...rest) => {
      const result = await original(source, imports, ...rest);
      const scopes = [(result.instance ?? result).exports, ...Object.values(imports)];
      for (const value of scopes.flatMap(Object.values)) {
        if (value instanceof WebAssembly.Memory) memories.add(value);
      }
      return result;
    };
  }
}

/** A gigabyte that is never touched, and so never resident. */
export function reserve() {
  globalThis.reserved = new WebAssembly.Memory({ initial: 1 << 14 });
}

export async function start(runtime, options) {
  const began = performance.now();
  run = await RUNTIMES[runtime](options);
  await run(inputs);
  const elapsed = performance.now() - began;
  if (options.relaxedSimd && ![...fetched].some((url) => url.includes("relaxed"))) {
    throw new Error("this browser did not load the build for relaxed SIMD");
  }
  return elapsed;
}

function parse(step) {
  return fromJson(step, (data, shape) => ({ dtype: "int64", shape, data }));
}

export async function feed(steps) {
  for (const step of steps) {
    inputs = parse(step);
    await run(inputs);
  }
}

export async function outputs(step) {
  const tensors = await run(step ? parse(step) : inputs);
  return tensors.map(({ dtype, shape, data }) => {
    const base64 = new Uint8Array(data.buffer, data.byteOffset, data.byteLength).toBase64();
    return { dtype, shape, base64 };
  });
}

export async function time(runs) {
  const times = [];
  while (times.length < runs) {
    const began = performance.now();
    await run(inputs);
    times.push(performance.now() - began);
  }
  return times;
}

/** What the runtime has downloaded, and the size of its WebAssembly memory, which never shrinks. */
export function usage() {
  const scripts = performance.getEntriesByType("resource").map(({ name }) => new URL(name));
  const paths = scripts.filter(({ protocol }) => protocol === "http:").map((url) => url.pathname);
  return {
    urls: [...fetched, ...paths].filter((url) => /^\/(files|packages)\//.test(url)),
    memoryBytes: [...memories].reduce((sum, { buffer }) => sum + buffer.byteLength, 0),
  };
}
