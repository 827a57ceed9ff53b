// Runs a web package for node.py, through the package's public API alone.
//
// A message is a 32-bit length, that much JSON, and the bytes of each of the JSON's `tensors`.
// Every request gets one reply, which has `error` if it failed. The reply to "run" holds the
// outputs, and then the inputs that the model wrote to. The reply to "profile" has `timings`.

import { once } from "node:events";
import { readSync, writeSync } from "node:fs";
import { Worker } from "node:worker_threads";

const index = process.argv[2];
const [requests, replies] = process.argv.slice(3).map(Number);
const { load, Tensor, WickError } = await import(index);

// The rest are one byte wide.
const ARRAYS = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  complex32: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

// readSync and writeSync take a 32-bit length.
const MAX_TRANSFER_BYTES = 1 << 30;

function read(length) {
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length; ) {
    const count = readSync(requests, bytes.subarray(done, done + MAX_TRANSFER_BYTES));
    if (count === 0) process.exit(0);
    done += count;
  }
  return bytes.buffer;
}

function write(view) {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(replies, bytes.subarray(done, done + MAX_TRANSFER_BYTES));
  }
}

function receive() {
  const length = Buffer.from(read(4)).readUInt32LE();
  const request = JSON.parse(Buffer.from(read(length)).toString());
  for (const tensor of request.tensors) tensor.buffer = read(tensor.bytes);
  return request;
}

function send({ tensors = [], ...fields } = {}) {
  const described = tensors.map(({ dtype, shape, data }) => ({
    dtype,
    shape,
    bytes: data.byteLength,
  }));
  const header = Buffer.from(JSON.stringify({ tensors: described, ...fields }));
  write(Uint32Array.of(header.length));
  write(header);
  for (const { data } of tensors) write(data);
}

function toTensor(name, { buffer, shape, dtype }) {
  try {
    return new Tensor(new (ARRAYS[dtype] ?? Uint8Array)(buffer), shape, dtype);
  } catch (error) {
    throw new WickError(error.code, `input '${name}': ${error.message}`);
  }
}

function named({ inputs, tensors }) {
  return Object.fromEntries(inputs.map((name, i) => [name, toTensor(name, tensors[i])]));
}

let model;
const commands = {
  async load({ threads }) {
    model = await load({ threads });
    if (model.threads === threads) return;
    throw new WickError("UNSUPPORTED", `threads: Node could not start ${threads - 1} workers`);
  },
  async run({ entry, outputs, mutated, ...request }) {
    const given = named(request);
    const results = await model.run(given, { entry });
    const written = mutated.map((name) => given[name]);
    return { tensors: [...outputs.map((name) => results[name]), ...written] };
  },
  async profile({ entry, ...request }) {
    return { timings: await model.profile(named(request), { entry }) };
  },
  async seed({ seed }) {
    await model.seed(BigInt(seed));
  },
  async reset() {
    await model.reset();
  },
};

// A closed pipe shows that the parent died, but only between runs, and a run may never end.
const watch = `setInterval(() => {
  if (process.ppid !== ${process.ppid}) process.kill(process.pid, "SIGKILL");
}, 500)`;
await once(new Worker(watch, { eval: true }), "online");

for (;;) {
  const request = receive();
  try {
    send(await commands[request.command](request));
  } catch (error) {
    if (!(error instanceof WickError)) throw error;
    send({ error: error.message });
  }
}
