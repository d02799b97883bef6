"""Finds the parts of an xLLM tree by what they hold, and knows what its build calls the things that it generates."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from tl_lint.base.source import CMAKE_NAME, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.folders import files_under

REGISTER = "tilelang_register_runtime_kernel"

# The usual places are tried first, which spares a search of the whole package.
_COMPILER = ("compiler", "tilelang")
_KERNELS = [(*_COMPILER, "targets", "ascend", name) for name in ("aot", "kernels")]
_WRAPPERS = ("core", "kernels", "npu", "tilelang")
_TESTS = frozenset({"test", "tests"})  # they repeat the layout
_DEPTH = 7

_REGISTERED = r"(?m)^@[\w.]*\bregister_kernel\b"
_DERIVED = r"(?m)^class \w+\([^)]*\bTilelangKernel\b"


def declares_kernel_class(source: SourceFile) -> bool:
    """Other libraries have a `register_kernel` too."""
    text = source.text
    if "TilelangKernel" not in text and "DISPATCH_SCHEMA" not in text:
        return False
    return bool(re.search(_REGISTERED, text) or re.search(_DERIVED, text)) and not source.path.name.startswith("test_")


def may_hold_kernel(source: SourceFile) -> bool:
    """A text test that spares the other files of the package a search."""
    return any(word in source.text for word in ("prim_func", "generate_source")) or declares_kernel_class(source)


class Tree:
    def __init__(self, document: Document, package: Path) -> None:
        self.document = document
        self.package = package  # the `xllm` folder

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.package).as_posix()

    def _sources(self, folder: Path, suffix: str) -> Iterator[SourceFile]:
        return files_under(self.document, folder, (suffix,), _DEPTH, _TESTS)

    @cached_property
    def class_files(self) -> list[SourceFile]:
        for folder in (self.package.joinpath(*_COMPILER), self.package):
            if found := list(filter(declares_kernel_class, self._sources(folder, ".py"))):
                return found
        return []

    @cached_property
    def kernel_folders(self) -> list[Path]:
        """Those whose modules the build imports, the fullest first."""
        paths = [each.path.parent if each.path.stem == "__init__" else each.path for each in self.class_files]
        folders = [path.parent for path in paths]
        if folders:
            return sorted(dict.fromkeys(folders), key=folders.count, reverse=True)
        return [folder for parts in _KERNELS if self.document.entries(folder := self.package.joinpath(*parts))]

    @property
    def has_kernels(self) -> bool:
        return any("prim_func" in source.text for source in self._sources(self.package, ".py"))

    @cached_property
    def cmake(self) -> SourceFile | None:
        """The file that registers the kernels, or will once there is one."""
        usual = self.document.neighbour(self.package.joinpath(*_WRAPPERS, CMAKE_NAME))
        if usual and _registers(usual):
            return usual
        unused = usual if usual and not lists_wrappers(usual) else None
        return next(filter(_registers, self._sources(self.package, CMAKE_NAME)), unused)

    @property
    def foreign_cmake(self) -> SourceFile | None:
        """One that links the wrappers in some other way."""
        return None if self.cmake else next(filter(lists_wrappers, self._sources(self.package, CMAKE_NAME)), None)

    @property
    def wrappers(self) -> Path:
        return self.cmake.path.parent if self.cmake else self.package.joinpath(*_WRAPPERS)

    def ships_from(self, path: Path) -> bool:
        """Whether the module holds a kernel class, or one that does imports it."""
        if path.parent in self.kernel_folders:
            return True
        from tl_lint.readers.operator_folders.outline import imported_names  # every check loads this file

        importers = (self.document.python_neighbour(each.path) for each in self.class_files if path.stem in each.text)
        names = (name for each in importers if each for name in imported_names(each.tree.body).values())
        return any((path.parent.name, path.stem) in pairwise(name.split(".")) for name in names)


def _registers(cmake: SourceFile) -> bool:
    return REGISTER in cmake.text.lower()


def lists_wrappers(cmake: SourceFile) -> bool:
    return "tilelang" in cmake.text.lower() and "_wrapper.c" in cmake.text


def package_of(path: Path) -> Path | None:
    """The `xllm` folder above a file. One that was renamed is known by the folders below it."""
    parts = path.parts[:-1]
    for end in range(len(parts), 0, -1):
        below = parts[end:]
        if parts[end - 1] in _TESTS:
            return None
        if below[:2] == _COMPILER or below == _WRAPPERS or parts[end - 1] == "xllm":
            return Path(*parts[:end])
    return None


def tree_of(document: Document) -> Tree | None:
    """For `document.model`. The repository, or a user's home, may be named `xllm` too."""
    package = package_of(document.path)
    is_package = package and {_COMPILER[0], _WRAPPERS[0], "__init__.py"}.intersection(document.entries(package))
    return Tree(document, package) if package and is_package else None


def is_kernel_source(document: Document, source: SourceFile) -> bool:
    """Whether xLLM's build takes a kernel from the file, be it the class or the body."""
    tree = document.model(tree_of) if may_hold_kernel(source) else None
    return tree is not None and tree.ships_from(source.path)


# Source: `render_family_registry_inc` in xllm/compiler/tilelang/targets/ascend/aot/utils.py.
def type_prefix(kernel: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in kernel.split("_"))


def field_type(kernel: str, field: str) -> str:
    return type_prefix(kernel) + "".join("DType" if part == "dtype" else type_prefix(part) for part in field.split("_"))
