"""Errors as users see them."""

import os


class UsageError(Exception):
    """Bad usage, configuration or I/O. The message names the cause, and the command exits with status 2."""


def describe_fault(error: Exception) -> str:
    """The end of a sentence about a bug of ours, in place of a traceback."""
    if os.environ.get("TL_LINT_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    where, frame = "", error.__traceback__
    while frame:
        where, frame = f"{os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}", frame.tb_next
    return f"failed with {type(error).__name__}: {error} ({where}). This is a bug in tl-lint"


def suggestion(word: str, choices: list[str]) -> str:
    """`; did you mean ...?` when one of the choices is close, or else nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=1, cutoff=0.7)
    return f"; did you mean `{close[0]}`?" if close else ""
