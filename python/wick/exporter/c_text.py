"""Values as C source."""

from __future__ import annotations

from collections.abc import Iterable

_PLAIN = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _.,:;'[]+-=<>%")


def string(text: str | bytes) -> str:
    """A literal in which nothing, not even to a regular expression, looks like code."""
    data = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in data) + '"'


def braces(items: Iterable[object]) -> str:
    def word(item: object) -> str:
        return str(item).lower() if isinstance(item, bool) else str(item)

    return "{" + ", ".join(map(word, items)) + "}"
