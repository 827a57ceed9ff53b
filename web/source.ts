// Opens a URL, a file, a Response or bytes, and gives each as a Response to stream from.

import { bytesOf } from "./dtype.js";
import { failure, typeName, WickError } from "./error.js";
import { isNode } from "./features.js";

export type Source = string | URL | Response | ArrayBuffer | ArrayBufferView;

export interface Download {
  /** What to call it in messages. */
  name: string;
  response: Response;
}

const FILE_CHUNK_BYTES = 1 << 20;

export async function open(source: Source): Promise<Download> {
  const download = await respond(source);
  const { name, response } = download;
  if (!response.ok) {
    discard(download);
    throw new WickError("LOAD_FAILED", `${name}: the server answered ${response.status}`);
  }
  if (response.bodyUsed || response.body?.locked) {
    throw new WickError("INVALID_ARGUMENT", `${name}: its body was already read; fetch it again`);
  }
  return download;
}

/** Stops a download whose bytes will not be read. */
export function discard({ response }: Download): void {
  response.body?.cancel().catch(() => {});
}

export function mediaType({ response }: Download): string {
  return response.headers.get("Content-Type") ?? "";
}

/** The name, with a hint if a server sent its fallback page, as many do for an unknown path. */
export function describe(download: Download): string {
  const isPage = mediaType(download).startsWith("text/html");
  return isPage ? `${download.name} (served as an HTML page; check the path)` : download.name;
}

export async function* chunks(download: Download): AsyncGenerator<Uint8Array> {
  // Safari cannot iterate over a stream.
  const reader = download.response.body?.getReader();
  if (!reader) return;
  let received = 0;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      received += next.value.length;
      yield next.value;
    }
  } catch (error) {
    throw failure("LOAD_FAILED", `${download.name}: cut off after ${received} bytes`, error);
  } finally {
    reader.cancel().catch(() => {});
  }
}

async function respond(source: Source): Promise<Download> {
  const type = typeName(source);
  if (type === "Response") {
    const response = source as Response;
    return { name: response.url || "the given Response", response };
  }
  if (type === "ArrayBuffer" || ArrayBuffer.isView(source)) {
    const bytes = ArrayBuffer.isView(source)
      ? bytesOf(source)
      : new Uint8Array(source as ArrayBuffer);
    return { name: "the given bytes", response: new Response(streamOf(bytes)) };
  }
  if (type !== "String" && type !== "URL") {
    throw new WickError("INVALID_ARGUMENT", `weights: got ${type}; give a URL, Response or bytes`);
  }
  const name = String(source);
  try {
    const isFile = isNode() && !/^(https?|data|blob):/i.test(name);
    return { name, response: isFile ? new Response(await streamFile(name)) : await fetch(name) };
  } catch (error) {
    throw failure("LOAD_FAILED", `${name} could not be read`, error);
  }
}

/** A Response made straight from bytes would copy them. */
function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller) {
      if (bytes.length > 0) controller.enqueue(bytes);
      controller.close();
    },
  });
}

interface FileHandle {
  read(buffer: Uint8Array, offset: number, length: number): Promise<{ bytesRead: number }>;
  close(): Promise<void>;
}

async function streamFile(name: string): Promise<ReadableStream<Uint8Array>> {
  // A variable, so that bundlers for the browser do not try to resolve it.
  const specifier = "node:fs/promises";
  const fs = await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
  const file: FileHandle = await fs.open(name.startsWith("file:") ? new URL(name) : name);
  return new ReadableStream({
    async pull(controller) {
      try {
        const buffer = new Uint8Array(FILE_CHUNK_BYTES);
        const { bytesRead } = await file.read(buffer, 0, buffer.length);
        if (bytesRead > 0) return controller.enqueue(buffer.subarray(0, bytesRead));
      } catch (error) {
        await file.close();
        throw error;
      }
      await file.close();
      controller.close();
    },
    cancel: () => file.close(),
  });
}
