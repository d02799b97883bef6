"""Evaluates the other files of the project that use a file's kernels, for the specialisations that they make."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tl_lint.base.project import Importers, module_name
from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python import limits
from tl_lint.python.imports import Importer, why_unreadable
from tl_lint.python.machine import Machine
from tl_lint.python.module_search import LIBRARIES, find_module, search_path
from tl_lint.python.syntax.blocks import IMPORTS, all_statements
from tl_lint.python.trace import Dropped
from tl_lint.readers import entries
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.relevance import imported_names
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.torch.shortcuts import Shortcuts

_DEFINED = r"(?m)^(?:(?:async +)?def +|class +)(\w+)|^(\w+) *=|^from .* as +(\w+)"
_EVALUATIONS_KEPT = 8
_LOSES_CASES = (Dropped.CASE, Dropped.SPECIALISATION, Dropped.TRIPS, Dropped.ENTRY, Dropped.UNREADABLE)


class Callers:
    """Each is evaluated on a machine of its own, so that no rule takes its host code for this file's.

    `machine` is the file's, and is told of what is left out. `known` are the files that it has run already.
    """

    def __init__(self, machine: Machine, kernel: Site, known: Collection[SourceFile]) -> None:
        self.machine, self.document, self.kernel, self.known = machine, machine.document, kernel, known
        self._roots: dict[Path, None] = {}  # that make the imports work which a search path does not lead to

    def specialisations(self) -> Iterator[list[Specialisation]]:
        """Those of this file's kernels, for each caller."""
        steps = 0
        for count, source in enumerate(list(self._find())):
            if count >= limits.CALLERS or steps > limits.STEPS_PER_FILE:
                self._cut_off(count, f"{source.path.name} and any later callers were not read")
                return
            machine = self._evaluate(source)
            steps += machine.steps
            self.machine.declared_cases += machine.declared_cases
            self.machine.cutoffs.update({each: None for each in machine.cutoffs if each.kind in _LOSES_CASES})
            made = Dsl.of(machine).specialisations.values()
            yield [each for each in made if each.prim_func.function.source is self.document.source]

    def _cut_off(self, limit: int, reason: str) -> None:
        self.machine.cut_off(Dropped.CALLER, limit, self.kernel, reason)

    def _evaluate(self, source: SourceFile) -> Machine:
        """A test or a model may import many kernels, so one evaluation of it serves all of their files."""
        document, evaluated = self.document, self.document.workspace.evaluated_callers
        key = (source, document.settings, *self._roots)
        machine = evaluated.get(key)
        if not isinstance(machine, Machine) or document.source not in machine.sources:
            machine = Shortcuts(new_machine(Document(document.source, document.settings, document.workspace))).machine
            Importer.of(machine).last_folders += self._roots
            entries.run_generically(machine, entries.run_script(machine, source))
            Dsl.of(machine).add_uncompiled()
            evaluated[key] = machine
            if len(evaluated) > _EVALUATIONS_KEPT:
                del evaluated[next(iter(evaluated))]
        document.depend_on(machine.document)
        return machine

    def _find(self) -> Iterator[SourceFile]:
        """Those that import the file and name something of it, then those that so use one of them, and so on."""
        own = self.document.source
        if self.document.importers(own.path) == Importers((), is_whole=True):
            return
        seen = {own}
        pending = [(own, _defined(own), 0)]
        for module, names, depth in pending:
            for source in self._importers(module, names, seen):
                if depth == limits.CALLER_DEPTH:
                    self._cut_off(depth, f"{Path(*source.path.parts[-2:])} is more than {depth} imports away")
                    return
                seen.add(source)
                is_package = source.path.name == "__init__.py"
                pending.append(
                    (
                        source,
                        _defined(source) | (names if is_package or "import *" in source.text else set()),
                        depth + 1,
                    )
                )
                if source not in self.known and (not is_package or "def " in source.text):
                    yield source
                if len(seen) > 2 * limits.CALLERS:
                    self._cut_off(limits.CALLERS, f"the files that import it after {source.path.name} were not read")
                    return

    def _importers(self, module: SourceFile, names: set[str], seen: set[SourceFile]) -> Iterator[SourceFile]:
        paths, is_whole = self.document.importers(module.path)
        if not is_whole:
            self._cut_off(0, "the project is too large to search all of it for callers")
        is_unique = module_name(module.path) not in map(module_name, paths)
        for path in paths:
            source = self.document.neighbour(path)
            if source is None or source in seen:
                continue
            if path.name != "__init__.py" and not any(re.search(rf"{name}\b", source.text) for name in names):
                continue
            if not self._imports(source, source.text, module.path, is_unique):
                continue
            if not self.document.python_neighbour(path):
                self._cut_off(0, why_unreadable(self.document, path))
            elif self._imports(source, _importing_code(source), module.path, is_unique):
                yield source

    def _imports(self, source: SourceFile, text: str, module: Path, is_unique: bool) -> bool:
        """Whether an import in `text` leads to the module, or leads nowhere else and can mean only that."""
        own_name = module_name(module)
        for level, name in imported_names(text):
            parts = name.split(".")
            if own_name not in parts:
                continue
            del parts[len(parts) - parts[::-1].index(own_name) :]
            name = ".".join(parts)
            found = find_module(self.document, search_path(self.document, source.path, name, level), name)
            if found or level:
                if found == module:
                    return True
                continue
            stem = module.with_name(own_name) if module.name != "__init__.py" else module.parent
            if list(stem.parts[-len(parts) :]) == parts and parts[0] not in LIBRARIES:
                if is_unique or len(parts) > 1:
                    self._roots[stem.parents[len(parts) - 1]] = None
                return True  # or else through `sys.path`, as evaluating it will show
        return False


def _defined(source: SourceFile) -> set[str]:
    return {"".join(groups) for groups in re.findall(_DEFINED, source.text)}


def _importing_code(source: SourceFile) -> str:
    """Its import statements, without those that only stand in strings. A module can be loaded by name anywhere."""
    imports = "\n".join(ast.unparse(each) for each in all_statements(source.tree.body) if isinstance(each, IMPORTS))
    return source.text if "importlib" in imports or "importorskip" in source.text else imports
