"""The C++ that tilelang-ascend generates (`get_kernel_source()`), from its `ascendc` and `pto` back ends."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tl_lint.base.source import SourceFile
    from tl_lint.base.workspace import Document
    from tl_lint.readers.cpp.generated.lowering import Lowering
    from tl_lint.readers.cpp.generated.model import GeneratedKernel

__all__ = ["generated_kernels", "is_generated", "lowerings", "target_of"]

_HELPER_HEADER = r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]tl_templates/(ascend|pto)/common\.h[">]'


def target_of(source: SourceFile) -> str | None:
    """The back end that wrote this text: each includes its own header of helper templates."""
    found = re.search(_HELPER_HEADER, source.text) if "tl_templates" in source.text else None
    return found and {"ascend": "ascendc", "pto": "pto"}[found[1]]


def is_generated(source: SourceFile) -> bool:
    return target_of(source) is not None


def generated_kernels(document: Document) -> Sequence[GeneratedKernel]:
    """The kernels of a generated file; or, under `check --lower`, what a Python file's kernels compile to."""
    if document.is_python:
        return [kernel for lowering in document.model(lowerings) for kernel in lowering.generated]
    target = target_of(document.source)
    if target is None:
        return ()
    from tl_lint.readers.cpp.generated.reader import read_kernels

    return read_kernels(document.source, target, document.settings)


def lowerings(document: Document) -> Sequence[Lowering]:
    """Empty unless the run's workspace has a compiler, which only the command line can give it."""
    lower = getattr(document.workspace, "lower", None)
    return lower(document) if lower and document.is_python else ()
