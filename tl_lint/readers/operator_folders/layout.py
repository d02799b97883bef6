"""Which file of an operator's folder a document is. A name alone decides nothing."""

import re
from enum import Enum
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document

DESIGN_NAME = "design.md"  # in any case

_IMPORT = r"(?m)^[ \t]*(?:from|import)[ \t]+\.?(\w+(?:\.\w+)*)"
_IMPORTS_TILELANG = r"(?m)^[ \t]*(?:from[ \t]+|import[ \t]+(?:[\w. ]+,[ \t]*)*)tilelang\b"
_USES_NPU = r"""(?mx)^[^#\n]*?(?:is_npu\s*=\s*True|\.npu\(|\.alloc_(?:ub|[Ll]1|L0[ABC]|l0[abc])\(|\bT\.tile\.
    |MixedKernel|tilelang\.ascend|import\ ascend\b|target\s*=\s*["'](?:npuir|ascendc?|pto)["'])"""


class Role(Enum):
    OPERATOR = "{}.py"
    TEST = "test_{}.py"
    EXAMPLE = "example_{}.py"
    DESIGN = DESIGN_NAME

    def file_name(self, operator: str) -> str:
        return self.value.format(operator)


class Layout(NamedTuple):
    """`operator` and `test` are both there, unless the section rules were requested."""

    role: Role
    name: str
    operator: SourceFile | None
    test: SourceFile | None


def layout_of(document: Document) -> Layout | None:
    """For `document.model`. None for a file outside the two-file layout, and for GPU TileLang."""
    if document.path.name.lower() == DESIGN_NAME:
        return _design_layout(document)
    stem = document.path.stem
    if document.path.suffix != ".py" or stem.startswith("__") or stem.endswith("_sim"):
        return None
    role = Role.TEST if stem.startswith("test_") else Role.EXAMPLE if stem.startswith("example_") else Role.OPERATOR
    name = stem if role is Role.OPERATOR else stem.partition("_")[2]
    layout = _pair(document, role, name)
    if layout and role is Role.EXAMPLE:
        # Some operators keep their kernel in `example_{op}.py`. That is a source, not a merged file.
        is_source = any(file and stem in re.findall(_IMPORT, file.text) for file in (layout.operator, layout.test))
        return None if is_source else layout
    if layout is None and document.settings.require_sections and _is_ascend(document, document.source):
        return Layout(role, name, _beside(document, Role.OPERATOR, name), _beside(document, Role.TEST, name))
    return layout


def is_operator_test(document: Document) -> bool:
    """Whether the document is the `test_{op}.py` of an operator."""
    layout = document.model(layout_of)
    return layout is not None and layout.role is Role.TEST


def kernel_files(document: Document, operator: SourceFile) -> list[SourceFile]:
    """The operator file, and the files of its folder that it imports."""
    modules = dict.fromkeys(re.findall(_IMPORT, operator.text))
    paths = (operator.path.parent / f"{module.replace('.', '/')}.py" for module in modules)
    return [operator, *filter(None, map(document.neighbour, paths))]


def _beside(document: Document, role: Role, name: str) -> SourceFile | None:
    return document.neighbour(document.path.with_name(role.file_name(name)))


def _pair(document: Document, role: Role, name: str) -> Layout | None:
    if not name or name.startswith("example_"):  # a test of a self-contained example is another convention
        return None
    test = _beside(document, Role.TEST, name)
    operator = test and _beside(document, Role.OPERATOR, name)
    if test and operator and name in test.text and _is_ascend(document, operator):
        return Layout(role, name, operator, test)
    return None


def _is_ascend(document: Document, source: SourceFile) -> bool:
    files = kernel_files(document, source)
    return all(any(re.search(pattern, file.text) for file in files) for pattern in (_IMPORTS_TILELANG, _USES_NPU))


def _design_layout(document: Document) -> Layout | None:
    folder = document.path.parent
    stems = [entry.removesuffix(".py") for entry in document.entries(folder) if entry.endswith(".py")]
    for stem in stems:
        if stem.startswith("test_") and (layout := _pair(document, Role.DESIGN, stem.removeprefix("test_"))):
            return layout
    if document.settings.require_sections:
        for stem in stems:
            source = document.neighbour(folder / f"{stem}.py")
            if source and _is_ascend(document, source):
                return Layout(Role.DESIGN, stem, source, None)
    return None
