"""What the evaluator saw the host code do."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tl_lint.base.source import Site, SourceFile

if TYPE_CHECKING:
    from tl_lint.python.objects import Function
    from tl_lint.python.values import Arguments, Keywords


class Decision(NamedTuple):
    """An `if` that was reached. `taken` is None when it could go either way, and both arms were evaluated."""

    source: SourceFile
    node: ast.If
    taken: bool | None

    @property
    def site(self) -> Site:
        return Site(self.source, self.node)


class Activation:
    """One evaluation of a function, or of a module's top level (`function` is None).

    It is `generic` when it stands for any call: it is, or lies under, an entry with unknown arguments.
    """

    __slots__ = (
        "arguments",
        "call_site",
        "children",
        "decisions",
        "depth",
        "function",
        "functions",
        "generic",
        "parent",
        "result",
        "returns",
        "source",
        "yields",
    )

    def __init__(
        self,
        source: SourceFile,
        function: Function | None = None,
        parent: Activation | None = None,
        call_site: Site | None = None,
        generic: bool = False,
    ) -> None:
        self.source, self.function, self.parent, self.call_site = source, function, parent, call_site
        self.functions: tuple[Function | None, ...] = (*parent.functions, function) if parent else (function,)
        self.generic: bool = generic or (parent is not None and parent.generic)
        self.depth: int = parent.depth + 1 if parent else 0
        self.arguments: dict[str, Any] = {}
        self.result: object = None
        self.returns: list[object] = []  # one for each `return` that may be the one taken
        self.yields: list[object] | None = None
        self.decisions: list[Decision] = []
        self.children: list[Activation] = []
        if parent:
            parent.children.append(self)

    @property
    def name(self) -> str:
        return self.function.name if self.function else "<module>"

    def __repr__(self) -> str:
        return f"<activation of {self.name}>"

    def stack(self) -> Iterator[Activation]:
        """This activation and its callers, innermost first."""
        activation: Activation | None = self
        while activation:
            yield activation
            activation = activation.parent

    def descendants(self) -> Iterator[Activation]:
        """This activation and everything that it called, in order."""
        pending = [self]
        while pending:
            activation = pending.pop()
            yield activation
            pending += reversed(activation.children)


class ExternalCall(NamedTuple):
    """A call of `print`, or of a library function other than PyTorch's, by its canonical dotted path."""

    path: str
    args: Arguments
    keywords: Keywords
    site: Site
    activation: Activation


class Raised(Exception):
    """The evaluated path certainly raises, or exits."""

    def __init__(self, class_name: str | None = None) -> None:
        self.class_name = class_name


FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
