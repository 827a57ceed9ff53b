import { concerning, failure, typeName, WickError } from "./error.js";
import { hasRelaxedSimd, hasSimd } from "./features.js";
import { type Model, type Signature, WasmModel } from "./model.js";
import { chunks, type Download, describe, discard, mediaType, open } from "./source.js";
import { type Pointer, Wasm } from "./wasm.js";

export interface LoadOptions {
  /** Where to get weights.safetensors, if not from the package. In Node a string may be a path. */
  weights?: string | URL | Response | ArrayBuffer | ArrayBufferView | undefined;
  /** Pass false to use the plain SIMD build even where the faster, relaxed one would run. */
  relaxedSimd?: boolean | undefined;
}

/** What a package's index.js says about its model. */
export interface Package {
  entries: readonly Signature[];
  simd: URL;
  relaxed: URL;
  weights: URL;
}

const WRITE_BYTES = 1 << 18;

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
  const starting = instantiate(relaxed ? files.relaxed : files.simd);
  const opening = open(options.weights ?? files.weights);
  try {
    const [wasm, download] = await Promise.all([starting, opening]);
    const weights = await readWeights(wasm, download);
    const model = wasm.create((out) => wasm.c.wick_model_create(weights, 0, out));
    return new WasmModel(wasm, model, files.entries);
  } catch (error) {
    opening.then(discard, () => {});
    throw error instanceof WickError ? error : failure("INTERNAL", "loading crashed", error);
  }
}

async function instantiate(url: URL): Promise<Wasm> {
  const download = await open(url);
  const imports = { env: { emscripten_notify_memory_growth() {} } };
  try {
    // Streaming is refused unless the server knows the type.
    const { instance } =
      mediaType(download) === "application/wasm"
        ? await WebAssembly.instantiateStreaming(download.response, imports)
        : await WebAssembly.instantiate(await download.response.arrayBuffer(), imports);
    return new Wasm(instance);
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
