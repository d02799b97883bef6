"""Walks device code as the DSL's parser does: every block is a scope, and loops and branches are recorded, not run."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tl_lint.base.source import Site
from tl_lint.ir import scalars
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Context, Loop, Op
from tl_lint.ir.scalars import Calculation, Reason, Scalar, is_element, regions_in, type_of
from tl_lint.ir.symbolic import Expr, Kind, Var, variable
from tl_lint.python.calls import bind_arguments, may_enter
from tl_lint.python.expressions import SPELLING, evaluate
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import Scope
from tl_lint.python.statements import forget, unpacked
from tl_lint.python.trace import Activation, Raised
from tl_lint.python.values import Arguments, Keywords, Unknown, Value
from tl_lint.readers.tilelang import frames
from tl_lint.readers.tilelang.arithmetic import named, recovered
from tl_lint.readers.tilelang.buffers import RegionValue
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.traced import Binding
from tl_lint.targets.operations import LOAD


class Macro(Value):
    def __init__(self, function: Function, hygienic: bool) -> None:
        self.function, self.hygienic = function, hygienic

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return _expand(machine.parser, self, args, keywords) if isinstance(machine.parser, Builder) else Unknown()

    def truth(self) -> bool:
        return True


class Returned(Exception):
    """A `return` ends the macro or the kernel, where the parser has that statement."""


def trace_function(builder: Builder, statements: Sequence[ast.stmt], scope: Scope) -> None:
    depth = builder.depth
    try:
        with suppress(Returned):
            trace(builder, statements, scope)
    finally:
        builder.close_to(depth)


def trace(builder: Builder, statements: Sequence[ast.stmt], scope: Scope) -> None:
    machine = builder.machine
    for statement in statements:
        machine.steps += 1
        if machine.steps > machine.step_limit:
            lose(builder, statement, Reason.LIMIT, "steps")
            return
        try:
            builder.statements.get(type(statement), _unsupported)(builder, statement, scope)
        except Raised:
            lose(builder, statement, Reason.STATEMENT, "an exception")
            forget(statement, scope)


def _expand(builder: Builder, macro: Macro, args: Arguments, keywords: Keywords) -> object:
    machine, function = builder.machine, macro.function
    names = bind_arguments(machine, function, args, keywords)
    if not may_enter(machine, function, names) or isinstance(function.node, ast.Lambda):
        builder.emit(builder.gap(machine.site, Reason.LIMIT, function.name))
        return Unknown()
    builder.pass_arguments(function, names)
    scope = Scope(function.scope if macro.hygienic else machine.scope, names, machine.now(), on_device=True)
    caller, site, blocks, outer_call = machine.activation, machine.site, builder.blocks, builder.macro_call
    machine.activation, builder.blocks = Activation(function.source, function, caller, site), []
    machine.activation.arguments = names.copy()
    builder.macro_call = site
    loops, guards, section, macro_calls = builder.context
    builder.open(builder.body, Context(loops, guards, section, (*macro_calls, site)))
    try:
        trace_function(builder, function.node.body, scope)
        return builder.either(machine.activation.returns, site) if machine.activation.returns else None
    finally:
        builder.close()
        machine.activation, machine.node, builder.blocks, builder.macro_call = caller, site.node, blocks, outer_call


def site_of(builder: Builder, node: ast.stmt | ast.expr) -> Site:
    return Site(builder.machine.activation.source, node)


def lose(builder: Builder, node: ast.stmt | ast.expr, reason: Reason, name: str, *operands: Scalar) -> None:
    builder.emit(builder.gap(site_of(builder, node), reason, name, operands))


def _inner(scope: Scope) -> Scope:
    """An enclosing block that has bound nothing is left out of the chain that each name is looked up in."""
    return Scope(scope if scope.names else scope.parent, {}, scope.born, True)


def _block(builder: Builder, node: ast.stmt, body: Sequence[ast.stmt], inner: Scope, outer: Scope) -> None:
    builder.blocks.append((inner, node))
    try:
        trace(builder, body, inner)
    finally:
        builder.blocks.pop()
    builder.leave_block(inner, outer)


def _expression(builder: Builder, node: ast.Expr, scope: Scope) -> None:
    value = evaluate(builder.machine, node.value, scope)
    if type(value) is Op:
        builder.emit(value)
    elif isinstance(value, (Unknown, Calculation, scalars.Unknown, frames.Frame)):  # a call that is not modelled
        name = (
            value.name if isinstance(value, scalars.Unknown) else ast.unparse(getattr(node.value, "func", node.value))
        )
        lose(builder, node.value, Reason.CALL, name, *regions_in(value))


def _assign(builder: Builder, node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
    if node.value:
        value = evaluate(builder.machine, node.value, scope)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            _assign_to(builder, node, target, value, scope)


def _update(builder: Builder, node: ast.AugAssign, scope: Scope) -> None:
    machine = builder.machine
    current, operand = evaluate(machine, node.target, scope), evaluate(machine, node.value, scope)
    machine.node = node
    _assign_to(builder, node, node.target, machine.binary(SPELLING[type(node.op)], current, operand), scope)


def _assign_to(builder: Builder, node: ast.stmt, target: ast.expr, value: object, scope: Scope) -> None:
    machine = builder.machine
    if type(target) is ast.Name:
        name = target.id
        owner = scope.owner(name)
        current = owner and owner.names[name]
        if not owner or not _is_variable(current) or _is_new_variable(value):
            _bind(builder, node, name, value, scope, None if owner is scope else owner)
            return
    elif isinstance(target, (ast.Tuple, ast.List)):
        for part, part_value in zip(target.elts, unpacked(machine, target.elts, value), strict=True):
            _assign_to(builder, node, part, part_value, scope)
        return
    elif builder.sets_item(target, value, scope):
        return
    else:
        current = evaluate(machine, target, scope)
    if isinstance(current, Region):
        builder.store(current, value, site_of(builder, node))
    else:
        lose(builder, node, Reason.OUTSIDE, ast.unparse(target))


def _is_variable(value: object) -> bool:
    return isinstance(value, RegionValue) and value.is_variable


def _is_new_variable(value: object) -> bool:
    return isinstance(value, RegionValue) and value.is_variable and not value.buffer.name


def _bind(builder: Builder, node: ast.stmt, name: str, value: object, scope: Scope, outer: Scope | None) -> None:
    """`outer` is the scope whose `name` this one hides."""
    site = Site(builder.machine.activation.source, node)
    value = value_now(builder, name, value, site)
    crossed = _blocks_inside(builder, outer) if outer else ()
    builder.kernel.bindings.append(Binding(name, value, site, builder.context, outer and outer.names[name], crossed))
    scope.names[name] = value


def value_now(builder: Builder, name: str, value: object, site: Site) -> object:
    value = recovered(builder.machine, value)
    if isinstance(value, (Calculation, scalars.Unknown)) or (is_element(value) and not _is_new_variable(value)):
        value = _read_now(builder, name, builder.scalar(value), site)
    elif isinstance(value, Region):
        value = builder.held(value, site)
    _name(value, name)
    builder.finish_reads(site)
    return value


def _blocks_inside(builder: Builder, scope: Scope) -> tuple[ast.stmt, ...]:
    """The arm of an `if` that Python decides has a scope, and is no block."""
    outside = next((at + 1 for at, (block, _) in enumerate(builder.blocks) if block is scope), 0)
    if not outside and scope.parent and scope.parent.on_device:
        return _blocks_inside(builder, scope.parent)
    return tuple(statement for _, statement in builder.blocks[outside:])


def _read_now(builder: Builder, name: str, value: Scalar, site: Site) -> object:
    """A name holds what its elements were when it was bound."""
    result = named(Var(name, Kind.DATA, origin=value, dtype=type_of(value)))
    op = Op(LOAD, {"value": value, "result": result}, builder.site(site))
    op.reads = list(regions_in(value))
    builder.emit(op)
    return result


def _name(value: object, name: str, depth: int = 2) -> None:
    """Buffers and counters take the first name that they are bound to."""
    buffer = value.buffer if isinstance(value, Region) else value
    if isinstance(buffer, Buffer) and not buffer.name:
        buffer.name = name
    elif isinstance(value, Expr) and value.var and value.var.kind is Kind.THREAD and value.var.name == "?":
        value.var.name = name
    elif isinstance(value, Unknown) and value.name == "?":
        value.name = name
    elif isinstance(value, (tuple, list)) and depth:
        for at, part in enumerate(value[:64]):
            _name(part, f"{name}_{at}", depth - 1)


def _bind_counters(builder: Builder, target: ast.expr, value: object, scope: Scope) -> None:
    builder.machine.assign(target, value, scope)
    for name, bound in scope.names.items():
        var = bound.var if isinstance(bound, Expr) else None
        if var and (var.name == "?" or var.kind in (Kind.BLOCK, Kind.VECTOR_ID)):
            var.name = name


def _for(builder: Builder, node: ast.For, scope: Scope) -> None:
    trace_loop(builder, node, evaluate(builder.machine, node.iter, scope), scope)


def trace_loop(builder: Builder, node: ast.For, frame: object, scope: Scope) -> None:
    machine, inner = builder.machine, _inner(scope)
    if isinstance(frame, frames.LoopFrame):
        counters = frame.enter(machine)
    else:
        builder.note("iterable", site_of(builder, node.iter), frame)
        lose(builder, node.iter, Reason.STATEMENT, ast.unparse(node.iter))
        counters = Unknown()
        frames.open_loop(builder, _endless("serial", site_of(builder, node.iter)))
    try:
        _bind_counters(builder, node.target, counters, inner)
        _block(builder, node, node.body, inner, scope)
    finally:
        frame.leave(machine) if isinstance(frame, frames.LoopFrame) else builder.close()


def _endless(kind: str, site: Site) -> Loop:
    return Loop(kind, (0,), (variable("?", Kind.DATA, low=0),), site)


def _while(builder: Builder, node: ast.While, scope: Scope) -> None:
    site = site_of(builder, node.test)
    frames.open_loop(builder, loop := _endless("while", site))
    try:
        branch = frames.branch_on(builder, evaluate(builder.machine, node.test, scope), site)
        loop.condition = branch if isinstance(branch, bool) else branch.condition
        trace_arm(builder, node, branch, True, node.body, scope)
    finally:
        builder.close()


def _if(builder: Builder, node: ast.If, scope: Scope) -> None:
    branch = frames.branch_on(builder, evaluate(builder.machine, node.test, scope), site_of(builder, node.test))
    for arm, body in ((True, node.body), (False, node.orelse)):
        if body and branch is (not arm):
            builder.kernel.arms_skipped.add((node, arm))
        elif body:
            builder.kernel.arms_taken.add((node, arm))
            trace_arm(builder, node, branch, arm, body, scope)


def trace_arm(builder: Builder, node: ast.stmt, branch: Any, arm: bool, body: Sequence[ast.stmt], scope: Scope) -> None:
    frames.open_arm(builder, branch, arm)
    try:
        _block(builder, node, body, _inner(scope), scope)
    finally:
        builder.close()


def _with(builder: Builder, node: ast.With, scope: Scope) -> None:
    machine, inner = builder.machine, _inner(scope)
    entered: list[frames.Frame] = []
    try:
        for item in node.items:
            frame = evaluate(machine, item.context_expr, inner)
            bound: object = Unknown()
            if isinstance(frame, frames.Frame):
                bound = frame.enter(machine)
                entered.append(frame)
            else:
                lose(builder, item.context_expr, Reason.CALL, ast.unparse(item.context_expr))
            if item.optional_vars:
                _bind_counters(builder, item.optional_vars, bound, inner)
                if isinstance(frame, frames.KernelFrame) and frame.call_made is builder.kernel.launch:
                    builder.kernel.launch_target = site_of(builder, item.optional_vars)
        _block(builder, node, node.body, inner, scope)
    finally:
        for frame in reversed(entered):
            frame.leave(machine)


def _return(builder: Builder, node: ast.Return, scope: Scope) -> None:
    _unsupported(builder, node, scope)
    if node.value and builder.context.macro_calls:  # as its author meant it
        builder.machine.activation.returns.append(evaluate(builder.machine, node.value, scope))


def _unsupported(builder: Builder, node: ast.stmt, scope: Scope) -> None:
    builder.note("statement", site_of(builder, node))
    lose(builder, node, Reason.STATEMENT, type(node).__name__.lower())
    forget(node, scope)


def _define(builder: Builder, node: ast.stmt, scope: Scope) -> None:
    builder.note("statement", site_of(builder, node))
    builder.machine.execute([node], scope)


STATEMENTS: dict[type[ast.AST], Callable[[Builder, Any, Scope], None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _update,
    ast.For: _for,
    ast.While: _while,
    ast.If: _if,
    ast.With: _with,
    ast.Return: _return,
    ast.FunctionDef: _define,
    ast.Pass: lambda *_: None,
    ast.Assert: lambda *_: None,
}
