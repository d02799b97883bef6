"""Keeps the statements of one scope that its last ones depend on."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from tl_lint.python.syntax.blocks import DEFINITIONS, IMPORTS
from tl_lint.python.syntax.names import FUNCTIONS, bound_names, changed_names, read_names, same_scope

_ENVIRONMENT = re.compile(r"\benviron(\[.*\] *=[^=]|\.(setdefault|update)\()")


class Line:
    """One statement as it will be written. A `wanted` one stays even if no name leads to it."""

    def __init__(self, text: str, wanted: bool = False, origin: ast.stmt | None = None) -> None:
        self.text, self.wanted, self.origin = text, wanted, origin
        self.is_step = False  # it builds or launches a kernel, or leaves: that cannot happen on import
        self.nodes = ast.parse(text).body
        self.reads, self.binds, self.changes = (
            read_names(self.nodes),
            bound_names(self.nodes),
            changed_names(self.nodes),
        )

    @cached_property
    def replaces(self) -> set[str]:
        """The names that it binds whatever happens."""
        return bound_names(node for node in self.nodes if isinstance(node, (ast.Assign, *DEFINITIONS, *IMPORTS)))

    @cached_property
    def reads_later(self) -> set[str]:
        """The names that its functions read when they are called."""
        return read_names(node for node in same_scope(self.nodes) if isinstance(node, (*FUNCTIONS, ast.ClassDef)))

    @property
    def reads_at_once(self) -> set[str]:
        return {node.id for node in same_scope(self.nodes) if isinstance(node, ast.Name)} & self.reads

    @property
    def sets_environment(self) -> bool:
        return (
            not self.is_definition
            and bool(self.changes)
            and not self.binds
            and bool(_ENVIRONMENT.search(self.text))
            and not self.is_step
        )

    @property
    def is_definition(self) -> bool:
        return all(isinstance(node, (*DEFINITIONS, *IMPORTS)) for node in self.nodes)


def sliced(lines: Sequence[Line], live: Iterable[str] = ()) -> list[Line]:
    """`live` names are read afterwards. So are those that a kept function reads, as it may be called at any time."""
    lasting: set[str] = set()
    made = {name for line in lines if not line.is_definition for name in line.binds}  # objects, not modules
    while True:
        needed, kept = set(live), []
        for line in reversed(lines):
            if line.wanted or (line.binds | (line.changes & made)) & (needed | lasting):
                needed = (needed - line.replaces) | line.reads
                kept.append(line)
        found = set().union(*[line.reads_later for line in kept])
        if found <= lasting:
            return kept[::-1]
        lasting |= found
