"""Where weights come from, and what is said when they or the code cannot be had."""

import re
import shutil

import pytest
import torch

from bench.case import check
from bench.chromium import from_json, to_json
from examples.serve import serve
from tests.web.models import Lookup

PRELUDE = """
    const url = `${base}weights.safetensors`;
    const bytes = await readBytes(url);
    const stream = (pieces, error) => new Response(new ReadableStream({
        pull(controller) {
            if (pieces.length > 0) controller.enqueue(pieces.shift());
            else if (error) controller.error(error);
            else controller.close();
        },
    }));
"""


@torch.no_grad()
def assert_each_works(host, package, sources: str, **values):
    script = f"""
        const results = [];
        for (const weights of {sources}) {{
            results.push(toJson(await (await load({{ weights }})).run(tensors(inputs))));
        }}
        return results;
    """
    results = host.evaluate(package, PRELUDE + script, inputs=to_json(Lookup.inputs()), **values)
    assert results
    for result in results:
        check(from_json(result), Lookup()(**Lookup.inputs()))


def test_weights_come_from_a_url_a_response_or_bytes(host, lookup):
    sources = """[
        undefined, url, new URL(url), new Response(bytes), bytes, bytes.buffer,
        Uint8Array.from([0, ...bytes]).subarray(1),
        stream([0, 1, 7, 9, 4099].map((start, i, all) => bytes.slice(start, all[i + 1]))),
    ]"""
    assert_each_works(host, lookup, sources)


def test_node_reads_paths_and_http(node, lookup):
    with serve({"/": lookup}) as origin:
        places = [str(lookup / "weights.safetensors"), f"{origin}/weights.safetensors"]
        assert_each_works(node, lookup, "places", places=places)


BAD_WEIGHTS = {
    "bytes.subarray(0, -1)": ("INVALID_WEIGHTS", "given bytes.*cut off"),
    "bytes.subarray(0, 5)": ("INVALID_WEIGHTS", "cut off"),
    "new Response(null)": ("INVALID_WEIGHTS", "given Response.*cut off"),
    "stream([bytes, new Uint8Array(1)])": ("INVALID_WEIGHTS", "given Response"),
    "Uint8Array.from(foreign)": ("INVALID_WEIGHTS", "model"),
    "`${base}model.simd.wasm`": ("INVALID_WEIGHTS", "model.simd.wasm"),
    "new Response('<!doctype html>'.repeat(99), { headers: { 'Content-Type': 'text/html' } })": (
        "INVALID_WEIGHTS",
        "HTML page",
    ),
    "`${base}absent`": ("LOAD_FAILED", "absent.*(404|ENOENT)"),
    "base": ("LOAD_FAILED", "404|EISDIR"),
    "stream([bytes.subarray(0, 999)], new Error('reset'))": ("LOAD_FAILED", "cut off.*reset"),
    "((r) => (r.text(), r))(new Response('used'))": ("INVALID_ARGUMENT", "already read"),
    "42": ("INVALID_ARGUMENT", "weights: got Number"),
}


def test_bad_weights_are_named_and_the_next_load_succeeds(host, lookup, assorted):
    script = f"""
        const errors = [];
        for (const weights of [{", ".join(BAD_WEIGHTS)}]) {{
            errors.push(await failure(() => load({{ weights }})));
        }}
        await load();
        return errors;
    """
    foreign = list((assorted / "weights.safetensors").read_bytes())
    errors = host.evaluate(lookup, PRELUDE + script, foreign=foreign)
    wrong = {
        source: error
        for (source, (code, pattern)), error in zip(BAD_WEIGHTS.items(), errors, strict=True)
        if not (error and error["code"] == code and re.search(pattern, error["message"]))
    }
    assert not wrong


def test_a_url_in_place_of_options_is_refused(node, lookup):
    error = node.evaluate(lookup, "return failure(() => load('other.safetensors'));")
    assert error["code"] == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    ("contents", "pattern"), [(None, "404|ENOENT"), (b"<html>", "could not be started")]
)
def test_a_missing_or_damaged_module_is_named(host, lookup, tmp_path, contents, pattern):
    package = shutil.copytree(lookup, tmp_path / "package")
    (package / "model.relaxed.wasm").unlink()
    if contents:
        (package / "model.relaxed.wasm").write_bytes(contents)
    error = host.evaluate(package, "return failure(() => load({ threads: 1 }));")
    assert error["code"] == "LOAD_FAILED"
    assert re.search(f"model.relaxed.wasm.*({pattern})", error["message"])


def test_a_module_with_the_wrong_media_type_still_loads(browser, lookup):
    script = """
        const original = fetch;
        globalThis.fetch = async (url) => new Response((await original(url)).body);
        return failure(() => load());
    """
    assert browser.evaluate(lookup, script) is None


def test_an_engine_without_relaxed_simd_gets_the_plain_build(host, lookup, tmp_path):
    package = shutil.copytree(lookup, tmp_path / "package")
    for path in package.glob("model.relaxed.*"):
        path.unlink()
    script = """
        // Relaxed instructions are those from 0xfd 0x100 up, whose second LEB byte is 2.
        const { validate } = WebAssembly;
        WebAssembly.validate = (bytes) =>
            validate(bytes) && !bytes.some((byte, i) => byte === 0xfd && bytes[i + 2] === 2);
        return failure(() => load());
    """
    assert host.evaluate(package, script) is None


def test_an_engine_without_simd_is_told_so(host, lookup):
    error = host.evaluate(lookup, "WebAssembly.validate = () => false; return failure(load);")
    assert error["code"] == "UNSUPPORTED"
    assert "SIMD" in error["message"]
