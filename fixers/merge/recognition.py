"""Works out what each assertion of a case demands, by evaluating it with every criterion met, then with each missed.

An assertion is recognised only if it is the conjunction of its criteria. Anything else is left as the test wrote it.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from tl_lint.python.objects import Instance
from tl_lint.python.syntax.names import bound_names, changed_names, read_names
from tl_lint.python.values import SCALARS, Items, Table, Unknown, Value
from tl_lint.readers.torch.tensor import Tensor

from .dataflow import Dataflow
from .literals import dtype_name
from .rehearsal import Rehearsal
from .suite import Suite
from .terms import Criterion, Leaf, Opaque, Operand, Term
from .trees import calls_in, is_local


class Outcome(Enum):
    PASSES = "passes"
    FAILS = "fails"
    UNCLEAR = "unclear"


class Demand(NamedTuple):
    """What an assertion asks on one occasion. `dtypes` has each expression that holds a dtype then."""

    criteria: list[Criterion]
    dtypes: dict[tuple[object, ...], object]


Visit = tuple[ast.stmt, int]  # a statement, and how many times it ran before


class _Trial(Rehearsal):
    """Runs each statement twice: with the tensor model's values, and with terms in their place."""

    def __init__(self, suite: Suite, values: dict[str, object], flow: Dataflow, missed: Iterable[Criterion]) -> None:
        super().__init__(suite, values)
        self.flow, self.probe = flow, suite.probe
        self.terms = suite.scope(values)
        self.outcomes: dict[Visit, Outcome] = {}
        self.operands: dict[Visit, set[tuple[str, object]]] = {}
        self.dtypes: dict[Visit, dict[tuple[object, ...], object]] = {}
        self._visits: dict[ast.AST, int] = defaultdict(int)
        self._origins: dict[str, object] = {}
        self.probe.missed, self.probe.consulted = frozenset(missed), {}

    def step(self, statement: ast.stmt) -> None:
        visit = (statement, self._visits[statement])
        self._visits[statement] += 1
        self.operands[visit] = {(name, origin) for name, origin in self._origins.items()}
        self.dtypes[visit] = dict(_dtypes_in(self.scope.names))
        outcome = Outcome.UNCLEAR if self._is_foreign(statement) else self._try(statement)
        self.outcomes[visit] = outcome
        super().step(statement)
        changed = {name for name in changed_names([statement]) if is_local(name)}
        if changed or (isinstance(statement, ast.AugAssign) and outcome is not Outcome.PASSES):
            changed |= {name for name, value in self.terms.names.items() if isinstance(value, Leaf)}  # views of it
        for name in bound_names([statement]):
            value = self.terms.names.get(name)
            is_rebound = isinstance(value, Leaf) and value.operand.name == name
            if is_rebound or outcome is not Outcome.PASSES or not _is_informative(value):
                changed.add(name)
            else:
                self._origins[name] = visit
                if isinstance(value, Term) and value.alias is None:
                    value.alias = Leaf(self.probe, Operand(name, (), visit), self.scope.names[name])
        self._refresh(changed, visit)

    def _is_foreign(self, statement: ast.stmt) -> bool:
        """Whether it makes a tensor that is compared, as opposed to comparing."""
        if statement in self.flow.launches:
            return True
        has_helper = bool(self.suite.symbols(self.suite.source, [call.func for call in calls_in(statement)]))
        return has_helper and isinstance(statement, ast.Assign) and not read_names([statement]) & self.flow.results

    def _try(self, statement: ast.stmt) -> Outcome:
        probe = self.probe
        probe.lost, asserted = False, len(probe.machine.assertions)
        passes = self.suite.execute(statement, self.terms)
        undecided = any(isinstance(test, Unknown) for _, test, _ in probe.machine.assertions[asserted:])
        return Outcome.UNCLEAR if probe.lost or undecided else Outcome.PASSES if passes else Outcome.FAILS

    def changed(self, names: Iterable[str], origin: ast.AST) -> None:
        self._visits[origin] += 1
        self._refresh(names, (getattr(origin, "lineno", 0), self._visits[origin]))

    def _refresh(self, names: Iterable[str], origin: object) -> None:
        for name in names:
            self._origins[name] = origin
            self.terms.names[name] = self._as_terms(self.scope.names.get(name), Operand(name, (), origin))

    def _as_terms(self, value: object, operand: Operand) -> object:
        def part(key: int | str, member: object) -> object:
            return self._as_terms(member, operand._replace(keys=(*operand.keys, key)))

        if isinstance(value, (Tensor, Unknown)) or getattr(value, "vague", False):
            return Leaf(self.probe, operand, value)
        if isinstance(value, (tuple, list)):
            members = [part(at, member) for at, member in enumerate(value)]
            return tuple(members) if isinstance(value, tuple) else Items(members, self.probe.machine.now())
        if isinstance(value, dict):
            return Table([(key, part(key, member)) for key, member in value.items()], self.probe.machine.now())
        return value


def _is_informative(value: object) -> bool:
    if isinstance(value, (tuple, list, dict)):
        return not getattr(value, "vague", False) and any(
            map(_is_informative, value.values() if isinstance(value, dict) else value)
        )
    return type(value) in SCALARS or (isinstance(value, Value) and not isinstance(value, (Opaque, Unknown, Tensor)))


def _dtypes_in(names: dict[str, object]) -> Iterable[tuple[tuple[object, ...], object]]:
    """By path: the variable, then a key or `.attribute`."""
    for name, value in names.items():
        members: dict[object, object] = {}
        if isinstance(value, Instance):
            members = {f".{key}": member for key, member in value.members.items()}
        elif isinstance(value, Tensor):
            members = {".dtype": value.element}
        elif isinstance(value, (dict, tuple)):
            members = dict(value if isinstance(value, dict) else enumerate(value))
        for path, each in [((name,), value), *(((name, key), member) for key, member in members.items())]:
            if dtype_name(each) or (
                isinstance(each, str) and any(word in each for word in ("float", "int", "fp", "bf"))
            ):
                yield path, each


def demands(
    suite: Suite, block: Sequence[ast.stmt], values: dict[str, object], flow: Dataflow
) -> tuple[Rehearsal, dict[ast.stmt, list[Demand | None]]]:
    """The case's course, and what each judgement demands each time that it runs. None is not understood."""

    def trial(missed: Iterable[Criterion]) -> tuple[_Trial, list[Criterion]]:
        run = _Trial(suite, values, flow, missed)
        run.run(block)
        return run, list(suite.probe.consulted)

    base, criteria = trial(())
    trials = {criterion: trial([criterion]) for criterion in criteria}
    found: dict[ast.stmt, list[Demand | None]] = defaultdict(list)
    for visit, outcome in base.outcomes.items():
        if_missed = {each: run.outcomes.get(visit) for each, (run, _) in trials.items()}
        own = [each for each in criteria if if_missed[each] is Outcome.FAILS and outcome is not Outcome.FAILS]
        if not own and not flow.is_judgement(visit[0]):
            continue
        others = [each for each in criteria if each not in own]
        # A criterion that may be missed must not be made up for by another, as in `close or equal`.
        is_conjunction = (
            outcome is Outcome.PASSES
            and all(if_missed[each] is Outcome.PASSES and set(trials[each][1]) <= set(criteria) for each in others)
            and trial(others)[0].outcomes.get(visit) is Outcome.PASSES
        )
        operands = {(each.name, each.origin) for criterion in own for each in (criterion.actual, criterion.golden)}
        is_understood = is_conjunction and operands <= base.operands[visit]  # the variables still hold those tensors
        found[visit[0]].append(Demand(own, base.dtypes[visit]) if is_understood else None)
    return base, found
