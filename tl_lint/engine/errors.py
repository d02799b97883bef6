"""The one error that front ends show to users as it is."""


class UsageError(Exception):
    """Bad usage, configuration or I/O. The message names the cause, and the command exits with status 2."""


def suggestion(word: str, choices: list[str]) -> str:
    """`; did you mean ...?` when one of the choices is close, or else nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=1, cutoff=0.7)
    return f"; did you mean `{close[0]}`?" if close else ""
