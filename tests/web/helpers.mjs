// What the tests' scripts can call, in Node and in a page alike.

/** The error that `action` throws or rejects with, or null. */
export async function failure(action) {
  try {
    await action();
    return null;
  } catch ({ name, code, message }) {
    return { name, code, message };
  }
}

export async function readBytes(url) {
  if (!url.startsWith("file:")) return new Uint8Array(await (await fetch(url)).arrayBuffer());
  return new Uint8Array((await import("node:fs")).readFileSync(new URL(url)));
}

/** Gives a list that gains the exports of each WebAssembly instance made from now on. */
export function watchInstances(change = (exports) => exports) {
  const seen = [];
  for (const name of ["instantiate", "instantiateStreaming"]) {
    const original = WebAssembly[name];
    WebAssembly[name] = async (...args) => {
      const result = await original(...args);
      // Node's own fetch has a module too.
      if (!result.instance?.exports.wick_program) return result;
      seen.push(change(result.instance.exports));
      return { module: result.module, instance: { exports: seen.at(-1) } };
    };
  }
  return seen;
}
