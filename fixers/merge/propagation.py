"""Moves each assertion of a flag back to where the flag is worked out, so that it stands beside its comparison."""

import ast
import copy
from collections.abc import Sequence

from tl_lint.python.syntax.blocks import statements_in
from tl_lint.python.syntax.names import bound_names, changed_names, root_name

from .trees import LOOPS, Block, assigned_name, is_local, last_name, load, negated, placed

# The flags that must be true at a point, and with `!` those that must be false. None where the case fails anyway.
Required = set[str] | None


class Propagation:
    def __init__(self, mutable: set[str]) -> None:
        self._mutable = mutable  # lists and counters, which only mean something where they are tested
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
        bound = bound_names([statement])
        settled = {flag for flag in required if flag.removeprefix("!") in bound}
        if (
            settled
            and assigned_name(statement)
            and isinstance(statement, ast.Assign)
            and not isinstance(statement.value, ast.Call)
        ):
            value = statement.value
            tests = [placed(ast.Assert(negated(value) if flag[0] == "!" else value), statement) for flag in settled]
            checks, before = self.block(tests, required - settled)
            return [*checks, statement], before
        return [statement, *_assertions(settled, statement)], required - settled

    def _require(self, test: ast.expr, required: set[str], origin: ast.stmt) -> tuple[Block, Required]:
        is_negated = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
        subject = negated(test) if is_negated else test
        if isinstance(subject, ast.Constant):
            self._message = getattr(origin, "msg", None)
            return [], required if bool(subject.value) != is_negated else None
        if isinstance(subject, ast.Name) and is_local(subject.id) and subject.id not in self._mutable:
            return [], required | {"!" * is_negated + subject.id}
        if isinstance(subject, ast.IfExp):
            arms = ([ast.Assert(negated(arm) if is_negated else arm)] for arm in (subject.body, subject.orelse))
            return self._branch(placed(ast.If(subject.test, [*next(arms)], [*next(arms)]), origin), required)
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
        orelse, finished = self.block(copy.deepcopy(loop.orelse), required)
        outer, self._after_loop = self._after_loop, required
        body, each_trip = self.block(copy.deepcopy(loop.body), finished)
        self._after_loop = outer
        if finished is None or each_trip is None:
            return [], None
        if overwritten := (finished - each_trip) & required:  # only its last value counts
            statements, before = self._loop(loop, required - overwritten)
            return [*statements, *_assertions(overwritten, loop)], before
        loop.body = [*_assertions(each_trip - finished, loop), *body]
        has_break = any(isinstance(each, ast.Break) for each in statements_in(body))
        loop.orelse = orelse if has_break else []
        return [loop, *([] if has_break else orelse)], finished & each_trip


def _assertions(flags: set[str], origin: ast.stmt) -> Block:
    tests = (negated(placed(load(flag[1:]), origin)) if flag[0] == "!" else load(flag) for flag in sorted(flags))
    return [placed(ast.Assert(test), origin) for test in tests]


def propagated(block: Block) -> Block | None:
    """None if the case cannot pass."""
    updates = (each for each in statements_in(block) if isinstance(each, ast.AugAssign))
    counters = bound_names(each for each in updates if not isinstance(each.op, ast.BitAnd))
    result, required = Propagation(changed_names(block) | counters).block(block, set())
    return None if required is None else result
