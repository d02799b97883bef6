"""Joins the chosen cases into the body of one loop, with their comparisons written inline."""

import ast
import copy
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

from tl_lint.python.syntax.blocks import blocks_of, statements_in
from tl_lint.python.syntax.names import bound_names, fresh_name, outer_references, read_names
from tl_lint.python.syntax.slicing import free_names

from .build import Case
from .choice import Choice
from .dataflow import Dataflow, sliced
from .inline_check import Check, checks_for, selector, written
from .recognition import Demand, demands
from .suite import Suite
from .trees import LEVEL, Block, calls_in, is_local, load, placed, rename, rewritten, spelling


class Loop:
    """`rows` are the values of each case, by column. `unrecognised` are the comparisons kept as the test wrote them."""

    def __init__(self, suite: Suite, choices: Sequence[Choice]) -> None:
        self.suite = suite
        self.checks: list[Check] = []
        self.unrecognised: Block = []
        self.statistics: list[dict[str, str]] = []  # the variables of each check that every case makes once
        self._settled: set[ast.stmt] = set()
        cases = [_with_plain_names(choice.case) for choice in choices]
        self.rows = [columns | {LEVEL: choice.label} for choice, (columns, _) in zip(choices, cases, strict=True)]
        self.block = cases[0][1] if len(cases) == 1 else _joined(cases[0][1], cases[1][1], choices[0].label)
        self._settle()
        live = free_names(self.block)
        self.columns = [
            name for name in dict.fromkeys(name for row in self.rows for name in row) if name in live and name != LEVEL
        ]

    def _settle(self) -> None:
        suite, flow = self.suite, Dataflow(self.suite, self.block)
        runs = [demands(suite, self.block, copy.copy(row), flow) for row in self.rows]

        columns = {name for row in self.rows for name in row} - bound_names(self.block)

        def pruned(statement: ast.stmt) -> Block:
            if isinstance(statement, ast.Assert) and not any(calls_in(statement.test)):
                is_about_the_row = read_names([statement.test]) <= columns  # such as a skip that neither case takes
                return [] if is_about_the_row else [statement]
            if not isinstance(statement, ast.If):
                return [statement]
            arms = set().union(*(run.arms.get(statement, ()) for run, _ in runs))
            return statement.body if arms == {True} else statement.orelse if arms == {False} else [statement]

        self._demands: dict[ast.stmt, list[tuple[str, Demand | None]]] = {}
        for row, (_, found) in zip(self.rows, runs, strict=True):
            for statement, occasions in found.items():
                self._demands.setdefault(statement, []).extend((str(row[LEVEL]), each) for each in occasions)
        self._flow = flow
        origin = flow.launches[0]
        self.block = self._with_checks(rewritten(self.block, pruned), is_top=True)
        if not self.checks and not self.unrecognised:
            reason = (
                "no assertion fails when the operator's result differs from a reference, so there is no check to merge"
            )
            raise suite.refusal(origin, reason)
        judgements = filter(flow.is_judgement, statements_in(self.block))
        self.block = sliced(self.block, {*flow.launches, *judgements} - self._settled)

    def _is_understood(self, statement: ast.stmt) -> bool:
        occasions = self._demands.get(statement, ())
        return bool(occasions) and all(demand and demand.criteria for _, demand in occasions)

    def _with_checks(self, block: Block, is_top: bool = False) -> Block:
        result: Block = []
        for is_understood, members in groupby(block, self._is_understood):
            group = list(members)
            checks = self._checks(group) if is_understood else None
            if checks is None:
                for statement in group:
                    for inner in blocks_of(statement):
                        inner[:] = self._with_checks(inner)
                    if is_understood or any(demand is None for _, demand in self._demands.get(statement, ())):
                        self.unrecognised.append(statement)
                        if isinstance(statement, ast.Assert):
                            statement.msg = statement.msg or ast.Constant("precision fail")
                result += group
                continue
            for check in checks:
                self.checks.append(check)
                number = len(self.statistics)
                variables = {name: f"{name}#{number}check" for name in ("ratio", "max_abs")}
                self.statistics += [variables] if is_top else []
                result += written(check, variables)
            self._settled.update(group)
            result += [each for each in group if isinstance(each, ast.Assign)]
        return result

    def _checks(self, group: Block) -> list[Check] | None:
        occasions = []
        for parts in zip(*(self._demands[each] for each in group), strict=False):
            label, found = parts[0][0], [demand for _, demand in parts if demand]
            occasions.append([found[0]._replace(dtypes=found[0].dtypes | {(LEVEL,): label}), *found[1:]])
        checks = checks_for(occasions, self._flow.results.__contains__)
        is_clear = checks and all(len(set(each.limits)) == 1 or selector(each) for each in checks)
        return checks if is_clear else None


def _with_plain_names(case: Case) -> tuple[dict[str, object], Block]:
    """Names that do not depend on how the case was reached, so that the statements of two cases can be equal."""
    block, taken = copy.deepcopy(case.block), set[str]()
    used = [*case.columns, *(name.id for name in outer_references(block)), *sorted(bound_names(block))]
    names = {
        name: f"{spelling(name)}#{fresh_name(spelling(name), taken)}" for name in dict.fromkeys(used) if is_local(name)
    }
    rename(block, names)
    return {names[name]: value for name, value in case.columns.items()}, block


def _joined(first: Block, second: Block, label: str) -> Block:
    """What both cases do stands once. The rest stands under a test of the level."""
    matcher = SequenceMatcher(None, [*map(ast.dump, first)], [*map(ast.dump, second)], autojunk=False)
    block: Block = []
    for kind, start, end, other_start, other_end in matcher.get_opcodes():
        own, other = first[start:end], second[other_start:other_end]
        if kind == "equal":
            block += own
        else:
            test = ast.Compare(load(LEVEL), [ast.Eq() if own else ast.NotEq()], [ast.Constant(label)])
            branch = placed(ast.If(test, own or other, other if own else []), (own or other)[0])
            block.append(branch)
    return block
