"""The one exception that Wick raises."""


class Error(Exception):
    """Something that the user can put right. The message names the cause."""

    __module__ = "wick"


def summary(error: BaseException) -> str:
    """Another library's exception in one line."""
    first = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first[:400]}"
