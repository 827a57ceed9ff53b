"""run, reset and dispose, with good inputs and bad."""

import re

import torch

from bench.case import check
from bench.chromium import from_json, to_json
from tests.web.models import Lookup

GOOD = to_json(Lookup.inputs())

PRELUDE = """
    const good = tensors(json);
    const ids = (...values) => new Tensor(BigInt64Array.from(values, BigInt), [values.length]);
    const zeros = (...shape) => new Tensor(new Float32Array(shape.reduce((a, b) => a * b)), shape);
    const transferred = (tensor) => {
        structuredClone(tensor.data, { transfer: [tensor.data.buffer] });
        return tensor;
    };
"""

# The argument to run(), and a pattern for the message.
BAD_INPUTS = {
    "undefined": r"got Undefined.*takes \{ 'ids', 'features' \}",
    "[good.ids, good.features]": "got Array",
    "{ ids: good.ids }": "'features' is missing",
    "{ ...good, extra: good.ids }": "'extra' is unknown",
    "{ ids: good.ids, featurs: good.features }": "'featurs' is unknown.*'features'",
    "{ ...good, features: good.features.data }": "'features'.*Float32Array.*must be a Tensor",
    "{ ...good, features: null }": "'features'.*Null",
    "{ ...good, features: transferred(zeros(2, 4)) }": "'features'.*length 0.*needs 8",
    "{ ...good, ids: new Tensor(new Int32Array(2), [2]) }": "ids.*int32.*int64",
    "{ ...good, features: zeros(8) }": "'features': rank 1.*must be 2",
    "{ ...good, features: zeros(...Array(100).fill(1)) }": "features.*rank 100",
    "{ ...good, features: zeros(2, 5) }": "'features': size 5.*must be 4",
    "{ ...good, features: zeros(3, 4) }": "'features': size 3.*must be 2.*'ids'",
    "{ ids: ids(...Array(9).fill(0)), features: zeros(9, 4) }": "'ids': size 9.*from 1 to 8",
    "{ ids: ids(), features: zeros(0, 4) }": "'ids': size 0.*from 1 to 8",
    "{ ...good, ids: ids(0, 5000) }": "ids.*5000",
    "{ ...good, ids: ids(2 ** 32, 0) }": "ids.*4294967296",
    "{ ...good, ids: ids(-1, 0) }": "ids.*-1",
}
BAD_LIST = f"const bad = [{', '.join(BAD_INPUTS)}];"


@torch.no_grad()
def test_a_refusal_names_input_and_rule_and_the_next_run_succeeds(host, lookup):
    script = """
        const model = await load();
        const results = [];
        for (const inputs of bad) {
            const error = await failure(() => model.run(inputs));
            const { vectors } = await model.run(good);
            results.push([error, toJson({ vectors })]);
        }
        return results;
    """
    results = host.evaluate(lookup, PRELUDE + BAD_LIST + script, json=GOOD)
    expected = {"vectors": Lookup()(**Lookup.inputs())["vectors"]}
    wrong = {}
    for (source, pattern), (error, after) in zip(BAD_INPUTS.items(), results, strict=True):
        check(from_json(after), expected)
        refused = error and error["code"] in {"INVALID_ARGUMENT", "UNSUPPORTED"}
        if not (refused and re.search(pattern, error["message"])):
            wrong[source] = error
    assert not wrong


def test_no_path_leaks_memory(node, lookup):
    script = """
        const instances = watchInstances();
        const model = await load();
        const [{ memory, malloc }] = instances;
        const cycle = async () => {
            for (const inputs of [good, ...bad]) await failure(() => model.run(inputs));
            await model.reset();
        };
        await cycle();
        // Take all the free memory but one page, so that even a small leak has to grow it.
        const fill = memory.buffer.byteLength;
        while (memory.buffer.byteLength === fill) malloc(64);
        const before = memory.buffer.byteLength;
        for (let at = 0; at < before - 65536; ) at = malloc(64);
        for (let i = 0; i < 3000; i++) await cycle();
        return [before, memory.buffer.byteLength];
    """
    before, after = node.evaluate(lookup, PRELUDE + BAD_LIST + script, json=GOOD)
    assert after == before


@torch.no_grad()
def test_addresses_above_2_gb(node, lookup):
    script = """
        let highest = 0;
        watchInstances((c) => ({
            ...c,
            _initialize() {
                c._initialize();
                for (const bytes of [1 << 24, 16]) {
                    while (c.malloc(bytes) >>> 0 < 2 ** 31 - (bytes > 16 ? 2 * bytes : 0));
                }
            },
            wick_tensor_data(tensor) {
                highest = Math.max(highest, c.wick_tensor_data(tensor) >>> 0);
                return c.wick_tensor_data(tensor);
            },
        }));
        const model = await load();
        return [toJson(await model.run(good)), highest];
    """
    outputs, highest = node.evaluate(lookup, PRELUDE + script, json=GOOD)
    assert highest >= 2**31
    check(from_json(outputs), Lookup()(**Lookup.inputs()))


def test_each_model_has_its_own_state_which_reset_restores(host, lookup):
    script = """
        const [a, b] = await Promise.all([load(), load()]);
        const results = await Promise.all([a.run(good), a.run(good), b.run(good)]);
        await a.reset();
        results.push(await a.run(good), await b.run(good));
        return results.map(({ calls }) => calls.data[0]);
    """
    assert host.evaluate(lookup, PRELUDE + script, json=GOOD) == [1, 2, 1, 1, 2]


def test_a_seed_is_a_safe_integer_or_a_bigint(host, lookup):
    script = """
        const model = await load();
        const codes = [];
        for (const seed of [7, -1, 2n ** 64n - 1n, 0.5, 2 ** 53, 2n ** 64n, "7", undefined]) {
            codes.push(await model.seed(seed).then(() => "ok", (error) => error.code));
        }
        return codes;
    """
    assert host.evaluate(lookup, script) == ["ok"] * 3 + ["INVALID_ARGUMENT"] * 5


@torch.no_grad()
def test_results_outlive_the_model(host, lookup):
    script = """
        const instances = watchInstances();
        const model = await load();
        const first = await model.run(good);
        instances[0].malloc(1 << 26);
        transferred((await model.run({ ...good, ids: ids(7, 8) })).vectors);
        model.dispose();
        model.dispose();
        const errors = [await failure(() => model.run(good)), await failure(() => model.reset())];
        return [toJson(first), errors];
    """
    first, errors = host.evaluate(lookup, PRELUDE + script, json=GOOD)
    check(from_json(first), Lookup()(**Lookup.inputs()))
    assert [(error["name"], error["code"]) for error in errors] == [("WickError", "DISPOSED")] * 2


def test_dispose_lets_the_memory_go(node, lookup):
    script = """
        (await import("node:v8")).setFlagsFromString("--expose-gc");
        const gc = (await import("node:vm")).runInNewContext("gc");
        const instances = watchInstances();
        const model = await load();
        const memory = new WeakRef(instances.pop().memory);
        const isAlive = async () => {
            await new Promise((resolve) => setTimeout(resolve, 20));
            gc();
            return memory.deref() !== undefined;
        };
        const before = await isAlive();
        model.dispose();
        return [before, await isAlive(), typeof model];
    """
    assert node.evaluate(lookup, script) == [True, False, "object"]


def test_after_a_trap_the_model_refuses_to_run(node, lookup):
    script = """
        let trapped = false;
        watchInstances((c) => ({
            ...c,
            wick_model_run(model, ...rest) {
                const outOfBounds = !trapped;
                trapped = true;
                return c.wick_model_run(outOfBounds ? -4096 : model, ...rest);
            },
        }));
        const model = await load();
        return [await failure(() => model.run(good)), await failure(() => model.run(good))];
    """
    for error in node.evaluate(lookup, PRELUDE + script, json=GOOD):
        assert error["code"] == "INTERNAL"
        assert re.search("crashed.*loaded again.*out of bounds", error["message"])


BAD_TENSORS = {
    "[1, 2], [2]": "data is Array",
    "new Uint8ClampedArray(2), [2]": "data is Uint8ClampedArray",
    "new Float32Array(5), [2, 3]": "length 5; float32 [2, 3] needs 6",
    "new Float32Array(2), [2], 'complex64'": "length 2; complex64 [2] needs 4",
    "new Float32Array(2), [2], 'float16'": "float16 must be held in Uint16Array",
    "new Float32Array(2), [2], 'constructor'": "dtype is constructor",
    "new Float32Array(2), [-1, -2]": "shape is [-1, -2]",
    "new Float32Array(1), [0.5, 2]": "shape is [0.5, 2]",
    "new Float32Array(2), [2n]": "whole number",
    "new Float32Array(2)": "shape is Undefined",
}


def test_tensor_checks_its_arguments(node, lookup):
    calls = ", ".join(f"await failure(() => new Tensor({source}))" for source in BAD_TENSORS)
    errors = node.evaluate(lookup, f"return [{calls}];")
    for error, text in zip(errors, BAD_TENSORS.values(), strict=True):
        assert error["code"] == "INVALID_ARGUMENT"
        assert text in error["message"]


def test_inputs_may_be_views_or_from_another_package(node, lookup, assorted):
    script = """
        const foreign = await import(other);
        const padded = new Float32Array(11);
        padded.set(good.features.data, 3);
        const features = new foreign.Tensor(padded.subarray(3), [2, 4]);
        return toJson(await (await load()).run({ ...good, features }));
    """
    other = (assorted / "index.js").as_uri()
    outputs = node.evaluate(lookup, PRELUDE + script, json=GOOD, other=other)
    with torch.no_grad():
        check(from_json(outputs), Lookup()(**Lookup.inputs()))
