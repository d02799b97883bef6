"""Moves each assertion of a flag back to where the flag is worked out, so that it stands beside its comparison."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ..common.names import bound_names, root_name
from .trees import LOOPS, Block, assigned_name, is_local, last_name, load, negated, placed, statements_in

Required = set[str] | None  # the flags that must be true here; None where the case fails anyway


class Propagation:
    def __init__(self) -> None:
        self._message: ast.expr | None = None
        self._after_loop: Required = set()

    def block(self, block: Sequence[ast.stmt], required: Required) -> tuple[Block, Required]:
        result: Block = []
        required = None if required is None else set(required)
        for statement in reversed(block):
            if isinstance(statement, ast.Break):
                result, required = [statement], None if self._after_loop is None else set(self._after_loop)
            elif required is not None:
                statements, required = self._statement(statement, required)
                result = [*statements, *result]
        return ([], None) if required is None else (result, required)

    def _statement(self, statement: ast.stmt, required: set[str]) -> tuple[Block, Required]:
        if isinstance(statement, ast.Assert):
            return self._require(statement.test, required, statement)
        if isinstance(statement, ast.If):
            return self._branch(statement, required)
        if isinstance(statement, ast.With):
            statement.body, before = self.block(statement.body, required)
            return [statement], before
        if isinstance(statement, LOOPS):
            return self._loop(statement, required)
        if (
            isinstance(statement, ast.AugAssign)
            and isinstance(statement.op, ast.BitAnd)
            and root_name(statement.target) in required
        ):
            checks, before = self._require(statement.value, required, statement)
            return checks, before
        settled = required & bound_names([statement])
        if (
            isinstance(statement, ast.Assign)
            and assigned_name(statement) in settled
            and not isinstance(statement.value, ast.Call)
        ):
            checks, before = self._require(statement.value, required - settled, statement)
            return [*checks, statement], before
        return [statement, *_assertions(settled, statement)], required - settled

    def _require(self, test: ast.expr, required: set[str], origin: ast.stmt) -> tuple[Block, Required]:
        if isinstance(test, ast.Constant):
            self._message = getattr(origin, "msg", None)
            return [], required if test.value else None
        if isinstance(test, ast.Name) and is_local(test.id):
            return [], required | {test.id}
        if isinstance(test, ast.Call) and last_name(test.func) == "bool" and len(test.args) == 1:
            return self._require(test.args[0], required, origin)
        if (
            isinstance(test, ast.BoolOp)
            and isinstance(test.op, ast.And)
            and any(isinstance(each, ast.Name) for each in test.values)
        ):
            return self.block([placed(ast.Assert(each), origin) for each in test.values], required)
        return [placed(ast.Assert(test, getattr(origin, "msg", None)), origin)], required

    def _branch(self, statement: ast.If, required: set[str]) -> tuple[Block, Required]:
        self._message = None
        body, if_true = self.block(statement.body, required)
        message, self._message = self._message, None
        orelse, if_false = self.block(statement.orelse, required)
        if if_true is None or if_false is None:
            test, arm, before = (
                (statement.test, body, if_true) if if_false is None else (negated(statement.test), orelse, if_false)
            )
            if before is None:
                return [], None
            origin = placed(ast.Assert(test, self._message if if_false is None else message), statement)
            checks, before = self._require(test, before, origin)
            return [*checks, *arm], before
        statement.body = [*_assertions(if_true - if_false, statement), *body]
        statement.orelse = [*_assertions(if_false - if_true, statement), *orelse]
        return [statement], if_true & if_false

    def _loop(self, loop: ast.For | ast.While, required: set[str]) -> tuple[Block, Required]:
        orelse, finished = self.block(loop.orelse, required)
        outer, self._after_loop = self._after_loop, required
        body, each_trip = self.block(loop.body, finished)
        self._after_loop = outer
        if finished is None or each_trip is None:
            return [], None
        loop.body = [*_assertions(each_trip - finished, loop), *body]
        has_break = any(isinstance(each, ast.Break) for each in statements_in(body))
        loop.orelse = orelse if has_break else []
        return [loop, *([] if has_break else orelse)], finished & each_trip


def _assertions(names: set[str], origin: ast.stmt) -> Block:
    return [placed(ast.Assert(load(name)), origin) for name in sorted(names)]


def propagated(block: Block) -> Block | None:
    """None if the case cannot pass."""
    result, required = Propagation().block(block, set())
    return None if required is None else result
