"""Finds the file that an import names, if it belongs to the checked project."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tl_lint.base.workspace import Document, real_path

# Modelled or irrelevant: never read, even in a checkout that holds them.
LIBRARIES = sys.stdlib_module_names | {
    "tilelang",
    "tvm",
    "torch",
    "torch_npu",
    "numpy",
    "pytest",
    "triton",
    "einops",
    "scipy",
    "pandas",
    "matplotlib",
}
_ANCESTORS_SEARCHED = 6


def find_module(document: Document, folders: Iterable[Path], dotted_name: str) -> Path | None:
    for folder in folders:
        stem = folder.joinpath(*dotted_name.split(".")) if dotted_name else folder
        candidates = [stem.with_name(f"{stem.name}.py")] if dotted_name else []
        for path in (*candidates, stem / "__init__.py"):
            if document.is_file(path):
                return path
    return None


def search_path(document: Document, importer: Path, dotted_name: str, level: int) -> Sequence[Path]:
    """Where an import in the file `importer` may lead. Scripts add their parents to `sys.path` in many ways."""
    if level:
        return importer.parents[level - 1 : level]
    if dotted_name.partition(".")[0] in LIBRARIES:
        return ()
    depth = _ANCESTORS_SEARCHED if "." in dotted_name else 2
    if not os.path.islink(importer):
        return importer.parents[:depth]
    # Python looks beside the link when it imports the file, and beside the target when it runs it as a script.
    own, target = importer.parents[:depth], real_path(importer).parents[:depth]
    return (*target, *own) if importer == document.path else (*own, *target)
