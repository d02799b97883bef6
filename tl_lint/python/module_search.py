"""Finds the file that an import names, if it belongs to the checked project."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tl_lint.base.workspace import Document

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


def search_path(importer: Path, dotted_name: str, level: int) -> Sequence[Path]:
    """Where an import in the file `importer` may lead. Scripts add their parents to `sys.path` in many ways."""
    if level:
        return importer.parents[level - 1 : level]
    if dotted_name.partition(".")[0] in LIBRARIES:
        return ()
    return importer.parents[: _ANCESTORS_SEARCHED if "." in dotted_name else 2]
