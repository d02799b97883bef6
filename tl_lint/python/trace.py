"""What the evaluator saw the host code do."""

import ast
from collections.abc import Collection, Iterator
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.data import Arguments, Keywords
from tl_lint.python.scope import Scope

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Parametrisation:
    """A decorator that gives a test its cases. The `indirect` names go to fixtures."""

    rows: list[Keywords]
    indirect: Collection[object]


class Definition:
    """A `def`, `lambda` or `class` that was evaluated."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.decorators: list[object] = []


class Signature(NamedTuple):
    names: list[str]
    positional: int  # how many of them can be given by position
    rest: str | None  # after `*`
    keywords: str | None  # after `**`


class FunctionDefinition(Definition):
    """`binding` is how a class hands it out: "method", "staticmethod", "classmethod" or "property"."""

    def __init__(self, node: FunctionNode, source: SourceFile, scope: Scope, defaults: dict[str, object]) -> None:
        super().__init__("<lambda>" if isinstance(node, ast.Lambda) else node.name)
        self.node, self.source, self.scope, self.defaults = node, source, scope, defaults
        written = node.args
        self.parameters = [*written.posonlyargs, *written.args, *written.kwonlyargs]  # the named ones
        self.binding = "method"
        self.owner: Definition | None = None  # its class

    @property
    def cases(self) -> list[list[Keywords]]:
        """One list of rows for each `pytest.mark.parametrize`."""
        return [each.rows for each in self.decorators if isinstance(each, Parametrisation)]

    @cached_property
    def signature(self) -> Signature:
        written, names = self.node.args, [each.arg for each in self.parameters]
        rest, keywords = (each.arg if each else None for each in (written.vararg, written.kwarg))
        return Signature(names, len(names) - len(written.kwonlyargs), rest, keywords)

    @property
    def site(self) -> Site:
        return Site(self.source, self.node)

    def __repr__(self) -> str:
        return f"<function {self.name}>"


class Flow(Enum):
    """How a block ended, when it did not run off its end."""

    RETURN = "return"
    BREAK = "break"
    CONTINUE = "continue"
    MAYBE_BREAK = "maybe break"
    MAYBE_CONTINUE = "maybe continue"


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

    def __init__(
        self,
        source: SourceFile,
        function: FunctionDefinition | None = None,
        parent: "Activation | None" = None,
        call_site: Site | None = None,
        generic: bool = False,
    ) -> None:
        self.source, self.function, self.parent, self.call_site = source, function, parent, call_site
        self.functions: tuple[FunctionDefinition | None, ...] = (*parent.functions, function) if parent else (function,)
        self.generic: bool = generic or (parent is not None and parent.generic)
        self.depth: int = parent.depth + 1 if parent else 0
        self.arguments: dict[str, Any] = {}
        self.expects_failure = False  # it was called by a test of illegal input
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

    def stack(self) -> "Iterator[Activation]":
        """This activation and its callers, innermost first."""
        activation: Activation | None = self
        while activation:
            yield activation
            activation = activation.parent

    def descendants(self) -> "Iterator[Activation]":
        """This activation and everything that it called, in order."""
        pending = [self]
        while pending:
            activation = pending.pop()
            yield activation
            pending += reversed(activation.children)


class ExternalCall(NamedTuple):
    """A call of `print`, or of a library function whose model logs it, by its canonical dotted path."""

    path: str
    args: Arguments
    keywords: Keywords
    site: Site
    activation: Activation


class Dropped(Enum):
    """What was left out."""

    CASE = "case"  # of a parametrised test, an autotuner's search space or a build's list of variants
    SPECIALISATION = "specialisation"
    TRIPS = "trips"  # the rest of a loop that builds kernels
    ENTRY = "entry"  # a test, or a function that nothing calls
    IMPORT = "import"
    CALL = "call"
    RANK = "rank"  # a further process or thread that is started on one function
    TRACE = "trace"  # the rest of a kernel's body
    CALLER = "caller"  # other files of the project, which may call a kernel's factory
    UNREADABLE = "unreadable"  # a file of the project that cannot be decoded or parsed


class Cutoff(NamedTuple):
    """A place where a budget, or a file that cannot be read, ended the work."""

    kind: Dropped
    site: Site
    limit: int
    reason: str = ""  # where the kind and the limit do not say it all


class Raised(Exception):
    """The evaluated path certainly raises, or exits."""

    def __init__(self, class_name: str | None = None) -> None:
        self.class_name = class_name
