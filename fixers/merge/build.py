"""Makes one case ready to merge: a row of values, and a block that asserts whatever the test demands of it."""

import ast
import copy
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.python.objects import Function, Instance
from tl_lint.python.records import is_parsed_options
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.blocks import statements_in
from tl_lint.python.syntax.names import bound_names, changed_names, read_names, same_scope
from tl_lint.python.syntax.slicing import Code, free_names, needed
from tl_lint.readers.torch.records import Launch, Operation
from tl_lint.readers.torch.state import Tensors

from ..common.results import Refusal
from .dataflow import Dataflow, is_setup, without_copies
from .flatten import Flattener
from .propagation import propagated
from .rehearsal import Rehearsal
from .suite import Suite
from .tidying import trimmed, with_named_operands
from .trees import Block, assigned_name, binding_counts, is_local, replace, rewritten, spelling
from .verdicts import with_assertions


class NoCheck(Refusal):
    """The block launches, but judges nothing. The block around it may."""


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
        return self.level, self.title, self.line, _contents([*self.cells.values()])


def _contents(value: object, depth: int = 6) -> object:
    """What tells two rows apart. The `repr` of an instance or a lambda does not."""
    if isinstance(value, Instance):
        value = value.of.name, value.members
    if isinstance(value, (tuple, list, dict)) and depth:
        return tuple(_contents(each, depth - 1) for each in (value.items() if isinstance(value, dict) else value))
    return (value.node.lineno, value.node.col_offset) if isinstance(value, Function) else repr(value)


def build_case(flattener: Flattener, setting: Setting, statements: Sequence[ast.stmt]) -> Case | None:
    """None for a case that the test skips."""
    suite, origin = flattener.suite, next(each for each in statements if flattener.launches(each))
    block = _judged(flattener, setting, statements)
    if block is None:
        reason = "nothing here fails when the operator's result is wrong, so there is no check to merge"
        raise NoCheck(reason, suite.source.path, origin.lineno)
    block = _without_options([*_preparing(block, setting.context, suite), *block], setting.scope, suite)

    tensors = Tensors.of(suite.machine)
    operations, launches = len(tensors.operations), len(tensors.launches)
    folding = _Folding(suite, setting.cells, block, flattener.parameters)
    folding.run(block)
    flow = Dataflow(suite, block)
    if not any(map(flow.is_judgement, folding.reached)):
        return None
    if any(isinstance(each, ast.Assert) and not read_names([each]) & flow.results for each in folding.raised):
        return None
    cells = setting.cells | folding.columns
    block = without_copies([each for each in block if each not in folding.folded])
    block = trimmed(suite, block)
    unbound = sorted(
        name for name in free_names(block) if is_local(name) and (name in cells or name not in bound_names(block))
    )
    for name in unbound:
        if name not in cells or suite.literal(cells[name]) is None:
            reason = (
                f"the value of `{spelling(name)}` cannot be worked out without running the test; give it as a literal"
            )
            raise suite.refusal(origin, reason)
    columns = {name: value for name, value in cells.items() if name in unbound}
    made = tensors.operations[operations:], tensors.launches[launches:]
    return Case(setting.level, setting.title, origin.lineno, cells, columns, block, *made, bool(folding.raised))


def _judged(flattener: Flattener, setting: Setting, statements: Sequence[ast.stmt]) -> Block | None:
    """The case with assertions for its verdicts, or None if it has none."""
    suite = flattener.suite
    flattener.inlined = set()
    scope = suite.scope(setting.scope.names)
    block = flattener.flattened(copy.deepcopy([*statements]), scope)
    block = propagated(with_assertions(flattener, setting.context, block, bound_names(setting.context), scope)) or []
    block = without_copies(block, spared=flattener.parameters)
    flow = Dataflow(suite, [*setting.context, *block])
    block = rewritten(block, lambda each: with_named_operands(each, flow))
    flow = Dataflow(suite, [*setting.context, *block])
    return block if any(map(flow.is_judgement, statements_in(block))) else None


def _preparing(block: Block, context: Block, suite: Suite) -> Block:
    """Copies of the statements before a case that make settings, or prepare what it reads."""
    staying = (each for each in context if not any(isinstance(node, ast.Return) for node in same_scope([each])))
    codes = {Code([each], is_setup(each, suite)): each for each in staying}
    return copy.deepcopy([codes[each] for each in needed([*codes], read_names(block), changed_names(context))])


def _without_options(block: Block, scope: Scope, suite: Suite) -> Block:
    """Writes out the defaults of command-line options, since an example takes none."""

    def swap(node: ast.AST) -> ast.AST | None:
        if not (isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)):
            return None
        owner = scope.lookup(node.value.id)
        if not is_parsed_options(owner) or not isinstance(node.ctx, ast.Load):
            return None
        return suite.literal(owner.members.get(node.attr, owner))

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
                and all(self.suite.literal(value) for value in values.values())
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
