"""A text test that spares parsing the files which cannot concern an Ascend kernel."""

import re
from functools import lru_cache

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python.module_search import find_module, search_path

_MARKERS = ("is_npu", "tilelang.ascend", "npuir", "TL_ASCEND", "tl.ascend_", "T.tile.", "gemm_v0", "alloc_ub")
_ASCEND_TARGET = re.compile(r"""target\s*=\s*["'](ascend|ascendc|pto)["']|alloc_l[01]|MixedKernel|import ascend""")
_HOST_WORDS = ("torch", "tilelang", "npu", ".contiguous(")
_IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b[ \t]*(\([^()]*\)|(?:\\\n|[^;\n])*)", re.MULTILINE
)
_LOADED_FILE = r"""["'/](\w+)\.py["']|(?:import_module|importorskip)\(["']([\w.]+)["']"""
_IMPORTS_FOLLOWED = 2


def declares_ascend_kernels(source: SourceFile) -> bool:
    text = source.text
    if "@register_kernel" in text and "TilelangKernel" in text:
        return True
    if "prim_func" not in text and "tilelang" not in text:
        return False
    return any(marker in text for marker in _MARKERS) or bool(_ASCEND_TARGET.search(text))


def may_concern_ascend(document: Document) -> bool:
    """Whether a Python file may hold an Ascend kernel, or use one from a file of its own project."""
    return document.model(_may_concern_ascend)


def _may_concern_ascend(document: Document) -> bool:
    return document.is_python and _reaches_kernels(document, document.source, _IMPORTS_FOLLOWED, {document.source})


def _reaches_kernels(document: Document, source: SourceFile, depth: int, seen: set[SourceFile]) -> bool:
    if declares_ascend_kernels(source):
        return True
    is_package = source.path.name == "__init__.py" and source is not document.source
    if not depth or not (is_package or any(word in source.text for word in _HOST_WORDS)):
        return False
    if source is not document.source and not is_package and "npu" not in source.text and "kernel" not in source.text:
        return False
    for level, name in imported_names(source.text):
        path = find_module(document, search_path(document, source.path, name, level), name)
        imported = path and document.neighbour(path)
        if imported and imported not in seen:
            seen.add(imported)
            if _reaches_kernels(document, imported, depth - 1, seen):
                return True
    return False


@lru_cache(maxsize=256)  # a file is asked about for each module that it may import
def imported_names(text: str) -> list[tuple[int, str]]:
    """The modules that a text may import, each with its number of leading dots."""
    names = []
    for dots, module, listed in _IMPORT.findall(text):
        members = [each.split()[0] for each in re.sub(r"#.*|[()\\]", "", listed).split(",") if each.strip()]
        names += [(len(dots), module)] if module else []
        prefix = f"{module}." if module else ""  # a member may be a module itself
        names += [(len(dots), prefix + member) for member in members if not module or member.islower()]
    if "importlib" in text or "importorskip" in text:
        names += [(0, stem or module) for stem, module in re.findall(_LOADED_FILE, text)]
    return [(level, name) for level, name in dict.fromkeys(names) if all(map(str.isidentifier, name.split(".")))]
