"""The C++ of `get_kernel_source()`: from tilelang-ascend's `ascendc` and `pto` back ends, and mainline's `ascend`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document, Workspace
from tl_lint.targets.toolchain import TARGET_950

if TYPE_CHECKING:
    from tl_lint.readers.cpp.generated.model import GeneratedKernel, Lowering

_HELPER_HEADER = r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]tl_templates/(ascend|pto)/common\.h[">]'
_MAINLINE_SIGNS = (
    r"__global__\s+__(?:vector|cube|mix)__|__sim[dt]_vf__|#[ \t]*include[ \t]*<tl_templates/ascend/debug\.h>"
)


def target_of(source: SourceFile) -> str | None:
    """The back end that wrote this text: each includes its own header of helper templates."""
    found = re.search(_HELPER_HEADER, source.text) if "tl_templates" in source.text else None
    if not found or found[1] == "pto":
        return found and "pto"
    return TARGET_950 if re.search(_MAINLINE_SIGNS, source.text) else "ascendc"


def is_generated_python(text: str) -> bool:
    """Mainline's `pto` back end writes a program for PTODSL, which no rule reads."""
    return "ptodsl" in text and "import tilelang.contrib.ptodsl" in text and "\n@pto.jit(" in text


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


class LoweringWorkspace(Workspace):
    """Can compile a Python file's kernels. That runs the file, so only `check --lower` makes one."""

    def __init__(self, lower: Callable[[Document], Sequence[Lowering]], overlay: Mapping[Path, str] | None = None):
        super().__init__(overlay)
        self.lower = lower


def lowerings(document: Document) -> Sequence[Lowering]:
    workspace = document.workspace
    return workspace.lower(document) if isinstance(workspace, LoweringWorkspace) and document.is_python else ()
