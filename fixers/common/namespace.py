"""What each module-level name of a project file stands for."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python.module_search import find_module, search_path
from tl_lint.python.syntax.names import bound_names

from .pieces import Piece, as_imported, pieces_of


class Defined(NamedTuple):
    """A name that statements of a project file bind."""

    source: SourceFile
    name: str


class Imported(NamedTuple):
    """`from module import member as name`, or without a member `import module`, `as name` if `aliased`."""

    module: str
    member: str | None
    name: str
    aliased: bool = False

    def statement(self, name: str) -> str:
        if self.member:
            return f"from {self.module} import {self.member}{'' if name == self.member else f' as {name}'}"
        if not self.aliased and name == self.name:
            return f"import {self.module}"
        if not self.aliased and "." in self.module:  # `import a.b as c` would bind the submodule, not the package
            return f'{name} = __import__("{self.module}")'
        return f"import {self.module} as {name}"

    @property
    def target(self) -> str:
        """The dotted path of what the name is bound to."""
        if self.member:
            return f"{self.module}.{self.member}"
        return self.module if self.aliased else self.name


Symbol = Defined | Imported


class Namespace:
    """An import of a project file counts as module-level wherever it stands, since bundling removes it."""

    def __init__(self, document: Document, source: SourceFile, is_script: bool, skip: Callable[[Piece], bool]) -> None:
        self.document, self.source = document, source
        self.pieces = pieces_of(source) if is_script else list(as_imported(pieces_of(source)))
        self.binders: dict[str, list[Piece]] = defaultdict(list)
        self.changers: dict[str, list[Piece]] = defaultdict(list)
        self.imports: dict[str, list[Imported]] = defaultdict(list)
        self.members: dict[str, Defined] = {}  # `from sibling import name`
        self.modules: dict[str, SourceFile] = {}
        self.stars: list[SourceFile | Imported] = []
        top_level = {piece.node for piece in self.pieces}
        for node in ast.walk(source.tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self._note_import(node, is_top_level=node in top_level)
        for piece in self.pieces:
            if not piece.is_import and not skip(piece):
                for name in piece.binds:
                    self.binders[name].append(piece)
                for name in piece.changes - piece.binds:
                    self.changers[name].append(piece)

    def pieces_for(self, name: str) -> list[Piece]:
        """The statements that give a defined name its value, or change that value."""
        return [*self.binders[name], *self.changers.get(name, ())]

    def project_file(self, module: str, level: int = 0) -> SourceFile | None:
        path = find_module(self.document, search_path(self.document, self.source.path, module, level), module)
        return self.document.python_neighbour(path) if path and path != self.source.path else None

    def imports_project_file(self, node: ast.Import | ast.ImportFrom) -> bool:
        return any(any(self._files_of(node, alias)) for alias in node.names)

    def hoist(self, node: ast.Import | ast.ImportFrom) -> None:
        """Counts an inner import of a library as module-level, unless that would change what a name means."""
        if not any(name in self.imports or name in self.binders for name in bound_names([node])):
            self._note_import(node, is_top_level=True)

    def builtin(self, name: str) -> Imported | None:
        return Imported("builtins", name, name) if hasattr(builtins, name) and not name.startswith("_") else None

    def _files_of(
        self, node: ast.Import | ast.ImportFrom, alias: ast.alias
    ) -> tuple[SourceFile | None, SourceFile | None]:
        """The project file that the alias names, and the one that it is taken from."""
        if isinstance(node, ast.Import):
            return self.project_file(alias.name), None
        whole = alias.name != "*" and self.project_file(f"{node.module or ''}.{alias.name}".lstrip("."), node.level)
        owner = self.project_file(node.module or "", node.level)
        if owner and owner.path.name != "__init__.py":
            return None, owner
        return whole or None, owner

    def _note_import(self, node: ast.Import | ast.ImportFrom, is_top_level: bool) -> None:
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            whole, owner = self._files_of(node, alias)
            if whole:
                self.modules[name] = whole
            elif owner and name == "*":
                self.stars.append(owner)
            elif owner:
                self.members[name] = Defined(owner, alias.name)
            elif is_top_level and isinstance(node, ast.Import):
                self.imports[name].append(Imported(alias.name, None, name, bool(alias.asname)))
            elif is_top_level and isinstance(node, ast.ImportFrom):
                imported = Imported("." * node.level + (node.module or ""), alias.name, name)
                (self.stars if name == "*" else self.imports[name]).append(imported)
