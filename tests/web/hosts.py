"""Runs a script against a web package, in Node or in Chromium.

A script is the body of an async function, and returns JSON. It sees the package's exports, `base`
(the package's URL), helpers.mjs, the benchmark's tensors.mjs, and the keyword arguments given.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.chromium import Chromium
from examples.serve import serve

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
BENCH_PAGE = ROOT / "bench/page"
SUB_PATH = "/some/sub%20path/"


def _module(script: str, values: dict, package: str, tests: str, bench: str) -> str:
    constants = "".join(
        f"const {name} = JSON.parse({json.dumps(json.dumps(value))});\n"
        for name, value in {"base": package, **values}.items()
    )
    return f"""
        import {{ load, Tensor, WickError }} from "{package}index.js";
        import {{ failure, readBytes, watchInstances }} from "{tests}helpers.mjs";
        import {{ fromJson, toJson }} from "{bench}tensors.mjs";
        const tensors = (json) => fromJson(json, (data, shape) => new Tensor(data, shape));
        {constants}
        export async function main() {{ {script} }}
    """


class Node:
    def evaluate(self, package: Path, script: str, **values):
        urls = (f"{folder.as_uri()}/" for folder in (package, HERE, BENCH_PAGE))
        source = _module(script, values, *urls) + "console.log(JSON.stringify(await main()));"
        result = subprocess.run(
            ["node", "--input-type=module"],
            input=source,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        # Warnings count too: Node gives one for a file that was left open.
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)


@dataclass
class Browser:
    chromium: Chromium

    def evaluate(self, package: Path, script: str, **values):
        with tempfile.TemporaryDirectory() as scratch:
            folders = {
                "/": BENCH_PAGE,
                "/tests/": HERE,
                "/script/": Path(scratch),
                SUB_PATH.replace("%20", " "): package,
            }
            with serve(folders) as origin, self.chromium.page(origin) as page:
                source = _module(script, values, origin + SUB_PATH, "/tests/", "/")
                Path(scratch, "main.js").write_text(source, encoding="utf-8")
                return page.call_export("/script/main.js", "main")
