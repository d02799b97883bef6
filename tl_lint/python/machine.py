"""The evaluator as values and library models see it, and the two ways to extend it: `Library` and `Parser`."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar, cast

from tl_lint.base.source import Positioned, Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.ir.symbolic import Index
from tl_lint.python import limits
from tl_lint.python.data import Arguments, Items, Keywords, Table
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import Activation, Cutoff, Dropped, ExternalCall, Flow, FunctionDefinition, Raised

_NOWHERE = ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)
Model = TypeVar("Model", bound="Library")


class Library:
    """A model of a library. Making one plugs it into the machine, above those that are there already.

    The machine asks the topmost. A model overrides the questions that it can answer, and leaves the rest to `super()`,
    which asks the one below. Python's own is at the bottom, and answers everything.
    """

    watches = False  # whether it gets the `note_` calls, which are too frequent to pass through every model

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._below: Library = machine.libraries if machine.models else self
        machine.libraries = self
        machine.models.update(dict.fromkeys(type(self).__mro__, self))
        if self.watches:
            machine.watchers.append(self)

    @classmethod
    def of(cls: type[Model], machine: Machine) -> Model:
        return cast("Model", machine.models[cls])

    def resolve(self, path: str) -> object:
        """The value of a dotted name from outside the project. It is asked once for each path."""
        return self._below.resolve(path)

    def undefined(self, name: str, scope: Scope) -> object:
        return self._below.undefined(name, scope)

    def attribute(self, owner: object, name: str) -> object:
        """An attribute that its owner does not know of, or MISSING."""
        return self._below.attribute(owner, name)

    def indexed(self, unknown: object, key: object) -> object:
        """What an unknown value must be, given that it is indexed so, or MISSING."""
        return self._below.indexed(unknown, key)

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        return self._below.call(path, args, keywords)

    def call_function(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
        """A call of one of the checked code's own functions."""
        return self._below.call_function(function, args, keywords)

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        """A call, in host code, that the evaluator cannot see into."""
        return self._below.call_unknown(callee, args, keywords)

    def operate(self, name: str, args: Arguments, keywords: Keywords) -> object:
        """An operation on a model's own values, whether it is spelled as a function, a method or an operator."""
        return self._below.operate(name, args, keywords)

    def computes_data(self, work: int, since: int) -> bool:
        """Whether a loop that began at the time `since`, and has done this much `work`, only computes data."""
        return self._below.computes_data(work, since)

    def in_data_code(self) -> bool:
        """Whether the current function's loops over ranges are known to do so before their first trip."""
        return self._below.in_data_code()

    def note_bind(self, target: str | ast.expr, value: object, scope: Scope) -> None:
        """A name, or the target of a loop, is given a value."""

    def note_block(self, body: Sequence[ast.stmt]) -> None:
        """The body of a function, a branch or a loop begins."""

    def note_doubt(self) -> None:
        """A path that may not be taken begins."""

    def note_effect(self, effect: object) -> None:
        """Another model has recorded something."""


class Parser(Protocol):
    """Takes over while device code is read, where Python's syntax has another meaning."""

    def calculate(self, op: str, operands: Sequence[object]) -> object:
        """`and`, `or`, `select`, `min` or `max` of values that Python cannot decide."""

    def index_of(self, value: object) -> Index: ...

    def place_in(self, index: int, size: Index) -> Index:
        """What a negative index means in a dimension of that size."""

    def unknown_call(self, name: str, args: Arguments, keywords: Keywords) -> object: ...

    def note_test(self, node: Positioned, value: object, scope: Scope) -> None:
        """`node` needs the truth of `value`."""

    def note_undefined(self, site: Site) -> None: ...

    def note_discarded(self, value: object) -> None:
        """The value of an expression statement in a plain function."""


class Machine(ABC):
    """The state of an evaluation, and what it has seen so far. `Interpreter` supplies the operations."""

    libraries: Library  # the topmost

    def __init__(self, document: Document) -> None:
        self.document = document
        self.models: dict[type, Library] = {}
        self.watchers: list[Library] = []
        self.parser: Parser | None = None

        self.activation = Activation(document.source)
        self.node: Positioned = _NOWHERE  # the expression being applied
        self.scope = Scope(None, {})  # of the call being made
        self.script = document.source  # the latest that was run as `__main__`
        self.doubtful_since = 0  # when the innermost path that may not be taken began
        self.contexts: list[object] = []  # the managers of the open `with` statements
        self.caught: tuple[str, ...] = ()  # the exceptions that the open `try` statements name
        self.at_yield: dict[ast.AST, Callable[[object], None]] = {}  # what runs when that function next yields
        self.summarising = 0
        self.expecting_failure = 0  # inside `pytest.raises`, or a `try` whose handler is the pass
        self._clock = 0
        self._externals: dict[str, object] = {}

        self.steps = 0
        self.allow(limits.STEPS_PER_ENTRY)
        self.declared_cases = 0  # that the code lists for a build; each adds to the budgets
        self.progress = 0  # models add to it for each new case, so that loops over cases are told from loops over data
        self.work = 0  # and to this for each operation on data
        self.data_loops: set[ast.AST] = set()  # were summarised once for computing data, and so are from the start
        self.loop_names: dict[ast.AST, list[str]] = {}

        self.sources: list[SourceFile] = []  # of the modules that were evaluated
        self.roots: list[Activation] = []
        self.entered: dict[ast.AST, list[Activation]] = {}
        self.external_calls: list[ExternalCall] = []
        self.assertions: list[tuple[Site, object, Activation]] = []
        self.missed_keys: list[tuple[Table, object, Site, object]] = []  # table, key, lookup, default or MISSING
        self.raises: list[tuple[Site, Activation]] = []
        self.cutoffs: dict[Cutoff, None] = {}  # in order, once each

    @property
    def site(self) -> Site:
        return Site(self.activation.source, self.node)

    @property
    def expects_failure(self) -> bool:
        """Whether this is a test of illegal input."""
        return self.expecting_failure > 0 or self.activation.expects_failure

    def allow(self, steps: int) -> None:
        self.step_budget, self.step_limit = steps, self.steps + steps

    def cut_off(self, kind: Dropped, limit: int, site: Site | None = None, reason: str = "") -> None:
        self.cutoffs[Cutoff(kind, site or self.site, limit, reason)] = None

    def raise_if_caught(self, class_name: str) -> None:
        """For input that is absent by default. A script with no handler for that must be given it."""
        if class_name in self.caught:
            raise Raised(class_name)

    # Syntax

    @abstractmethod
    def evaluate(self, node: ast.expr, scope: Scope) -> Any: ...

    @abstractmethod
    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> Flow | None: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: object, scope: Scope) -> None: ...

    @abstractmethod
    def bind(self, name: str, value: object, scope: Scope) -> None: ...

    # Values

    def external(self, path: str) -> object:
        if path not in self._externals:
            self._externals[path] = self.libraries.resolve(path)
        return self._externals[path]

    def set_external(self, path: str, value: object) -> None:
        self._externals[path] = self.updated(0, self.external(path), value)

    def items(self, values: Iterable[object]) -> Items:
        return Items(values, self.now())

    @abstractmethod
    def merged(self, *tables: Table) -> Table: ...

    @abstractmethod
    def attribute(self, owner: object, name: str) -> object: ...

    @abstractmethod
    def item(self, container: object, key: object) -> object: ...

    @abstractmethod
    def binary(self, op: str, left: object, right: object) -> object: ...

    @abstractmethod
    def elements(self, value: object) -> Sequence[object] | None: ...

    # Calls

    @abstractmethod
    def call(self, callee: object, args: Arguments, keywords: Keywords) -> object: ...

    def call_external(self, path: str, args: Arguments, keywords: Keywords) -> object:
        return self.libraries.call(path, args, keywords)

    @abstractmethod
    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object: ...

    def log_call(self, path: str, args: Arguments, keywords: Keywords) -> None:
        if self.parser is None:
            self.external_calls.append(ExternalCall(path, args, keywords, self.site, self.activation))

    # Paths that may not be taken

    def now(self) -> int:
        self._clock += 1
        return self._clock

    def is_doubtful(self, born: int) -> bool:
        """Whether a change made now, to an object created at `born`, might not happen."""
        return born < self.doubtful_since

    def perhaps(self, action: Callable[..., Any], *args: object) -> Any:
        """Runs `action` as a path that may not be taken. Gives MISSING if it certainly raises."""
        for watcher in self.watchers:
            watcher.note_doubt()
        outer, self.doubtful_since = self.doubtful_since, self.now()
        try:
            return action(*args)
        except Raised:
            return MISSING
        finally:
            self.doubtful_since = outer

    @abstractmethod
    def updated(self, born: int, old: object, new: object) -> object:
        """What a slot of an object created at `born` holds after an assignment."""

    @abstractmethod
    def join(self, first: object, second: object) -> object: ...

    @abstractmethod
    def join_all(self, values: Sequence[object]) -> object: ...
