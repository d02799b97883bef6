"""The flags that a kernel sets and awaits, with the ids that they can take."""

from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from tl_lint.analysis.cores import Cores, cores_running
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds, mod, substitute, variables_of
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pipes import CROSS_FLAG_IDS, ONE_VECTOR_MODE

_VALUES_A_VARIABLE = 18  # past every legal id
_ASSIGNMENTS = 400


class Flag(NamedTuple):
    """A set or a wait. `pipes` is (src, dst) inside a core and () across cores; None is unknown."""

    op: Op
    pipes: tuple[str, ...] | None
    id: Index | None
    cores: Cores | None
    is_set: bool
    is_cross: bool

    @property
    def id_parameter(self) -> str:
        return "flag" if self.is_cross else "eventId"

    def may_take(self, value: int) -> bool:
        low, high = (value, value) if self.id is None else bounds(self.id)
        return low <= value <= high

    def ids_reached(self) -> set[int]:
        """Ids that it takes on some trip. There may be more."""
        if not isinstance(self.id, Expr):
            return set() if self.id is None else {int(self.id)}
        low, high = bounds(self.id)
        reached: set[int] = set()
        for trip in _trips(self.op, self.id):
            if isinstance(value := substitute(self.id, trip), int):
                reached.add(int(value))
            if len(reached) > high - low:
                break
        return reached


def flags(kernel: Kernel) -> dict[Op, Flag]:
    found = {}
    for op in kernel.ops_of(OpKind.SET_FLAG, OpKind.WAIT_FLAG):
        source, target = op.arguments.get("src"), op.arguments.get("dst")
        pipes = (source.lower(), target.lower()) if isinstance(source, str) and isinstance(target, str) else None
        event = op.index("eventId")
        found[op] = Flag(op, pipes, event, cores_running(kernel, op), op.kind is OpKind.SET_FLAG, False)
    for op in kernel.ops_of(OpKind.SET_CROSS_FLAG, OpKind.WAIT_CROSS_FLAG):
        event = op.index("flag")
        if event is not None and op.arguments.get("mode") == ONE_VECTOR_MODE:
            event = mod(event, len(CROSS_FLAG_IDS))
        found[op] = Flag(op, (), event, cores_running(kernel, op), op.kind is OpKind.SET_CROSS_FLAG, True)
    return found


def _trips(op: Op, subject: Expr) -> Iterator[dict[Var, Index]]:
    """Values of the subject's variables for which no guard on them is in doubt."""
    if subject.involves(Kind.DATA, Kind.ARGUMENT, Kind.SIZE, Kind.SCALAR):
        return
    guards = [guard for guard in op.context.guards if guard.variables & subject.variables]
    wanted = subject.variables.union(*map(variables_of, guards))
    ordered = sorted(
        (var for var in wanted if var.kind in (Kind.LOOP, Kind.BLOCK, Kind.VECTOR_ID)), key=attrgetter("order")
    )
    for trip in islice(_assignments(ordered, {}), _ASSIGNMENTS):
        outcomes = [substitute(guard, trip) for guard in guards]
        if all(isinstance(outcome, int) and outcome for outcome in outcomes):
            yield trip


def _assignments(variables: list[Var], given: dict[Var, Index]) -> Iterator[dict[Var, Index]]:
    if not variables:
        yield given
        return
    for value in _first_values(variables[0], given):
        yield from _assignments(variables[1:], {**given, variables[0]: value})


def _first_values(var: Var, given: dict[Var, Index]) -> range:
    if isinstance(var.origin, Loop):
        axis = var.origin.variables.index(var)
        start, extent = substitute(var.origin.starts[axis], given), substitute(var.origin.extents[axis], given)
        if not isinstance(start, int):
            return range(0)
        return range(start, start + min(extent if isinstance(extent, int) else 1, _VALUES_A_VARIABLE))
    return range(int(min(var.high + 1, _VALUES_A_VARIABLE)))
