"""Real models with their real weights: answers, download size and the demo."""

import functools

import pytest
import timm.data
import torch
from PIL import Image, ImageDraw

from bench.case import check
from bench.chromium import from_json, to_json
from examples.classify import demo
from examples.pretrained import MODELS

MAX_DOWNLOAD_BYTES = 130_000

# (batch, tokens). One instance runs them in order, so sizes both grow and shrink.
SIZES = {
    "resnet18": [(1, 0), (3, 0), (2, 0)],
    "minilm": [(1, 128), (3, 17), (1, 1), (1, 512), (2, 2)],
}


@functools.cache
def reference(name):
    module = MODELS[name].module()
    inputs = [MODELS[name].inputs(batch, tokens=tokens) for batch, tokens in SIZES[name]]
    with torch.no_grad():
        return inputs, [dict(module(**each)) for each in inputs]


@pytest.mark.parametrize("relaxed", [True, False], ids=["relaxed", "simd"])
@pytest.mark.parametrize("name", SIZES)
def test_matches_pytorch(host, pretrained_build, name, relaxed):
    inputs, expected = reference(name)
    script = """
        const model = await load({ relaxedSimd: relaxed });
        const results = [];
        for (const each of inputs) results.push(await model.run(tensors(each)));
        model.dispose();
        return results.map((result) => toJson(result));
    """
    package = pretrained_build(name, "web")
    results = host.evaluate(package, script, relaxed=relaxed, inputs=list(map(to_json, inputs)))
    for result, answer in zip(results, expected, strict=True):
        check(from_json(result), answer)


@pytest.mark.parametrize("build", ["relaxed", "simd", "relaxed.threads"])
def test_a_browser_downloads_one_small_build(browser, pretrained_build, build):
    script = """
        await load({ relaxedSimd: build !== "simd", threads: build.endsWith("threads") ? 2 : 1 });
        return performance.getEntriesByType("resource")
            .filter(({ name }) => name.startsWith(base))
            .map(({ name, encodedBodySize }) => [name.slice(base.length), encodedBodySize]);
    """
    downloads = browser.evaluate(pretrained_build("resnet18", "web"), script, build=build)
    code = {name: size for name, size in downloads if name != "weights.safetensors"}
    assert len(code) == len(downloads) - 1, "each file is fetched once"
    assert [name for name in code if not name.endswith(".js")] == [f"model.{build}.wasm"]
    assert "index.js" in code
    assert min(code.values()) > 0
    assert sum(code.values()) <= MAX_DOWNLOAD_BYTES, code


def draw_clock(path):
    """Wider than it is high, and with clutter outside the crop."""
    picture = Image.new("RGB", (640, 420), "burlywood")
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, 90, 420), "navy")
    pen.ellipse((140, 30, 500, 390), "white", "darkred", width=16)
    for hour in range(1, 13):
        angle = torch.tensor(hour * torch.pi / 6)
        place = (320 + 135 * angle.sin().item(), 210 - 135 * angle.cos().item())
        pen.text(place, str(hour), "black", anchor="mm", font_size=38)
    pen.line([(255, 165), (320, 210), (415, 145)], "black", width=9)
    picture.save(path)
    return picture


def test_the_demo_shows_pytorchs_labels(browser, pretrained_build, tmp_path):
    picture = draw_clock(tmp_path / "clock.png")
    (tmp_path / "notes.png").write_text("not a picture")
    module = MODELS["resnet18"].module()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(module.network))
    with torch.no_grad():
        shares, indices = module(transform(picture)[None])["logits"][0].softmax(0).topk(5)
    labels = [timm.data.ImageNetInfo().index_to_description(int(index)) for index in indices]

    with (
        demo.site(pretrained_build("resnet18", "web")) as origin,
        browser.chromium.page(origin) as page,
    ):
        page.call("setInputFiles", "#file", str(tmp_path / "notes.png"))
        page.call("waitForSelector", ".error:has-text('notes.png is not a picture')")
        page.call("setInputFiles", "#file", str(tmp_path / "clock.png"))
        page.call("waitForSelector", "#labels li")
        rows = page.call(
            "evaluate",
            "[...document.querySelectorAll('li')].map(li => [li.title, li.lastChild.textContent])",
        )
        figures = page.call(
            "evaluate", "[...document.querySelectorAll('dd')].map(e => e.innerText)"
        )

    assert len(rows) == 5
    # A canvas resamples a little differently from Pillow, which may reorder the unlikely labels.
    for (label, percent), answer, share in zip(rows[:2], labels, shares, strict=False):
        assert label == answer
        assert float(percent.rstrip("%")) / 100 == pytest.approx(float(share), abs=0.05)
    assert all(float(figure.split()[0]) > 0 for figure in figures)
