"""Collects a kernel's statements while its body is traced."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import takewhile
from math import inf
from typing import Any

from tl_lint.base.source import Positioned, Site
from tl_lint.ir import scalars, symbolic
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Branch, Context, Op, Statement
from tl_lint.ir.scalars import Calculation, Reason, Scalar, Variable, is_element, may_be_float, regions_in, type_of
from tl_lint.ir.symbolic import COMPARISONS, INDEX_OPERATORS, Expr, Index, Kind, Var
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function, Instance
from tl_lint.python.operators import index_of
from tl_lint.python.scope import Scope
from tl_lint.python.values import Arguments, Keywords, Unknown
from tl_lint.readers.tilelang import arithmetic
from tl_lint.readers.tilelang.traced import Note, TracedKernel
from tl_lint.targets.dtypes import is_float
from tl_lint.targets.operations import LOAD, STORE, UNKNOWN, OpSpec

_INDEX_DEPTH = 30


class Builder:
    """A dialect supplies what its calls and its statements do, and overrides what its parser does otherwise."""

    def __init__(
        self,
        machine: Machine,
        kernel: TracedKernel,
        intrinsics: Mapping[str, Callable[[Builder, Call], object]],
        statements: Mapping[type[ast.AST], Callable[[Builder, Any, Scope], None]],
    ) -> None:
        self.machine, self.kernel, self.intrinsics, self.statements = machine, kernel, intrinsics, statements
        self.body = kernel.body
        self.context = Context()
        self.macro_call: Site | None = None  # the innermost
        self.is_live = True  # False in an arm of `T.If` that cannot run
        self.conditions: list[Branch | bool] = []  # of the open `T.If` frames
        self.blocks: list[tuple[Scope, ast.stmt]] = []
        self._outer: list[tuple[list[Statement], Context, bool]] = []
        self._index_reads: list[Region] = []
        self._read_values: dict[Hashable, Expr] = {}  # until the next statement, which may change memory
        self._pure_values: dict[Hashable, Expr] = {}

    def open(self, body: list[Statement], context: Context, is_live: bool = True) -> None:
        self._outer.append((self.body, self.context, self.is_live))
        self.body, self.context, self.is_live = body, context, self.is_live and is_live

    def close(self) -> None:
        self.body, self.context, self.is_live = self._outer.pop()

    @property
    def depth(self) -> int:
        return len(self._outer)

    def close_to(self, depth: int) -> None:
        while len(self._outer) > depth:
            self.close()

    def site(self, site: Site) -> Site:
        """A place in the kernel's own file: code from another file is reported where it is called."""
        home = self.kernel.site.source
        if site.source is home:
            return site
        callers = (each.call_site for each in self.machine.activation.stack())
        return next((call for call in callers if call and call.source is home), site)

    def add(self, statement: Statement) -> None:
        if self.is_live:
            self.body.append(statement)

    def emit(self, op: Op) -> None:
        if self._index_reads:
            op.reads += self._index_reads
            self._index_reads, self._read_values = [], {}
        if self.is_live and op.order < 0:
            kernel = self.kernel
            op.context, op.order = self.context, len(kernel.ops)
            kernel.ops.append(op)
            kernel.ops_by_kind[op.kind].append(op)
            self.body.append(op)

    def store(self, target: Region, value: object, site: Site, spec: OpSpec = STORE) -> None:
        op = Op(spec, {"dst": target, "value": self.scalar(value)}, self.site(site))
        op.reads, op.writes = list(regions_in(op.arguments["value"])), [target]
        if not isinstance(op.arguments["value"], (int, float)):
            calls = takewhile(lambda call: _lies_in(call.site, site), reversed(self.kernel.calls))
            op.conditionals = [self.scalar(call.args[0]) for call in calls if call.name == "if_then_else" and call.args]
        self.emit(op)

    def finish_reads(self, site: Site) -> None:
        """Elements that were read for a condition or a bound become a statement of their own."""
        if self._index_reads:
            self.emit(Op(LOAD, {}, self.site(site)))

    # Where the parsers differ

    def place_in(self, index: int, size: Index) -> Index:
        return index

    def held(self, value: object, site: Site) -> object:
        """What a name keeps of a tile that it is bound to."""
        return value

    def either(self, values: Sequence[object], site: Site) -> object:
        """One of several values, of which Python picks by an argument that is not known."""
        return self.machine.join_all(values)

    def sets_item(self, target: ast.expr, value: object, scope: Scope) -> bool:
        """Whether it has dealt with an assignment to an item of a Python list or dict."""
        return False

    def pass_arguments(self, macro: Function, names: dict[str, object]) -> None:
        """A macro's parameters have been given these values."""

    def leave_block(self, inner: Scope, outer: Scope) -> None:
        """The names that a block has bound end with it."""

    def finish(self) -> None:
        """The whole body has been read."""

    # Values

    def scalar(self, value: object) -> Scalar:
        return (
            value.arguments["value"]
            if isinstance(value, Op) and value.spec.kind is UNKNOWN.kind
            else arithmetic.scalar(self.machine, value)
        )

    def calculate(self, op: str, operands: Sequence[object]) -> object:
        return arithmetic.calculate(self.machine, op, operands)

    def index_of(self, value: object, depth: int = _INDEX_DEPTH) -> Index:
        """The value as an index. The elements that it reads are recorded, and a variable stands for each."""
        if isinstance(value, (int, Expr)):
            return value
        node = self.scalar(value)
        if isinstance(node, (int, Expr)):
            return node
        if isinstance(node, Variable):
            return Expr.of(node.var)
        if isinstance(node, scalars.Unknown) and node.reason is Reason.OUTSIDE:
            index = index_of(getattr(node, "outside", None))
            return symbolic.variable(node.name, Kind.ARGUMENT) if index is None else index
        if isinstance(node, Calculation) and depth and _is_on_integers(node):
            operands = [self.index_of(each, depth - 1) for each in node.operands]
            if node.op == "cast":
                return arithmetic.narrowed(operands[0], type_of(node.operands[0]), node.dtype or "")
            return symbolic.operation(node.op, *operands)
        return self._standing_for(node)

    def _standing_for(self, node: Scalar) -> Expr:
        """The same variable for the same expression, as long as its value cannot have changed."""
        regions, key, dtype = list(regions_in(node)), _structure(node), type_of(node)
        known = self._read_values if regions else self._pure_values
        if key not in known:
            self._index_reads += regions
            interval = (0, 1) if dtype == "bool" else (-inf, inf)
            name = node.buffer.name if isinstance(node, Region) else "?"
            known[key] = Expr.of(
                Var(name, Kind.ARGUMENT if isinstance(node, float) else Kind.DATA, interval, node, dtype)
            )
        return known[key]

    # What cannot be read

    def gap(
        self, site: Site, reason: Reason, name: str, operands: Sequence[Scalar] = (), call: Call | None = None
    ) -> Op:
        """An operation that may do anything to its operands. The kernel is no longer complete."""
        unknown = scalars.Unknown(self.site(site), reason, name, operands)
        self.kernel.gaps.append(unknown)
        op = Op(UNKNOWN._replace(name=name), {"value": unknown}, unknown.site, call)
        op.reads, op.writes = list(regions_in(unknown)), list(regions_in(unknown))
        return op

    def described_gap(self, site: Site, reason: Reason, words: str, operands: Sequence[Scalar] = ()) -> Op:
        """For a construct that has no name to quote."""
        op = self.gap(site, reason, words, operands)
        op.arguments["value"].is_described = True
        return op

    def unknown_operation(self, call: Call) -> Op:
        """Text may be code, which names a buffer as it is, or as `NAME_handle`."""
        given = _flattened([*call.args, *call.keywords.values()])
        words = {
            word.removesuffix("_handle") for each in given if isinstance(each, str) for word in re.findall(r"\w+", each)
        }
        given += [each for each in (*self.kernel.tensors, *self.kernel.allocations) if each.name in words]
        operands = [
            self.scalar(each) for each in given if not (isinstance(each, str | None) or arithmetic.dtype_of(each))
        ]
        return self.gap(call.site, Reason.CALL, call.name, operands, call)

    def unknown_call(self, name: str, args: Arguments, keywords: Keywords) -> object:
        """A function from outside the DSL and the project. Given a buffer, it may do anything to it."""
        given = _flattened([*args, *keywords.values()])
        if any(isinstance(each, (Buffer, *scalars.TREES)) for each in given):
            return self.unknown_operation(Call(name or "?", args, keywords, self.machine.site, None))
        return Unknown()

    def note(self, kind: str, site: Site, value: object = None) -> None:
        self.kernel.notes.append(Note(kind, site, self.context, value))

    def note_test(self, node: Positioned, value: object, scope: Scope) -> None:
        """`node` needs the truth of `value`, which Python cannot know if the kernel computes it."""
        if isinstance(value, (Expr, *scalars.TREES)) and self.is_live:
            self.note("test" if scope.on_device else "python test", Site(self.machine.activation.source, node), value)

    def note_undefined(self, site: Site) -> None:
        self.note("undefined", site)

    def note_discarded(self, value: object) -> None:
        """An operation is an expression: only the parser turns it into a statement, and it skips plain functions."""
        if isinstance(value, Op) and value.order < 0:
            self.kernel.discarded.append(value)


def _lies_in(inner: Site, outer: Site) -> bool:
    return inner.source is outer.source and outer.line <= inner.line <= (outer.node.end_lineno or 0)


def _is_on_integers(value: Calculation) -> bool:
    """An unknown dtype counts as an integer in arithmetic, since an index needs one, but not in a test."""
    if value.op == "cast":
        return value.dtype is not None and not is_float(value.dtype) and not may_be_float(value.operands[0])
    if value.op in COMPARISONS:
        return not any(map(may_be_float, value.operands))
    return value.op in INDEX_OPERATORS and not any(is_float(type_of(each) or "") for each in value.operands)


def _structure(value: Scalar) -> Hashable:
    if isinstance(value, Calculation):
        return value.op, value.dtype, *map(_structure, value.operands)
    if isinstance(value, Region) and is_element(value):
        return value.buffer, value.starts
    return value.var if isinstance(value, Variable) else value


def _flattened(value: object, depth: int = 4) -> list[object]:
    """The values in the lists, dicts and records among a call's arguments."""
    value = value.members if isinstance(value, Instance) else value
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    if isinstance(parts, (tuple, list)) and depth:
        return [each for part in parts for each in _flattened(part, depth - 1)]
    return [value]
