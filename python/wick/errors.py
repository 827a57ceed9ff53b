"""The one exception that Wick raises."""


class Error(Exception):
    """Something that the user can put right. The message names the cause."""

    __module__ = "wick"
