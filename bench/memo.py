"""Small results that are slow to get and do not depend on Wick, kept in its cache."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wick import workspace


def remembered(kind: str, key: object, compute: Callable[[], Any], renew: bool = False) -> Any:
    """`key` is all that the result depends on. Both are JSON."""
    name = workspace.digest(Path(), [], json.dumps(key))
    path = workspace.cache() / f"bench/{kind}/{name}.json"
    if renew or not path.exists():
        text = json.dumps({"key": key, "value": compute()})
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    return json.loads(path.read_bytes())["value"]
