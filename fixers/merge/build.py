"""Makes one case ready to merge: a row of values, and a block that asserts whatever the test demands of it."""

from __future__ import annotations

import ast
import copy
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.evaluate.objects import Instance
from tl_lint.evaluate.scope import Scope
from tl_lint.sections.script import is_reference_name
from tl_lint.tensors.records import Launch, Operation

from ..common.names import bound_names, changed_names, read_names, same_scope
from .dataflow import Dataflow, free_names, is_setup, needed_by, sliced, without_copies
from .flatten import Flattener
from .literals import literal
from .propagation import propagated
from .rehearsal import Rehearsal
from .suite import Suite
from .trees import (
    Block,
    assigned_name,
    assignment,
    binding_counts,
    blocks_of,
    is_local,
    last_name,
    load,
    replace,
    rewritten,
    spelling,
    statements_in,
)
from .verdicts import Verdicts

_COMPARISONS = ("allclose", "isclose", "equal")
_TRANSFERS = ("cpu", "detach", "float", "double", "numpy")


class Setting(NamedTuple):
    """What is known where a case stands. `context` are the statements that ran before it, and `cells` its row."""

    context: Block
    cells: dict[str, object]
    level: str | None
    scope: Scope
    title: str = ""  # the test function that it belongs to


class Case(NamedTuple):
    """`columns` are the values that `block` starts from. `cells` has those that it does not read too."""

    level: str | None
    title: str
    line: int
    cells: dict[str, object]
    columns: dict[str, object]
    block: Block
    operations: list[Operation]
    launches: list[Launch]
    raises: bool

    @property
    def identity(self) -> tuple[object, ...]:
        return self.level, self.title, self.line, repr([*self.cells.values()])


def build_case(flattener: Flattener, setting: Setting, statements: Sequence[ast.stmt]) -> Case | None:
    """None for a case that the test skips."""
    suite, origin = flattener.suite, next(each for each in statements if flattener.launches(each))
    block = _judged(flattener, setting, statements, by_markers=False) or _judged(
        flattener, setting, statements, by_markers=True
    )
    if block is None:
        reason = "nothing here fails when the operator's result is wrong, so there is no check to merge"
        raise suite.refusal(origin, reason)
    context = copy.deepcopy(
        [each for each in setting.context if not any(isinstance(node, ast.Return) for node in same_scope([each]))]
    )
    block = _without_options(
        [*needed_by(block, context, [each for each in context if is_setup(each, suite)]), *block], setting.scope, suite
    )

    tensors = suite.machine.tensors
    operations, launches = len(tensors.operations), len(tensors.launches)
    folding = _Folding(suite, setting.cells, block, flattener.parameters)
    folding.run(block)
    flow = Dataflow(suite, block)
    if not any(map(flow.is_judgement, folding.reached)):
        return None
    if any(isinstance(each, ast.Assert) for each in folding.raised):
        return None
    cells = setting.cells | folding.columns
    block = without_copies([each for each in block if each not in folding.folded])
    block = _trimmed(suite, block)
    unbound = sorted(
        name for name in free_names(block) if is_local(name) and (name in cells or name not in bound_names(block))
    )
    for name in unbound:
        if name not in cells or literal(cells[name], suite.module) is None:
            reason = (
                f"the value of `{spelling(name)}` cannot be worked out without running the test; give it as a literal"
            )
            raise suite.refusal(origin, reason)
    columns = {name: value for name, value in cells.items() if name in unbound}
    made = tensors.operations[operations:], tensors.launches[launches:]
    return Case(setting.level, setting.title, origin.lineno, cells, columns, block, *made, bool(folding.raised))


def _judged(flattener: Flattener, setting: Setting, statements: Sequence[ast.stmt], by_markers: bool) -> Block | None:
    """The case with assertions for its verdicts, or None if it has none."""
    suite = flattener.suite
    flattener.inlined = set()
    block = flattener.flattened(copy.deepcopy([*statements]), suite.scope(setting.scope.names))
    verdicts = Verdicts(suite, block)
    verdicts.block = flattener.structured(
        block, (ast.Return, ast.Continue, ast.Break), lambda each: verdicts.outcome(getattr(each, "value", None), each)
    )
    outer = bound_names(setting.context) | flattener.parameters
    results = Dataflow(suite, [*setting.context, *verdicts.block]).results
    block = propagated(verdicts.asserted(outer, results, by_markers)) or []
    block = without_copies(block, spared=flattener.parameters)
    flow = Dataflow(suite, [*setting.context, *block])
    block = rewritten(block, lambda each: _with_named_operands(each, flow))
    flow = Dataflow(suite, [*setting.context, *block])
    return block if any(map(flow.is_judgement, statements_in(block))) else None


def _with_named_operands(statement: ast.stmt, flow: Dataflow) -> Block:
    """Gives a variable to each tensor that is compared, and to each call of a reference."""
    suite = flow.suite
    if blocks_of(statement) or isinstance(statement, ast.FunctionDef):
        return [statement]
    calls = [node for node in same_scope([statement]) if isinstance(node, ast.Call)]
    operands: list[ast.expr] = []
    for call in calls:
        is_checker = bool(suite.symbols(suite.source, [call.func])) and isinstance(call.func, ast.Name)
        compares = is_checker or last_name(call.func) in _COMPARISONS or "assert" in last_name(call.func)
        if is_reference_name(last_name(call.func)) and is_checker and not suite.can_raise(call):
            is_compared_here = isinstance(statement, ast.Assert) or flow.reads_values(statement)
            operands += [call] if is_compared_here and not flow.reads_values(call) else []
        elif (
            compares
            and not _launches(call.func, flow)
            and any(flow.reads_values(each) or _launches(each, flow) for each in call.args[:2])
        ):
            operands += [each for each in call.args[:2] if not _is_named(each) and not isinstance(each, ast.Starred)]
    named: Block = []
    for operand in operands:
        if any(node is operand for node in ast.walk(statement)):
            is_result = flow.reads_values(operand) or _launches(operand, flow)
            name = suite.local("y" if is_result and not named else "ref")
            named.append(assignment(name, operand, statement))
            replace(statement, lambda node, operand=operand, name=name: load(name) if node is operand else None)  # type: ignore[misc]
    return [*named, statement]


def _launches(node: ast.expr, flow: Dataflow) -> bool:
    return bool(read_names([node]) & flow.kernels) or flow.suite.reaches_kernel(node)


def _is_named(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr in _TRANSFERS and _is_named(node.func.value)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return _is_named(node.value)
    return not isinstance(node, (ast.Call, ast.Subscript, ast.BinOp, ast.Attribute)) or last_name(
        getattr(node, "func", node)
    ).startswith("is")


def _without_options(block: Block, scope: Scope, suite: Suite) -> Block:
    """Writes out the defaults of command-line options, since an example takes none."""

    def swap(node: ast.AST) -> ast.AST | None:
        if not (isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)):
            return None
        owner = scope.lookup(node.value.id)
        is_options = isinstance(owner, Instance) and owner.of.name == "Namespace" and isinstance(node.ctx, ast.Load)
        return literal(owner.members.get(node.attr, owner), suite.module) if is_options else None

    holder = ast.Module(block, [])
    replace(holder, swap)
    return holder.body


class _Folding(Rehearsal):
    """Takes the parameters and constants whose values are known out of a block, as columns."""

    def __init__(self, suite: Suite, cells: dict[str, object], block: Block, parameters: set[str]) -> None:
        super().__init__(suite, cells)
        self.columns: dict[str, object] = {}
        self.folded: set[ast.stmt] = set()
        counts, changed = binding_counts(block), changed_names(block)
        launches = Dataflow(suite, block).launches
        first = next((at for at, each in enumerate(block) if set(launches) & set(statements_in([each]))), 0)
        self._candidates = set()
        for at, statement in enumerate(block):
            names = bound_names([statement])
            if isinstance(statement, ast.Assign) and not names & changed:
                is_constant = at < first and all(counts[name] == 1 for name in names) and _is_plain(statement.value)
                if is_constant or (at <= first and assigned_name(statement) in parameters):
                    self._candidates.add(statement)

    def step(self, statement: ast.stmt) -> None:
        super().step(statement)
        if statement in self._candidates:
            values = {
                node.id: self.scope.names[node.id]
                for node in same_scope([statement])
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            }
            if (
                values
                and all(literal(value, self.suite.module) for value in values.values())
                and not values.keys() & self.columns.keys()
            ):
                self.columns |= values
                self.folded.add(statement)


def _is_plain(value: ast.expr) -> bool:
    """Whether it only spells constants out, or picks cells from a row."""
    computes = (ast.Call, ast.IfExp, ast.Compare, ast.BoolOp, ast.JoinedStr, ast.Lambda)
    if isinstance(value, ast.Tuple):
        return all(map(_is_plain, value.elts))
    if isinstance(value, ast.Subscript):
        return isinstance(value.value, ast.Name) and (
            not is_local(value.value.id) or isinstance(getattr(value.slice, "value", None), str)
        )
    has_variables = any(isinstance(node, ast.Name) and is_local(node.id) for node in ast.walk(value))
    return not any(isinstance(node, computes) for node in ast.walk(value)) and (
        isinstance(value, ast.Name) or not has_variables
    )


def _trimmed(suite: Suite, block: Block) -> Block:
    """Without what follows the last assertion, such as a benchmark, and without what nothing needs."""
    flow = Dataflow(suite, block)

    def checks(statement: ast.stmt) -> bool:
        return isinstance(statement, ast.Assert) or flow.is_judgement(statement)

    last = max(at for at, each in enumerate(block) if any(map(checks, statements_in([each]))))
    block = rewritten(block[: last + 1], lambda each: [] if _is_bookkeeping(each, suite) else [each])
    essential = {*flow.launches, *filter(checks, statements_in(block))}
    while True:  # a variable from around the case that is only added to: a count of cases, a list of timings
        block = sliced(block, essential)
        needed = {
            name
            for each in statements_in(block)
            if not blocks_of(each)
            for name in read_names([each]) - _gathered(each)
        }
        needed |= {
            name
            for each in statements_in(block)
            if blocks_of(each)
            for name in read_names([getattr(each, "test", None) or getattr(each, "iter", each)])
        }
        idle = [
            each
            for each in statements_in(block)
            if (names := _gathered(each)) and not names & needed and each not in essential
        ]
        if not idle:
            return block
        block = rewritten(block, lambda each, idle=idle: [] if each in idle else [each])  # type: ignore[misc]


def _gathered(statement: ast.stmt) -> set[str]:
    call = getattr(statement, "value", None)
    if (
        isinstance(statement, ast.AugAssign)
        and isinstance(statement.target, ast.Name)
        and isinstance(call, ast.Constant)
    ):
        return {statement.target.id}
    adds = (
        isinstance(statement, ast.Expr)
        and isinstance(call, ast.Call)
        and last_name(call.func) in ("append", "add_argument")
    )
    return changed_names([statement]) if adds else set()


def _is_bookkeeping(statement: ast.stmt, suite: Suite) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    if isinstance(call, ast.Call):
        return last_name(call.func) in ("disable_cache", "clear_cache", "print") or suite.library_path(
            call.func
        ).startswith("sys.path")
    return isinstance(statement, ast.Expr)
