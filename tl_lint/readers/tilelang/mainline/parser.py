"""Where mainline's parser differs from the fork's. Source: `tilelang/language/eager/{ast,builder}.py`.

It runs the kernel as Python. So an `if` or a `for` that Python can decide leaves no trace, a macro returns values, and
a name outlives its block unless it holds something of the kernel's.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from tl_lint.base.source import Site
from tl_lint.ir import scalars, symbolic
from tl_lint.ir.atomics import mark_atomic_copies
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Branch, Loop, Op
from tl_lint.ir.scalars import Reason
from tl_lint.ir.symbolic import Expr, Index, Kind
from tl_lint.python.containers import few_elements
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.values import Arguments, External, Keywords, Unknown
from tl_lint.readers.tilelang import frames, intrinsics, tracer
from tl_lint.readers.tilelang.buffers import RegionValue
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.mainline import blocks, calls, vectors
from tl_lint.readers.tilelang.mainline.eager import EagerFunc
from tl_lint.readers.tilelang.mainline.values import Mask, Pointer, Register, new_register, pointer_to
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.operations import STORE, OpSpec

AnyRegion = TypeVar("AnyRegion", bound=RegionValue)

_KERNEL_VALUES = (Buffer, Mask, *scalars.TREES)


class _Break(Exception):
    pass


class _Continue(Exception):
    pass


class MainlineBuilder(Builder):
    def __init__(self, machine: Machine, kernel: TracedKernel) -> None:
        super().__init__(machine, kernel, calls.HANDLERS, _STATEMENTS)
        self.python_loops: list[tuple[object, int]] = []  # that are being unrolled: the activation, and the open blocks
        self.stages: dict[tuple[Loop, ...], Index] = {}  # the last `T.Stage` in each nest
        prim_func = kernel.specialisation.prim_func
        if isinstance(prim_func, EagerFunc) and prim_func.pass_configs is not None:
            calls.annotate_passes(self, prim_func.pass_configs)

    def finish(self) -> None:
        calls.settle_passes(self)
        mark_atomic_copies(self.kernel)
        for op in self.kernel.ops:
            for region in op.writes:
                region.buffer.name = region.buffer.name or f"{op.name.rpartition('.')[2]}(...)"

    def store(self, target: Region, value: object, site: Site, spec: OpSpec = STORE) -> None:
        if not isinstance(target, Register):
            super().store(target, value, site, spec)
        elif not self._redirect(value, target):
            vectors.move(self, Call("move", (), {}, site, self.macro_call), value, _as_written(target, site))

    def _redirect(self, value: object, target: Register) -> bool:
        """In `total = vadd(total, x)`, the addition writes `total` itself."""
        op = self.body[-1] if self.body else None
        if not (isinstance(value, Register) and isinstance(op, Op) and op.writes == [value]):
            return False
        if not value.is_result or value.buffer.name or (value.dtype, value.size) != (target.dtype, target.size):
            return False
        if op.arguments.get("mode") == "MODE_MERGING":
            op.reads.append(_as_written(target, value.site))
        value.buffer, value.starts, value.extents, value.form = (
            target.buffer,
            target.starts,
            target.extents,
            target.form,
        )
        value.is_result = False
        return True

    def enter_stage(self, call: Call) -> None:
        """Within a trip the stages run in rising order, which the IR shows only if they are written so."""
        loops, stage = self.context.loops, self.index_of(next(iter([*call.args, *call.keywords.values()]), 0))
        if symbolic.bounds(stage - self.stages.get(loops, stage))[0] < 0:
            self.described_gap(call.site, Reason.OUTSIDE, "a stage out of order")
        self.stages[loops] = stage

    def place_in(self, index: int, size: Index) -> Index:
        return size + index

    def held(self, value: object, site: Site) -> object:
        """A name keeps what a register holds now."""
        if not isinstance(value, Register) or value.is_result or (value.is_variable and not value.buffer.name):
            return value
        copy = new_register(value.dtype, value.lanes, site, is_result=True)
        return vectors.move(self, Call("move", (), {}, site, self.macro_call), value, copy)

    def unknown_call(self, name: str, args: Arguments, keywords: Keywords) -> object:
        if name in ("data", "access_ptr") and len(args) == 1 and isinstance(args[0], Buffer):
            return pointer_to(args[0].whole(self.machine.site), self.machine.site)
        return super().unknown_call(name, args, keywords)

    def sets_item(self, target: ast.expr, value: object, scope: Scope) -> bool:
        owner = target.value if isinstance(target, ast.Subscript) else None
        if not isinstance(owner, ast.Name) or not isinstance(scope.lookup(owner.id), (list, dict)):
            return False
        if not any(guard.involves(Kind.ARGUMENT) for guard in self.context.guards):
            self.machine.assign(target, value, scope)
        else:
            self.machine.perhaps(self.machine.assign, target, value, scope)
        return True

    def pass_arguments(self, macro: Function, names: dict[str, object]) -> None:
        """A scalar or a register is passed by value, unless its parameter is a `T.Ref`."""
        for parameter in macro.parameters:
            value, annotation = names[parameter.arg], parameter.annotation
            if annotation and ast.unparse(annotation).strip("'\"").rpartition(".")[2] in ("Ref", "Var"):
                if isinstance(value, RegionValue):
                    names[parameter.arg] = reference = _as_written(value, value.site)
                    reference.is_variable = True
            elif not isinstance(value, Pointer):
                names[parameter.arg] = tracer.value_now(self, parameter.arg, value, self.machine.site)

    def either(self, values: Sequence[object], site: Site) -> object:
        first = values[0]
        if all(each is first for each in values):
            return first
        if isinstance(first, tuple) and all(isinstance(each, tuple) and len(each) == len(first) for each in values):
            return tuple(self.either(parts, site) for parts in zip(*values, strict=True))
        if all(isinstance(each, RegionValue) and each.is_variable for each in values):
            self.emit(self.described_gap(site, Reason.CALL, "a choice of variables", list(map(self.scalar, values))))
            return first
        if isinstance(first, Register) and all(isinstance(each, Register) for each in values):
            result = new_register(first.dtype, first.lanes, site, is_result=True)
            return vectors.move(self, Call("move", (), {}, site, self.macro_call), tuple(values), result)
        regions = [region for each in values if _is_of_kernel(each) for region in scalars.regions_in(self.scalar(each))]
        if regions:
            self.emit(self.described_gap(site, Reason.CALL, "a choice of buffers", regions))
        return Unknown() if any(map(_is_of_kernel, values)) else super().either(values, site)

    def leave_block(self, inner: Scope, outer: Scope) -> None:
        for name, value in inner.names.items():
            if not _is_of_kernel(value):
                outer.names[name] = value
            else:
                _expire(name, outer)


def _as_written(region: AnyRegion, site: Site) -> AnyRegion:
    return type(region)(region.buffer, region.starts, region.extents, region.form, site)


def _is_of_kernel(value: object) -> bool:
    if isinstance(value, Expr):
        return any(var.kind is not Kind.ARGUMENT for var in value.variables)
    return isinstance(value, _KERNEL_VALUES)


def _expire(name: str, scope: Scope) -> None:
    """To read it now is an error."""
    while (owner := scope.owner(name)) and owner.on_device:
        del owner.names[name]
    if owner:
        scope.names[name] = Unknown(name)


def _if(builder: Builder, node: ast.If, scope: Scope) -> None:
    branch = frames.branch_on(builder, builder.machine.evaluate(node.test, scope), tracer.site_of(builder, node.test))
    arms = {True: node.body, False: node.orelse}
    for arm in filter(arms.get, arms):
        (builder.kernel.arms_skipped if branch is (not arm) else builder.kernel.arms_taken).add((node, arm))
    if isinstance(branch, bool):
        tracer.trace(builder, arms[branch], scope)
    elif branch.is_static:
        _either(builder, node, branch, scope)
    else:
        for arm, body in arms.items():
            tracer.trace_arm(builder, node, branch, arm, body, scope)


def _either(builder: Builder, node: ast.If, branch: Branch, scope: Scope) -> None:
    """Python decides it, by an argument that is not known. What either arm binds is there afterwards."""
    bound, leaving = [], []
    for arm, body in ((True, node.body), (False, node.orelse)):
        inner, depth = Scope(scope, {}, scope.born, True), builder.depth
        frames.open_arm(builder, branch, arm)
        try:
            tracer.trace(builder, body, inner)
            bound.append(inner.names)
        except tracer.Returned:
            leaving.append(arm)
        except (_Break, _Continue):
            tracer.lose(builder, node, Reason.OUTSIDE, ast.unparse(node.test))
        finally:
            builder.close_to(depth)
    if len(leaving) == 2:
        raise tracer.Returned
    for name in dict.fromkeys(name for names in bound for name in names):
        earlier = scope.lookup(name) if (owner := scope.owner(name)) and owner.on_device else MISSING
        values = [value for names in bound if (value := names.get(name, earlier)) is not MISSING]
        scope.names[name] = _joined(builder, node, branch, values)
    if leaving and builder.blocks:
        tracer.lose(builder, node, Reason.OUTSIDE, ast.unparse(node.test))
    elif leaving:  # the rest of the function is the other arm
        frames.open_arm(builder, branch, not leaving[0])


def _joined(builder: Builder, node: ast.If, branch: Branch, values: Sequence[object]) -> object:
    first, last = values[0], values[-1]
    if isinstance(first, (int, Expr)) and isinstance(last, (int, Expr)):
        return symbolic.select(branch.condition, first, last)
    return builder.either(values, tracer.site_of(builder, node))


def _for(builder: Builder, node: ast.For, scope: Scope) -> None:
    machine, written = builder.machine, node.iter
    if isinstance(written, ast.Call) and machine.evaluate(written.func, scope) == External("range"):
        bounds = machine.elements(machine.evaluate(ast.copy_location(ast.Tuple(written.args), written), scope))
        machine.node = written
        iterable: object = intrinsics.apply(builder, "serial", list(bounds or [Unknown()]), {})
    else:
        iterable = machine.evaluate(written, scope)
    if isinstance(iterable, range):
        iterable = intrinsics.apply(builder, "serial", [iterable.start, iterable.stop, iterable.step], {})
    elements = None if isinstance(iterable, frames.Frame) else few_elements(machine, iterable)
    if elements is None:
        tracer.trace_loop(builder, node, iterable, scope)
        return
    assert isinstance(builder, MainlineBuilder)
    builder.python_loops.append((machine.activation, len(builder.blocks)))
    try:
        with suppress(_Break):
            for element in elements:
                machine.assign(node.target, element, scope)
                with suppress(_Continue):
                    tracer.trace(builder, node.body, scope)
    finally:
        builder.python_loops.pop()


def _leave_trip(builder: Builder, node: ast.Break | ast.Continue, scope: Scope) -> None:
    assert isinstance(builder, MainlineBuilder)
    if builder.python_loops[-1:] == [(builder.machine.activation, len(builder.blocks))]:
        raise _Break if isinstance(node, ast.Break) else _Continue
    if isinstance(node, ast.Continue):
        tracer.lose(builder, node, Reason.STATEMENT, "continue")
        return
    builder.machine.node = node
    if isinstance(op := intrinsics.apply(builder, "loop_break", [], {}), Op):
        builder.emit(op)


def _return(builder: Builder, node: ast.Return, scope: Scope) -> None:
    if any(not isinstance(block, ast.With) for _, block in builder.blocks):
        tracer.lose(builder, node, Reason.STATEMENT, "return")
        return
    value = node.value and builder.machine.evaluate(node.value, scope)
    builder.machine.activation.returns.append(value)
    raise tracer.Returned


def _with(builder: Builder, node: ast.With, scope: Scope) -> None:
    """A hint is no block: what it binds stays."""
    first = node.items[0].context_expr
    callee = builder.machine.evaluate(first.func, scope) if isinstance(first, ast.Call) else None
    is_hint = isinstance(callee, External) and blocks.FRAMES.get(callee.path[2:]) is blocks.HintFrame
    if is_hint and len(node.items) == 1:
        assert isinstance(builder, MainlineBuilder)
        frame = builder.machine.evaluate(first, scope)
        if isinstance(frame, blocks.HintFrame) and frame.call_made.name == "Stage":
            builder.enter_stage(frame.call_made)
        tracer.trace(builder, node.body, scope)
    else:
        tracer.STATEMENTS[ast.With](builder, node, scope)


def _as_python(builder: Builder, node: ast.stmt, scope: Scope) -> None:
    builder.machine.execute([node], scope)


_STATEMENTS: dict[type[ast.AST], Callable[[Builder, Any, Scope], None]] = {
    **tracer.STATEMENTS,
    ast.If: _if,
    ast.For: _for,
    ast.With: _with,
    ast.Return: _return,
    ast.Break: _leave_trip,
    ast.Continue: _leave_trip,
    **dict.fromkeys((ast.FunctionDef, ast.Import, ast.ImportFrom), _as_python),
}
