"""Finds the file that an import names, if it belongs to the checked project."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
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
        for path in _candidates(folder, dotted_name):
            if document.is_file(path):
                return path
    return None


@lru_cache(maxsize=4096)  # files ask for the same modules, and paths are slow to build
def _candidates(folder: Path, dotted_name: str) -> tuple[Path, ...]:
    stem = folder.joinpath(*dotted_name.split("."))
    return (stem.with_name(f"{stem.name}.py"), stem / "__init__.py") if dotted_name else (stem / "__init__.py",)


def search_path(document: Document, importer: Path, dotted_name: str, level: int) -> Sequence[Path]:
    """Where an import in the file `importer` may lead. Scripts add their parents to `sys.path` in many ways."""
    if level:
        return importer.parents[level - 1 : level]
    if dotted_name.partition(".")[0] in LIBRARIES:
        return ()
    own = _import_roots(importer, dotted_name)
    if not os.path.islink(importer):
        return own
    # Python looks beside the link when it imports the file, and beside the target when it runs it as a script.
    target = _import_roots(real_path(importer), dotted_name)
    return (*target, *own) if importer == document.path else (*own, *target)


def _import_roots(importer: Path, dotted_name: str) -> Sequence[Path]:
    """The nearest folders, the one that holds the importer's own package however far up, and any `src` in them."""
    package, dot, _ = dotted_name.partition(".")
    nearest = importer.parents[: _ANCESTORS_SEARCHED if dot else 2]
    above_package = (folder.parent for folder in importer.parents if folder.name == package)
    return (*nearest, *above_package, *(folder / "src" for folder in nearest))
