"""The project's files while they are being rewritten for one simulator script."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from tl_lint.base.source import SourceFile
from tl_lint.python.literals import LIBRARIES, Speller
from tl_lint.python.objects import Module
from tl_lint.python.syntax.names import bound_names, fresh_name, same_scope
from tl_lint.python.values import External

from .editing import Rewriter

RUNTIME_MODULE = "tl_lint_sim_runtime"

_USUAL_NAMES = {module: name for name, module in LIBRARIES.items()}
_LONGEST_LITERAL = 4_000  # characters


def runtime_path(beside: Path) -> Path:
    """The scaffold is handled as a file at the root, which every other file can import. It is never written there."""
    return Path(beside.anchor, f"{RUNTIME_MODULE}.py")


class Sources:
    """New code reaches a library or the scaffold under a name that is free in its file. Bundling merges the imports."""

    def __init__(self, modules: Iterable[Module]) -> None:
        self._modules = list(modules)
        self.rewriters: dict[SourceFile, Rewriter] = {}
        self._aliases: dict[SourceFile, dict[str, str]] = {}

    def __getitem__(self, source: SourceFile) -> Rewriter:
        if source not in self.rewriters:
            self.rewriters[source] = Rewriter(source)
        return self.rewriters[source]

    def literal(self, source: SourceFile, value: object) -> str | None:
        """Not by a variable, whose statement may be cut, nor by a name from a module that could not be read."""

        def rename(name: str) -> str:
            return self.runtime_name(source, name) if name in LIBRARIES else name

        variables = bound_names(node for node in same_scope(source.tree.body) if isinstance(node, ast.Name))
        modules = [module for module in self._modules if module.source is source]
        foreign = {name for each in modules for name, value in each.scope.names.items() if isinstance(value, External)}
        text = Speller(*modules, rename=rename, unset=variables | foreign).text(value)
        return text if text and len(text) <= _LONGEST_LITERAL else None

    def module_name(self, source: SourceFile, module: str) -> str:
        """The scaffold imports every module that new code uses."""
        return self.runtime_name(source, _USUAL_NAMES.get(module, module))

    def runtime_name(self, source: SourceFile, name: str) -> str:
        aliases = self._aliases.setdefault(source, {})
        if name not in aliases:
            aliases[name] = fresh_name(name, {*re.findall(r"\w+", source.text), *aliases.values()})
        return aliases[name]

    def added_imports(self, source: SourceFile) -> str:
        runtime = "." * len(source.path.parents) + RUNTIME_MODULE
        return "".join(
            f"from {runtime} import {name} as {alias}\n" for name, alias in self._aliases.get(source, {}).items()
        )
