"""Reads the names and signatures of `tilelang.language` from its source files, without importing them."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.targets.operations import Signature

Names = dict[str, Signature | None]  # None for anything but a plain function

_PACKAGE = "tilelang.language"
_TRANSPARENT_DECORATORS = ("deprecated", "overload")


class _Import(NamedTuple):
    level: int
    module: str
    name: str  # or "*"
    alias: str


class _Outline(NamedTuple):
    statements: tuple[_Import | tuple[str, Signature | None], ...]  # in order
    exported: tuple[str, ...] | None  # `__all__`


def read_api(document: Document, folder: Path) -> Names | None:
    """By name after `T.`, such as `copy` and `tile.add`. What TVM contributes is left out. None if unreadable."""
    reader = _Reader(document, folder)
    names, tile = reader.names(folder / "__init__.py"), reader.names(folder / "ascend_tile.py")
    if reader.has_failed or not names:
        return None
    return names | {f"tile.{name}": signature for name, signature in tile.items()}


class _Reader:
    def __init__(self, document: Document, folder: Path) -> None:
        self.document, self.folder = document, folder
        self.modules: dict[Path, Names] = {}
        self.exported: dict[Path, tuple[str, ...] | None] = {}
        self.has_failed = False

    def names(self, path: Path) -> Names:
        if path in self.modules:
            return self.modules[path]
        names = self.modules.setdefault(path, {})
        source = self.document.neighbour(path)
        outline = source and _outline(source.text)
        if not outline:
            self.has_failed |= self.document.is_file(path)
            return names
        self.exported[path] = outline.exported
        for statement in outline.statements:
            names.update(self._imported(path, statement) if isinstance(statement, _Import) else [statement])
        return names

    def _imported(self, importer: Path, statement: _Import) -> Names:
        path = self._module(importer, statement)
        names = self.names(path) if path else {}
        if statement.name != "*":
            return {statement.alias: names.get(statement.name)}
        exported = self.exported.get(path) if path else None
        return {name: names.get(name) for name in exported or [each for each in names if not each.startswith("_")]}

    def _module(self, importer: Path, statement: _Import) -> Path | None:
        """None for a module outside the package."""
        if 0 < statement.level <= len(importer.parents):
            base = importer.parents[statement.level - 1].joinpath(*statement.module.split("."))
        elif f"{statement.module}.".startswith(f"{_PACKAGE}."):
            base = self.folder.joinpath(*statement.module.split(".")[2:])
        else:
            return None
        candidates = (base / "__init__.py", base.parent / f"{base.name}.py")
        return next((each for each in candidates if self.folder in each.parents and self.document.is_file(each)), None)


@lru_cache(maxsize=64)
def _outline(text: str) -> _Outline | None:
    """Kept by text, since every file of a run asks for the same modules."""
    try:
        body = SourceFile(Path("api.py"), text).tree.body
    except (SyntaxError, ValueError, RecursionError):
        return None
    exported = None
    for node in body:
        is_all = isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) == "__all__"
        if isinstance(node, ast.Assign) and is_all and isinstance(node.value, (ast.List, ast.Tuple)):
            exported = tuple(str(each.value) for each in node.value.elts if isinstance(each, ast.Constant))
    return _Outline(tuple(_definitions(body)), exported)


def _definitions(body: Sequence[ast.AST]) -> Iterator[_Import | tuple[str, Signature | None]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, _signature(node)
        elif isinstance(node, ast.ClassDef):
            yield node.name, None
        elif isinstance(node, ast.ImportFrom):
            yield from (
                _Import(node.level, node.module or "", each.name, each.asname or each.name) for each in node.names
            )
        elif isinstance(node, ast.Import):
            yield from ((each.asname or each.name.partition(".")[0], None) for each in node.names)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (
                (each.id, None) for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)
            )
        elif isinstance(node, (ast.If, ast.Try, ast.ExceptHandler)):
            yield from _definitions(list(ast.iter_child_nodes(node)))


def _signature(function: ast.FunctionDef) -> Signature | None:
    if not all(ast.unparse(each).startswith(_TRANSPARENT_DECORATORS) for each in function.decorator_list):
        return None
    parameters = function.args
    positional = tuple(each.arg for each in (*parameters.posonlyargs, *parameters.args))
    keyword_only = dict(zip((each.arg for each in parameters.kwonlyargs), parameters.kw_defaults, strict=True))
    required = positional[: len(positional) - len(parameters.defaults)]
    required += tuple(name for name, default in keyword_only.items() if default is None)
    return Signature(positional, required, tuple(keyword_only), bool(parameters.vararg), bool(parameters.kwarg))
