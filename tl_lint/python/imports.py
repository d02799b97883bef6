"""Imports. A file of the checked project is evaluated; anything else becomes an `External`."""

import ast
from pathlib import Path

from tl_lint.base.intake import obstacles, open_source
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python import limits
from tl_lint.python.forgetting import is_special, replaced
from tl_lint.python.machine import Library, Machine
from tl_lint.python.module_search import LIBRARIES, find_module, search_path
from tl_lint.python.objects import Class, Function, Module
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation, Dropped, Raised
from tl_lint.python.values import External, Unknown


def why_unreadable(document: Document, path: Path) -> str:
    try:
        source = open_source(path, document.workspace)
        causes = [f"line {each.place.span.line}: {each.detail}" for each in obstacles(Document(source))]
    except OSError as error:
        causes = [str(error.strerror)]
    return f"{path.name} cannot be read ({', '.join(causes)})"


class Importer(Library):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.by_scope: dict[Scope, Module] = {}  # every evaluation: a script may also be imported
        self.modules: dict[Path, Module] = {}
        self.added_folders: list[Path] = []  # what the code put on `sys.path`
        self.last_folders: list[Path] = []  # where the project must be installed from, for its imports to work
        self._depth = 0

    def run(self, module: Module) -> Activation:
        """Evaluates a module's top level. A statement that fails does not hide those after it."""
        machine = self.machine
        caller, node, doubt = machine.activation, machine.node, machine.doubtful_since
        machine.activation = activation = Activation(module.source)
        machine.doubtful_since = 0
        machine.roots.append(activation)
        machine.sources.append(module.source)
        if module.scope.names["__name__"] == "__main__":
            machine.script = module.source
        self.by_scope[module.scope] = module
        self._depth += 1
        try:
            for statement in module.source.tree.body:
                try:
                    machine.execute([statement], module.scope)
                except Raised:
                    continue
        finally:
            self._depth -= 1
            machine.activation, machine.node, machine.doubtful_since = caller, node, doubt
        return activation

    def load(self, path: Path) -> Module | None:
        if path not in self.modules:
            if self._depth >= limits.IMPORT_DEPTH:
                self.machine.cut_off(Dropped.IMPORT, limits.IMPORT_DEPTH)
                return None
            source = self.machine.document.python_neighbour(path)
            if source is None:
                if self.machine.document.is_file(path):
                    self.machine.cut_off(Dropped.UNREADABLE, 0, reason=why_unreadable(self.machine.document, path))
                return None
            self.modules[path] = Module(source, path.stem)
            self.run(self.modules[path])
        return self.modules[path]

    def find(self, importer: SourceFile, name: str, level: int = 0) -> Module | None:
        path = self.locate(importer, name, level)
        return self.load(path) if path else None

    def locate(self, importer: SourceFile, name: str, level: int = 0) -> Path | None:
        if not level and name.partition(".")[0] in LIBRARIES:
            return None
        folders = search_path(self.machine.document, importer.path, name, level)
        if not level:
            folders = [*self.added_folders, *folders, *self.last_folders]
        return find_module(self.machine.document, folders, name)

    def is_absent(self, node: ast.Import | ast.ImportFrom) -> bool:
        """Whether it names a module that is neither the project's nor a well-known library."""
        level, name = (node.level, node.module) if isinstance(node, ast.ImportFrom) else (0, None)
        name = name or node.names[0].name
        is_library = not level and name.partition(".")[0] in LIBRARIES
        return not is_library and not self.locate(self.machine.activation.source, name, level)

    def attribute(self, owner: object, name: str) -> object:
        """A name that a module does not bind itself: a package's submodule."""
        if not isinstance(owner, Module):
            return super().attribute(owner, name)
        is_package = owner.source.path.name == "__init__.py"
        return (is_package and self.find(owner.source, name, level=1)) or Unknown(name)

    def note_definition(self, definition: Function | Class, scope: Scope) -> None:
        if module := self.by_scope.get(scope):
            module.definitions.append(definition)

    def run_import(self, node: ast.Import, scope: Scope) -> None:
        machine = self.machine
        machine.node = node
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            module = self.find(machine.activation.source, name)
            machine.bind(alias.asname or name, module or machine.external(name), scope)

    def run_import_from(self, node: ast.ImportFrom, scope: Scope) -> None:
        machine, source = self.machine, self.machine.activation.source
        machine.node, name = node, node.module or ""
        module = self.find(source, name, node.level)
        for alias in node.names:
            full_name = f"{name}.{alias.name}".lstrip(".")
            if alias.name == "*":
                self._import_all(module or machine.external(name), scope)
                continue
            if module and alias.name in module.scope.names:
                value = module.scope.names[alias.name]
            else:
                value = self.find(source, full_name, node.level) or machine.external("." * node.level + full_name)
            machine.bind(alias.asname or alias.name, value, scope)

    def _import_all(self, module: object, scope: Scope) -> None:
        if isinstance(module, Module):
            scope.names.update({name: value for name, value in module.scope.names.items() if name[0] != "_"})
            scope.star_imports += module.scope.star_imports
        elif isinstance(module, External):
            scope.star_imports += (module.path,)
            if module.path.partition(".")[0] not in (*LIBRARIES, "T"):  # it may bring any name
                scope.names.update({name: replaced(old) for name, old in scope.names.items() if not is_special(name)})
