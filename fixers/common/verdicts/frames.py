"""The variables of the code that is being read, and what the reader must ask of whoever knows the project."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tl_lint.python.trace import FunctionNode

from .facts import Fact, Verdict


class Host:
    """A `context` stands for a frame, in whatever way suits the host."""

    def launches(self, call: ast.Call, context: Any) -> bool:
        """Whether the call gives the output that is followed."""
        raise NotImplementedError

    def callee(self, call: ast.Call, context: Any) -> tuple[FunctionNode, Any] | None:
        """The project's function that the call runs, and the context of its body."""
        raise NotImplementedError

    def leads_to_launch(self, call: ast.Call, context: Any) -> bool:
        raise NotImplementedError

    def library_path(self, node: ast.expr, context: Any) -> str:
        raise NotImplementedError

    def written_by(self, call: ast.Call, context: Any) -> Iterable[str] | None:
        """The variables whose tensors the call fills with the output. None leaves that to a guess."""
        return None

    def starts_another_case(self, call: ast.Call, context: Any) -> bool:
        """Whether it does, supposing that the output has been compared by now."""
        return False

    def taken(self, branch: ast.If, context: Any) -> bool | None:
        return None

    def enforces(self, call: ast.Call, context: Any) -> bool:
        """Whether the conversion already fails if this call raises, or if it gives False, alone or first."""
        return False


@dataclass(eq=False)
class Frame:
    """`lasting` are the variables that outlive the case: whatever is put there has been observed."""

    context: Any
    parent: Frame | None = None  # where it was defined
    calls: tuple[tuple[ast.stmt, ast.Call], ...] = ()
    own: set[str] = field(default_factory=set)
    borrowed: set[str] = field(default_factory=set)  # their objects belong to someone else
    names: dict[str, Fact] = field(default_factory=dict)
    functions: dict[str, FunctionNode] = field(default_factory=dict)
    lasting: set[str] = field(default_factory=set)
    before_loop: set[str] = field(default_factory=set)
    launches_before_loop: int = 0
    changed: set[str] = field(default_factory=set)
    returns: list[tuple[Fact, tuple[tuple[Verdict, bool], ...]]] = field(default_factory=list)
    departures: list[tuple[Verdict, bool]] = field(default_factory=list)  # the arms that did not return
    has_launched: bool = False

    def owner(self, name: str) -> Frame:
        return self if name in self.own or name in self.names or self.parent is None else self.parent.owner(name)

    def lookup(self, name: str) -> Fact:
        return self.owner(name).names.setdefault(name, Fact())

    def function(self, name: str) -> tuple[FunctionNode, Frame] | None:
        owner = self.owner(name)
        return (owner.functions[name], owner) if name in owner.functions else None
