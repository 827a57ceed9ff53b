import { concerning, failure, typeName, WickError } from "./error.js";
import { hasRelaxedSimd, hasSimd } from "./features.js";
import { type Model, type Signature, WasmModel } from "./model.js";
import { chunks, type Download, describe, discard, mediaType, open } from "./source.js";
import { POINTER_BYTES, type Pointer, Wasm } from "./wasm.js";
import { threadCount, Workers } from "./workers.js";

export interface LoadOptions {
  /** Where to get weights.safetensors, if not from the package. In Node a string may be a path. */
  weights?: string | URL | Response | ArrayBuffer | ArrayBufferView | undefined;
  /** Pass false to use the plain SIMD build even where the faster, relaxed one would run. */
  relaxedSimd?: boolean | undefined;
  /**
   * How many threads share each run, the calling one among them. The default is up to 4 on a
   * cross-origin isolated page, and otherwise 1. Where workers cannot be had, the model has 1.
   */
  threads?: number | undefined;
}

/** What a package's index.js says about its model. */
export interface Package {
  entries: readonly Signature[];
  simd: Builds;
  relaxed: Builds;
  /** The memory that a module starts with, in pages of 64 KiB. */
  pages: number;
  weights: URL;
}

/** One module, for each kind of memory. */
interface Builds {
  unshared: URL;
  shared: URL;
}

const WRITE_BYTES = 1 << 18;
const MAX_PAGES = 1 << 16;

/** Each model has an instance to itself, so dropping that frees all, after a failure too. */
export async function loadPackage(
  files: Package,
  options: LoadOptions = {},
): Promise<Model<object, object>> {
  if (typeName(options) !== "Object") {
    const message = `load: got ${typeName(options)}; give options, such as { weights }`;
    throw new WickError("INVALID_ARGUMENT", message);
  }
  if (!hasSimd()) {
    const message = "WebAssembly SIMD is missing or turned off here; use a current browser or Node";
    throw new WickError("UNSUPPORTED", message);
  }
  const relaxed = (options.relaxedSimd ?? true) && hasRelaxedSimd();
  const builds = relaxed ? files.relaxed : files.simd;
  const wanted = threadCount(options.threads);
  const limits = { initial: files.pages, maximum: MAX_PAGES };
  const shared = wanted > 1 ? sharedMemory(limits) : undefined;
  const workers = new Workers(shared ? wanted - 1 : 0);
  const starting = instantiate(shared ? builds.shared : builds.unshared, shared ?? limits);
  const opening = open(options.weights ?? files.weights);
  try {
    const [wasm, download] = await Promise.all([starting, opening]);
    const [threads, weights] = await Promise.all([workers.join(wasm), readWeights(wasm, download)]);
    const model = createModel(wasm, weights, threads);
    return new WasmModel(wasm, model, files.entries, workers, threads);
  } catch (error) {
    workers.end();
    opening.then(discard, () => {});
    throw error instanceof WickError ? error : failure("INTERNAL", "loading crashed", error);
  }
}

/** It reserves all its address space at once, which a small device may refuse. */
function sharedMemory(limits: WebAssembly.MemoryDescriptor): WebAssembly.Memory | undefined {
  try {
    return new WebAssembly.Memory({ ...limits, shared: true });
  } catch {
    return undefined;
  }
}

function createModel(wasm: Wasm, weights: Pointer, threads: number): Pointer {
  const optionsBytes = 2 * POINTER_BYTES;
  return wasm.withScratch(optionsBytes, (options) => {
    wasm.pointers(options, 2).set([optionsBytes, threads]);
    return wasm.create((out) => wasm.c.wick_model_create(weights, options, out));
  });
}

async function instantiate(
  url: URL,
  given: WebAssembly.Memory | WebAssembly.MemoryDescriptor,
): Promise<Wasm> {
  const download = await open(url);
  try {
    const memory = given instanceof WebAssembly.Memory ? given : new WebAssembly.Memory(given);
    // Streaming is refused unless the server knows the type.
    return await Wasm.start(memory, async (imports) =>
      mediaType(download) === "application/wasm"
        ? WebAssembly.instantiateStreaming(download.response, imports)
        : WebAssembly.instantiate(await download.response.arrayBuffer(), imports),
    );
  } catch (error) {
    const code = error instanceof RangeError ? "OUT_OF_MEMORY" : "LOAD_FAILED";
    throw failure(code, `${describe(download)} could not be started`, error);
  }
}

async function readWeights(wasm: Wasm, download: Download): Promise<Pointer> {
  const { c } = wasm;
  const name = describe(download);
  const loader = wasm.create((out) => c.wick_loader_create(c.wick_program(), out));
  for await (const chunk of chunks(download)) {
    concerning(name, () => write(wasm, loader, chunk));
  }
  const weights = concerning(name, () => wasm.create((out) => c.wick_loader_finish(loader, out)));
  c.wick_loader_destroy(loader);
  return weights;
}

/** Goes piece by piece, because a chunk may be the whole file and memory never shrinks. */
function write(wasm: Wasm, loader: Pointer, chunk: Uint8Array): void {
  wasm.withScratch(WRITE_BYTES, (scratch) => {
    for (let start = 0; start < chunk.length; start += WRITE_BYTES) {
      const piece = chunk.subarray(start, start + WRITE_BYTES);
      wasm.bytes(scratch).set(piece);
      wasm.check(wasm.c.wick_loader_write(loader, scratch, piece.length));
    }
  });
}
