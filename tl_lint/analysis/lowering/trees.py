"""Making one kernel out of another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Branch, Context, Kernel, Loop, Op, Section, Statement, walk
from tl_lint.ir.placement import place_operations
from tl_lint.targets.fork import OPERATIONS

Change = Callable[[Statement], "list[Statement] | None"]


class Rejected(Exception):
    """The compiler stops here."""

    def __init__(self, site: Site, reason: str) -> None:
        super().__init__(reason)
        self.site, self.reason = site, reason


class NotFollowed(Rejected):
    """The compiler goes on, in a way that is not modelled."""


def ops_in(body: list[Statement]) -> list[Op]:
    return [each for each in walk(body) if isinstance(each, Op)]


def rewritten(body: list[Statement], change: Change) -> list[Statement]:
    """`change` gives what replaces a statement, or None to keep it and look inside."""
    result: list[Statement] = []
    for statement in body:
        replacement = change(statement)
        result += [inside(statement, change)] if replacement is None else replacement
    return result


def inside(statement: Statement, change: Change) -> Statement:
    """A copy, with what it holds rewritten."""
    statement = copy(statement)
    if isinstance(statement, Branch):
        statement.then, statement.otherwise = rewritten(statement.then, change), rewritten(statement.otherwise, change)
    elif not isinstance(statement, Op):
        statement.body = rewritten(statement.body, change)
    return statement


def with_body(kernel: Kernel, body: list[Statement]) -> Kernel:
    result = copy(kernel)
    result.body = rewritten(body, lambda _: None)
    result.ops, result.loops, result.ops_by_kind = [], [], defaultdict(list)
    result.forget_analyses()
    _index(result, result.body, Context())
    place_operations(result)
    return result


def _index(kernel: Kernel, body: list[Statement], context: Context) -> None:
    for statement in body:
        if isinstance(statement, Op):
            statement.context, statement.order = context, len(kernel.ops)
            kernel.ops.append(statement)
            kernel.ops_by_kind[statement.kind].append(statement)
        elif isinstance(statement, Branch):
            _index(kernel, statement.then + statement.otherwise, context)
        elif isinstance(statement, Section):
            _index(kernel, statement.body, context._replace(section=statement))
        else:
            statement.context = context
            kernel.loops.append(statement)
            _index(kernel, statement.body, context._replace(loops=(*context.loops, statement)))


def with_arguments(op: Op, **arguments: Any) -> Op:
    """`reads` and `writes` follow the regions that are replaced."""
    replaced = {id(op.arguments.get(name)): value for name, value in arguments.items() if isinstance(value, Region)}
    result = Op(op.spec, op.arguments | arguments, op.site, op.call)
    result.reads, result.writes = ([replaced.get(id(each), each) for each in side] for side in (op.reads, op.writes))
    result.context, result.core, result.pipe = op.context, op.core, op.pipe
    return result


def new_op(name: str, site: Site, **arguments: Any) -> Op:
    spec = OPERATIONS[name]
    op = Op(spec, {**spec.signature.defaults, **arguments}, site)
    if op.source and op.target:
        op.reads, op.writes = [op.source], [op.target]
    return op


def new_loop(kind: str, like: Loop, axes: Iterable[int], body: list[Statement]) -> Loop:
    """Over some of another loop's variables."""
    starts, extents, variables = zip(
        *[(like.starts[axis], like.extents[axis], like.variables[axis]) for axis in axes], strict=True
    )
    loop = Loop(kind, starts, extents, like.site)
    loop.variables, loop.body = variables, body
    return loop
