"""Collects a kernel's statements while its body is traced."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from tl_lint.base.source import Positioned, Site
from tl_lint.ir.buffers import Buffer, Calculation, Form, Region, regions_in
from tl_lint.ir.kernel import Branch, Call, Context, Kernel, Note, Op, Statement
from tl_lint.ir.symbolic import Expr, Index, Kind, variable
from tl_lint.python.operators import index_of, index_operation
from tl_lint.python.values import Arguments, Keywords, Unknown
from tl_lint.readers.tilelang import intrinsics, tracer
from tl_lint.readers.tilelang.arithmetic import INDEX_OPERATORS, calculate
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.operations import LOAD, OpKind

if TYPE_CHECKING:
    import ast

    from tl_lint.python.machine import Machine
    from tl_lint.python.scope import Scope
    from tl_lint.readers.tilelang.dsl import Macro


class Builder:
    def __init__(self, machine: Machine, kernel: Kernel) -> None:
        self.machine, self.kernel = machine, kernel
        self._home = kernel.site.source
        self.body = kernel.body
        self.context = Context()
        self.macro_call: Site | None = None  # the innermost
        self.is_live = True  # False in an arm of `T.If` that cannot run
        self.conditions: list[Branch | bool] = []  # of the open `T.If` frames
        self.blocks: list[tuple[Scope, ast.stmt]] = []
        self._outer: list[tuple[list[Statement], Context, bool]] = []
        self._index_reads: list[Region] = []
        self._read_values: dict[Hashable, Index] = {}

    def open(self, body: list[Statement], context: Context, is_live: bool = True) -> None:
        self._outer.append((self.body, self.context, self.is_live))
        self.body, self.context, self.is_live = body, context, self.is_live and is_live

    def close(self) -> None:
        self.body, self.context, self.is_live = self._outer.pop()

    def site(self, site: Site) -> Site:
        """A place in the kernel's own file: code from another file is reported where it is called."""
        home = self._home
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

    def finish_reads(self, site: Site) -> None:
        """Elements that were read for a condition or a bound become a statement of their own."""
        if self._index_reads:
            self.emit(Op(LOAD, {}, self.site(site)))

    def index_of(self, value: object, depth: int = 30) -> Index:
        """The value as an index. An element that it reads is recorded, and stands as a variable."""
        if type(value) is int or type(value) is Expr:
            return value
        index = index_of(value)
        if index is not None:
            return index
        if isinstance(value, Region) and value.form is Form.ELEMENT:
            key = (value.buffer, value.starts)
            if key not in self._read_values:
                self._index_reads.append(value)
                self._read_values[key] = variable(value.buffer.name, Kind.DATA, origin=value)
            return self._read_values[key]
        if isinstance(value, Calculation) and depth and len(list(regions_in(value, 64))) < 16:
            if value.op == "cast" and isinstance(dtype := value.operands[1], str) and is_integer(dtype):
                return self.index_of(value.operands[0], depth - 1)
            if value.op in INDEX_OPERATORS and not any(isinstance(each, float) for each in value.operands):
                self.machine.steps += 1
                if self.machine.steps < self.machine.step_limit:
                    return index_operation(value.op, *[self.index_of(each, depth - 1) for each in value.operands])
        self._index_reads += regions_in(value)
        return variable("?", Kind.DATA if isinstance(value, (Calculation, Region)) else Kind.ARGUMENT)

    def calculate(self, op: str, operands: Sequence[object]) -> object:
        return calculate(op, operands)

    def call(self, name: str, args: Arguments, keywords: Keywords) -> object:
        call = Call(name, args, keywords, self.machine.site, self.macro_call)
        self.kernel.calls.append(call)
        return intrinsics.HANDLERS.get(name, intrinsics.other)(self, call)

    def expand(self, macro: Macro, args: Arguments, keywords: Keywords) -> object:
        return tracer.expand(self, macro, args, keywords)

    def unknown_call(self, name: str, args: Arguments, keywords: Keywords) -> object:
        """A function from outside the DSL and the project. Given a buffer, it may do anything to it."""
        if any(isinstance(value, (Buffer, Region)) for value in (*args, *keywords.values())) and "layout" not in name:
            return intrinsics.unknown_operation(self, Call(name or "?", args, keywords, self.machine.site, None))
        return Unknown()

    def note(self, kind: str, site: Site, value: object = None) -> None:
        self.kernel.notes.append(Note(kind, site, self.context, value))

    def note_test(self, node: Positioned, value: object, scope: Scope) -> None:
        """`node` needs the truth of `value`, which Python cannot know if the kernel computes it."""
        if isinstance(value, (Expr, Calculation, Region)) and self.is_live:
            self.note("test" if scope.on_device else "python test", Site(self.machine.activation.source, node), value)

    def note_undefined(self, site: Site) -> None:
        self.note("undefined", site)

    def note_discarded(self, value: object) -> None:
        """An operation is an expression: only the parser turns it into a statement, and it skips plain functions."""
        if isinstance(value, Op) and value.order < 0:
            self.note("discarded", value.site, value)
            self.kernel.complete &= value.kind is not OpKind.UNKNOWN
