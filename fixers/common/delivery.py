"""Decides where a generated file goes, and whether it may take the place of what is there."""

import os
import shlex
from collections.abc import Sequence
from itertools import count, filterfalse
from pathlib import Path

from tl_lint.base.provenance import read_provenance
from tl_lint.base.workspace import Document, lies_in, real_path

from .results import Refusal


def destination(default: Path, output: Path | None) -> Path:
    """`output` is a file, or a folder for a file of the default name."""
    if output is None:
        return default
    return output / default.name if os.path.isdir(output) else output


def guard_overwrite(
    document: Document,
    path: Path,
    command: str,
    force: bool = False,
    inputs: Sequence[Path] = (),
    *,
    is_named: bool = True,
) -> None:
    """Raises Refusal unless `path` is free, or is what `command` made of the same inputs, unedited.

    `inputs` are all the files that the output is made from. Not even `force` overwrites one. Nor does it follow
    a link out of the folder: only a user who named the path chose where that leads.
    """
    if not is_named and os.path.islink(path) and not (os.path.exists(path) and lies_in(path, [path.parent])):
        where = "outside its folder" if os.path.exists(path) else "which does not exist"
        raise Refusal(f"{path.name} is a link to {real_path(path)}, {where}", path, None, _elsewhere(path))
    if not document.is_file(path):
        return
    inputs = inputs or [document.path]
    if any(_is_same_file(path, each) for each in inputs):
        raise Refusal(f"{path.name} is an input, and writing there would destroy it", path, 1, _elsewhere(path))
    if force:
        return
    existing = document.neighbour(path)
    header = existing and read_provenance(existing.text)
    if not header or header.command != command:
        reason = f"{path.name} exists, and `tl-lint {command}` did not write it"
    elif header.edited:
        reason = f"{path.name} was edited after it was generated"
    elif not any(_is_same_file(old, new) for old in header.source_paths(path) for new in inputs):
        reason = f"{path.name} was generated from {header.sources[0]}"
    else:
        return
    raise Refusal(reason, path, 1, f"{_elsewhere(path)}, or --force to replace it")


def _elsewhere(path: Path) -> str:
    names = (path.with_stem(f"{path.stem}_{number}") for number in count(2))
    return f"--output {shlex.quote(os.path.relpath(next(filterfalse(os.path.lexists, names))))}"


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first == second or os.path.samefile(first, second)
    except (OSError, ValueError):
        return False
