"""The kernels of an xLLM tree against the `tilelang_register_runtime_kernel` entries of its CMake file."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import CMAKE_NAME
from tl_lint.base.workspace import Document
from tl_lint.readers.xllm.cmake import Argument, Command, read_commands
from tl_lint.readers.xllm.kernel_class import KernelClass, KernelFile, is_kernel_module, kernel_classes
from tl_lint.readers.xllm.layout import REGISTER, Tree, tree_of

_KEYWORDS = ("NAME", "WRAPPER_SRCS")


class Entry(NamedTuple):
    command: Command
    names: list[Argument]
    sources: list[Argument]

    @property
    def name(self) -> str | None:
        return self.names[0].value if self.names else None

    @property
    def is_known(self) -> bool:
        return all(argument.value is not None for argument in self.command.arguments)


class Build:
    def __init__(self, document: Document, tree: Tree) -> None:
        self.document, self.tree = document, tree
        self.cmake = tree.cmake
        self.commands = read_commands(self.cmake) if self.cmake else []
        self.entries = [
            Entry(command, command.section("NAME", _KEYWORDS), command.section("WRAPPER_SRCS", _KEYWORDS))
            for command in self.commands
            if command.name == REGISTER
        ]

    def is_registered(self, kernel: str) -> bool | None:
        """None if an entry that cannot be read may be this kernel's."""
        if any(entry.name == kernel for entry in self.entries):
            return True
        has_unread_name = any(entry.name is None and not entry.is_known for entry in self.entries)
        return None if self.cmake is None or has_unread_name or any(map(_may_register, self.commands)) else False

    def path_of(self, source: str) -> Path:
        return Path(os.path.normpath(self.tree.wrappers / source))

    def has_wrapper(self, kernel: str) -> bool:
        listed = [source.value for entry in self.entries if entry.name == kernel for source in entry.sources]
        return any(
            name is None or self.document.is_file(self.path_of(name)) for name in (wrapper_name(kernel), *listed)
        )

    @cached_property
    def kernels(self) -> list[KernelClass]:
        """Every kernel of the tree, or just the document's if it is a kernel file."""
        if self.document.is_python:
            return list(self.document.model(kernel_classes))
        return [kernel for module in self._modules for kernel in self._kernels_in(module) or ()]

    def kernel_named(self, name: str) -> KernelClass | None:
        likeliest_first = sorted(self._modules, key=lambda module: module.stem != name)
        kernels = (kernel for module in likeliest_first for kernel in self._kernels_in(module) or ())
        return next((kernel for kernel in kernels if kernel.name == name), None)

    def lacks_kernel(self, name: str) -> bool:
        """Whether every kernel file could be read, and none has this name."""
        if not self._modules or self.kernel_named(name):
            return False
        files = map(self._kernels_in, self._modules)
        return all(kernels is not None and all(kernel.name for kernel in kernels) for kernels in files)

    @cached_property
    def _modules(self) -> dict[Path, list[KernelClass] | None]:
        paths = [folder / name for folder in self.tree.kernel_folders for name in self.document.entries(folder)]
        packages = (path / "__init__.py" for path in paths if "." not in path.name and not path.name.startswith("_"))
        return dict.fromkeys([*(path for path in paths if is_kernel_module(path.name)), *packages])

    def _kernels_in(self, module: Path) -> list[KernelClass] | None:
        """None for a file that cannot be read or followed."""
        if self._modules[module] is None:
            source = self.document.neighbour(module)
            if source and "register_kernel" not in source.text:
                self._modules[module] = []
            elif source and self.document.python_neighbour(module):
                file = KernelFile(self.document, source)
                self._modules[module] = None if file.may_hide_kernel else file.registered
        return self._modules[module]


def _may_register(command: Command) -> bool:
    """Whether it reads another CMake file of the project, as opposed to a module such as `cc_library`."""
    target = command.arguments[0].value if command.arguments else ""
    includes_file = command.name == "include" and (target is None or target.endswith(".cmake"))
    return includes_file or command.name == "add_subdirectory"


def wrapper_name(kernel: str) -> str:
    return f"{kernel}_wrapper.cpp"


def cmake_files(document: Document) -> Sequence[Build]:
    tree = document.model(tree_of) if document.path.name == CMAKE_NAME else None
    return [Build(document, tree)] if tree and tree.cmake is document.source else ()


def builds(document: Document) -> Sequence[Build]:
    """The build that a kernel file or the CMake file takes part in."""
    if document.is_python:
        tree = document.model(tree_of)
        return [Build(document, tree)] if tree and document.model(kernel_classes) else ()
    return document.model(cmake_files)
