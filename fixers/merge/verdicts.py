"""Turns every verdict of a case into an assertion, or refuses the case."""

import ast
import copy
from collections.abc import Collection, Sequence

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import bound_names, read_names, root_name
from tl_lint.python.trace import FunctionNode

from ..common.results import Refusal
from ..common.verdicts import EXITS, Host, Verdict, always_runs, is_report, unclear, verdicts_in
from .flatten import Flattener
from .suite import is_kernel
from .trees import Block, calls_in, is_local, last_name, negated, placed, position, rewritten, unguarded

_STOPS = ("pytest.fail", "pytest.skip", "pytest.xfail")
_CHECKERS_INLINED = 12


def failure(origin: ast.AST, message: ast.expr | None = None) -> ast.Assert:
    return placed(ast.Assert(ast.Constant(False), message), origin)


class _Project(Host):
    """A context is a file. The calls in `elsewhere` belong to other cases."""

    def __init__(self, flattener: Flattener, elsewhere: Collection[ast.Call] = ()) -> None:
        self.flattener, self.suite, self.elsewhere = flattener, flattener.suite, elsewhere

    def launches(self, call: ast.Call, context: SourceFile) -> bool:
        is_named = not any(isinstance(each, (ast.Call, ast.BinOp, ast.Compare)) for each in ast.walk(call.func))
        is_local_function = getattr(call.func, "id", "") in self.flattener.functions and not self._is_factory(call)
        if not is_named or call in self.elsewhere or (is_local_function and context is self.suite.source):
            return False
        return self.leads_to_launch(call, context) and not self.callee(call, context)

    def _is_factory(self, call: ast.Call) -> bool:
        symbols = self.suite.symbols(self.suite.source, [call.func])
        return any(is_kernel(self.suite.carrier.closure(each)[0]) for each in symbols)

    def leads_to_launch(self, call: ast.Call, context: SourceFile) -> bool:
        if call in self.elsewhere:
            return False
        if context is self.suite.source:
            return self.flattener.launches(ast.Call(call.func, [], []))
        symbols = self.suite.symbols(context, [call.func])
        return any(any(map(is_kernel, self.suite.carrier.closure(each))) for each in symbols)

    def callee(self, call: ast.Call, context: SourceFile) -> tuple[FunctionNode, SourceFile] | None:
        carrier, name = self.suite.carrier, last_name(call.func)
        if any(calls_in(call.func)) and not isinstance(getattr(call.func, "value", None), ast.Call):
            return None
        pieces = [carrier.closure(each)[0] for each in self.suite.symbols(context, [call.func])[:1]]
        for piece in pieces:
            is_operator = piece.source is not self.suite.source and self.leads_to_launch(call, context)
            if is_kernel(piece) or (is_operator and any(map(is_kernel, carrier.namespace(piece.source).pieces))):
                return None
            function = piece.node.value if isinstance(piece.node, ast.Assign) else piece.node
            is_called = isinstance(call.func, ast.Name) or name in piece.binds
            if is_called and isinstance(function, (ast.FunctionDef, ast.Lambda)):
                return function, piece.source
        is_method = isinstance(call.func, ast.Attribute) and not self.suite.library_path(call.func)
        return self.suite.methods.get(name) if is_method else None

    def library_path(self, node: ast.expr, context: SourceFile) -> str:
        return self.suite.library_path(node)


def with_assertions(flattener: Flattener, before: Block, block: Block, lasting: set[str], scope: Scope) -> Block:
    """`block` has its runners inlined. `before` ran earlier, and the `lasting` variables outlive the case."""
    suite = flattener.suite
    block = flattener.structured(
        rewritten(block, lambda each: [each, placed(ast.Return(None), each)] if _exit(each, flattener) else [each]),
        (ast.Return, ast.Continue, ast.Break),
        _departure,
    )
    for _ in range(_CHECKERS_INLINED):
        own = set(statements_in(block))
        lasting = lasting | {name for name in bound_names(block) if not is_local(name)}
        found = verdicts_in([*before, *block], _Project(flattener), suite.source, lasting)
        verdicts = [each for each in found if each.place.outermost in own]
        hidden = next((each for each in verdicts if each.place.calls and not each.raises), None)
        if hidden is None:
            break
        block = _with_checker_inlined(flattener, block, hidden, scope)
    for verdict in verdicts:
        call = verdict.place.calls[0][1] if verdict.place.calls else verdict.node
        if verdict.holds is None or (verdict.place.calls and not verdict.raises):
            raise unclear(Site(verdict.place.context, verdict.node))
        if isinstance(call, ast.Call) and (verdict.is_call or verdict.place.calls):
            suite.judging.add(position(call))
    flattener.judged.update(position(each.node) for verdict in verdicts for each in verdict.decisions)
    return _Asserter(flattener, block, verdicts, lasting).block


def _departure(jump: ast.stmt) -> Block:
    """To give up the remaining cases says something about this one, as a returned value does."""
    if isinstance(jump, ast.Break):
        return [placed(ast.Return(ast.Constant(None)), jump)]
    return [jump] if isinstance(jump, ast.Return) else []


def _with_checker_inlined(flattener: Flattener, block: Block, verdict: Verdict, scope: Scope) -> Block:
    statement, call = verdict.place.calls[0]
    function = flattener.functions.get(getattr(call.func, "id", ""))
    if verdict.holds is None:
        raise unclear(Site(verdict.place.context, verdict.node))
    if not function or not flattener.can_inline(function) or not always_runs(call, statement):
        raise unclear(
            Site(verdict.place.context, verdict.node), "it fails nothing, and this function cannot be inlined"
        )
    inlined = flattener.inlined_call(function, call, statement, scope)
    return rewritten(block, lambda each: [*inlined, each] if each is statement else [each])


def _exit(statement: ast.stmt, flattener: Flattener) -> ast.Call | None:
    call = bare_call(statement) or getattr(statement, "exc", None)
    return call if isinstance(call, ast.Call) and flattener.suite.library_path(call.func) in EXITS else None


class _Asserter:
    """Writes the assertions, and takes out the reports and tallies that they replace."""

    def __init__(self, flattener: Flattener, block: Block, verdicts: Sequence[Verdict], lasting: set[str]) -> None:
        self.flattener, self.suite, self.verdicts, self.lasting = flattener, flattener.suite, verdicts, lasting
        self.judged = {each.place.outermost for each in verdicts}
        self.consumed: set[str] = set()
        for statement in statements_in(block):
            if not self._is_idle(statement):
                self.consumed |= read_names(heads_of(statement)) - {_updated_name(statement)}
        holders = [each for each in statements_in(block) if self.judged & set(statements_in([each]))]
        self.guards = [each for each in holders if isinstance(each, ast.Try) or "suppress" in _head(each)]
        self.block = rewritten(block, self._statement)

    def _statement(self, statement: ast.stmt) -> Block:
        if statement in self.guards:
            return unguarded(statement) if isinstance(statement, ast.Try) else blocks_of(statement)[0]
        if call := _exit(statement, self.flattener):
            return [placed(ast.Assert(negated(status)), statement) for status in call.args[:1]]
        call = bare_call(statement)
        if isinstance(statement, ast.Raise) or (call and self.suite.library_path(call.func) in _STOPS):
            raised = statement.exc if isinstance(statement, ast.Raise) else call
            return [failure(statement, next(iter(getattr(raised, "args", ())), None))]
        own = [each for each in self.verdicts if each.place.statement is statement and not each.is_call]
        checks = [] if isinstance(statement, ast.Assert) else [line for each in own for line in self._check(each)]
        raises = any(position(each) in self.suite.judging for each in calls_in(*heads_of(statement)))
        if raises and not checks and isinstance(statement, ast.Return) and statement.value:
            return [placed(ast.Expr(statement.value), statement)]
        if isinstance(statement, ast.Return) and not own and getattr(statement.value, "value", None) is False:
            is_decided = any(statement in statements_in([each]) for each in self.judged)
            return [] if is_decided else [failure(statement)]
        if raises and not checks and call and is_report(call):
            return [
                placed(ast.Expr(each), statement) for each in calls_in(call) if position(each) in self.suite.judging
            ]
        is_dropped = (checks or not raises) and (self._is_idle(statement) or self._is_tally(statement))
        return checks if is_dropped or (checks and isinstance(statement, ast.Expr)) else [*checks, statement]

    def _check(self, verdict: Verdict) -> Block:
        statement, node = verdict.place.statement, verdict.node
        if isinstance(statement, ast.If) and node is statement.test:
            if not verdict.raises:
                (statement.orelse if verdict.holds else statement.body)[:] = [failure(statement)]
            return []
        if not always_runs(node, statement) or isinstance(statement, ast.For):
            raise unclear(Site(self.suite.source, node), "it cannot be taken out of the expression around it")
        test = copy.deepcopy(node)
        if verdict.key is not None:
            test = ast.Subscript(test, ast.Constant(verdict.key), ast.Load())
        return [placed(ast.Assert(test if verdict.holds else negated(test)), statement)]

    def _is_idle(self, statement: ast.stmt) -> bool:
        call = bare_call(statement)
        if call:
            return is_report(call) or self.suite.library_path(call.func).startswith(("traceback.", "sys.std"))
        return isinstance(statement, ast.Return) or (
            isinstance(getattr(statement, "value", None), ast.Name) and isinstance(statement, ast.Expr)
        )

    def _is_tally(self, statement: ast.stmt) -> bool:
        """Whether it only updates a variable from outside the case, which the case never reads."""
        name = _updated_name(statement)
        if name is None or name in self.consumed:
            return False
        is_outer = name in self.lasting or not is_local(name) or name.startswith(("results#", "collected#"))
        is_setting = bool(self.suite.library_path(ast.Name(name, ast.Load())))
        return is_outer and not is_setting and not self._is_shared(name)

    def _is_shared(self, name: str) -> bool:
        """Whether a function that the case may call reads it."""
        return not is_local(name) and any(
            name in piece.reads
            for piece in self.suite.namespace.pieces
            if isinstance(piece.node, ast.FunctionDef) and not self.suite.reaches_kernel(piece.node)
        )


def _head(statement: ast.stmt) -> str:
    return "".join(map(ast.unparse, statement.items)) if isinstance(statement, ast.With) else ""


def _updated_name(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.AugAssign):
        return root_name(statement.target)
    if isinstance(statement, ast.Assign) and not isinstance(statement.targets[0], (ast.Tuple, ast.List)):
        return root_name(statement.targets[0])
    call = bare_call(statement)
    return root_name(call.func) if call and last_name(call.func) in ("append", "add") and len(call.args) == 1 else None


def stray_verdict(flattener: Flattener, block: Sequence[ast.stmt], cases: Collection[ast.stmt]) -> Refusal | None:
    """Refuses a decision on the results of `cases` that none of them makes, such as `assert max(errors) < 0.1`."""
    suite = flattener.suite
    elsewhere = set(calls_in(*(each for each in block if each not in cases)))
    launching = {call for call in elsewhere if flattener.launches(ast.Call(call.func, [], []))}
    inner = {each for statement in cases for each in statements_in([statement])} - {*cases}
    for verdict in verdicts_in(block, _Project(flattener, launching), suite.source):
        for decision in verdict.decisions:
            place = decision.place
            is_in_runner = any(flattener.launches(ast.Call(call.func, [], [])) for _, call in place.calls[:1])
            is_outside = not is_in_runner and verdict.place.outermost not in inner
            if is_outside and position(decision.node) not in flattener.judged:
                return unclear(Site(place.context, decision.node), "it is about several cases together")
    return None
