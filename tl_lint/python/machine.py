"""The evaluator's state, and the operations that values and library models call back into."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tl_lint.base.source import Positioned, Site
from tl_lint.base.workspace import Document
from tl_lint.python import calls, containers, expressions, joins, library, limits, operators, statements
from tl_lint.python.flow import Flow, LoopAllowance
from tl_lint.python.imports import Importer
from tl_lint.python.objects import Class, Function, Module
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import Activation, ExternalCall, Raised
from tl_lint.python.values import (
    ASCEND_950_PACKAGE,
    SCALARS,
    Arguments,
    External,
    Items,
    Keywords,
    Table,
    Unknown,
    Value,
)
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.torch import Tensors

if TYPE_CHECKING:
    from tl_lint.readers.tilelang.builder import Builder
    from tl_lint.readers.torch.references import References

_NOWHERE = ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)
_MUTATORS = re.compile(r"shuffle$|^heapq\.|insort")  # library functions that change a list
_new_tuple = tuple.__new__  # a third of the time that a NamedTuple's constructor takes
_BUILTINS = frozenset(dir(builtins))


class Machine:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.activation = Activation(document.source)
        self.node: Positioned = _NOWHERE  # the expression being applied
        self.scope = Scope(None, {})  # of the call being made
        self.steps = 0
        self.step_limit = limits.STEPS_PER_ENTRY
        self.doubtful_since = 0  # when the innermost path that may not be taken began
        self.shipped_variants = 0
        self.summarising = 0
        self.expecting_failure = 0  # inside `pytest.raises`, or a `try` whose handler is the pass
        self.references: References | None = None  # set to evaluate each reference function only once
        self.builder: Builder | None = None  # while a kernel is traced
        self._clock = 0
        self.data_loops: set[ast.AST] = set()  # were summarised once for computing data, and so are from the start
        self.loop_names: dict[ast.AST, list[str]] = {}
        self.index_results: dict[tuple[str, int, int], tuple[object, ...]] = {}
        self.modules_by_scope: dict[Scope, Module] = {}

        self.roots: list[Activation] = []
        self.entered: dict[ast.AST, list[Activation]] = {}
        self.external_calls: list[ExternalCall] = []
        self.assertions: list[tuple[Site, object, Activation]] = []
        self.missed_keys: list[tuple[Table, object, Site, object]] = []  # table, key, lookup, default or MISSING
        self.raises: list[tuple[Site, Activation]] = []

        self.importer: Importer = Importer(self)
        self.tensors: Tensors = Tensors(self)
        self.dsl: Dsl = Dsl(self)

    @property
    def site(self) -> Site:
        return _new_tuple(Site, (self.activation.source, self.node))

    @property
    def expects_failure(self) -> bool:
        """Whether this is a test of illegal input, which is what an operator's L2 tests are."""
        return bool(self.expecting_failure or [f for f in self.activation.functions if f and f.name.endswith("_l2")])

    def allow(self, steps: int) -> None:
        self.step_limit = self.steps + steps

    def loop_allowance(self, values: Sequence[object]) -> LoopAllowance:
        return LoopAllowance(self, values)

    # Syntax

    evaluate = expressions.evaluate

    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> Flow | None:
        return statements.execute(self, body, scope)

    def assign(self, target: ast.expr, value: object, scope: Scope) -> None:
        statements.assign(self, target, value, scope)

    # Names

    def bind(self, name: str, value: object, scope: Scope) -> None:
        if type(value) is Unknown and value.name == "?":
            value.name = name
        if scope.outer_names and (owner := scope.outer_names.get(name)):
            owner.names[name] = self.updated(owner.born, owner.names.get(name, MISSING), value)
        else:
            scope.names[name] = value

    def undefined(self, name: str, scope: Scope) -> object:
        star_imports = scope.module.star_imports
        if "T" in star_imports and self.dsl.exports(name):
            return self.external(f"T.{name}")
        if name in _BUILTINS:
            return library.resolve(name)
        if self.builder and scope.on_device and not star_imports:
            self.builder.note_undefined(self.site)
        return self.external(f"{star_imports[-1]}.{name}") if star_imports else Unknown(name)

    def note_definition(self, definition: Function | Class, scope: Scope) -> None:
        if module := self.modules_by_scope.get(scope):
            module.definitions.append(definition)

    def external(self, path: str) -> object:
        if path.startswith(ASCEND_950_PACKAGE):
            self.dsl.imports_ascend_950 = True
        return library.resolve(path)

    # Values

    def items(self, values: Iterable[object]) -> Items:
        return Items(values, self.now())

    def merged(self, *tables: Table) -> Table:
        result = Table((), self.now(), any(table.vague for table in tables))
        for table in tables:
            result.update(table)
            result.key_sites |= table.key_sites
        return result

    def attribute(self, owner: object, name: str) -> object:
        return owner.attribute(self, name) if isinstance(owner, Value) else containers.attribute(owner, name)

    def item(self, container: object, key: object) -> object:
        return containers.item(self, container, key)

    def binary(self, op: str, left: object, right: object) -> object:
        return operators.binary(self, op, left, right)

    def elements(self, value: object) -> Sequence[object] | None:
        return containers.elements(self, value)

    def any_element(self, iterable: object) -> object:
        """What one trip over it may give, whichever trip that is."""
        if isinstance(iterable, (tuple, list)) and iterable:
            sample = self.join_all(iterable[: limits.CHOICES])
            is_whole = len(iterable) <= limits.CHOICES and not getattr(iterable, "vague", False)
            return sample if is_whole else self.widened("?", sample)
        return Unknown()

    # Calls

    def call(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        return callee.call(self, args, keywords) if isinstance(callee, Value) else Unknown()

    def call_function(self, function: Function, args: Arguments, keywords: Keywords) -> object:
        return calls.call_function(self, function, args, keywords)

    def call_external(self, path: str, args: Arguments, keywords: Keywords) -> object:
        handler, is_recorded = library.route(path)
        if is_recorded and self.builder is None:
            self.external_calls.append(ExternalCall(path, args, keywords, self.site, self.activation))
        return handler(self, args, keywords)

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        if isinstance(callee, Function) or (isinstance(callee, External) and _MUTATORS.search(callee.path)):
            for value in (*args, *keywords.values()):
                if isinstance(value, (Items, Table)):
                    value.vague = True
        if self.builder:
            return self.builder.unknown_call(callee.path if isinstance(callee, External) else "", args, keywords)
        return self.tensors.call_unknown(callee, args, keywords)

    def call_any(self, callees: Sequence[object], args: Arguments, keywords: Keywords) -> object:
        node = self.node
        results = []
        for callee in callees:
            self.node = node
            results.append(self.perhaps(self.call, callee, args, keywords))
        return self.join_all([result for result in results if result is not MISSING])

    # Paths that may not be taken

    def now(self) -> int:
        self._clock += 1
        return self._clock

    def is_doubtful(self, born: int) -> bool:
        """Whether a change made now, to an object created at `born`, might not happen."""
        return born < self.doubtful_since

    def perhaps(self, action: Callable[..., Any], *args: object) -> Any:
        """Runs `action` as a path that may not be taken. Gives MISSING if it certainly raises."""
        outer, self.doubtful_since = self.doubtful_since, self.now()
        try:
            return action(*args)
        except Raised:
            return MISSING
        finally:
            self.doubtful_since = outer

    def updated(self, born: int, old: object, new: object) -> object:
        """What a slot of an object created at `born` holds after an assignment."""
        if not self.is_doubtful(born):
            return new
        if old is MISSING:
            return Unknown() if type(new) in SCALARS else new
        return self.join(old, new)

    def join(self, first: object, second: object) -> object:
        return joins.join(self, first, second)

    def join_all(self, values: Sequence[object]) -> object:
        result = values[0] if values else Unknown()
        for value in values[1:]:
            result = self.join(result, value)
        return result

    def widened(self, name: str, value: object) -> object:
        return joins.widened(self, name, value)
