"""Paths and colour, as output shows them."""

import os
import sys
from pathlib import Path

STDIN_STEM = "<stdin>"


def display_path(path: Path, start: Path | None = None) -> str:
    """Relative to `start` or the working folder if it is inside, and otherwise absolute. Not yet `printable`."""
    if path.stem == STDIN_STEM:
        return STDIN_STEM
    return path.as_posix().removeprefix(str(start or os.getcwd()).replace(os.sep, "/").rstrip("/") + "/")


def repository_root() -> Path:
    """Of the Git repository around the working folder, or else that folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")), here)


def wants_colour() -> bool:
    """On standard output, by the conventions of no-color.org and force-color.org."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
