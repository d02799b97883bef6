"""The parts of a kernel that cost something, each with the loops and conditions around it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

from tl_lint.base.source import Place
from tl_lint.ir.symbolic import Expr, Index, Var, any_of, bounds, compare, substitute
from tl_lint.targets.hardware import Core

BOTH_CORES = frozenset(Core)


class Repeat:
    """A loop whose variable takes `start` to `stop - 1`. Equal only to itself."""

    def __init__(self, var: Var, start: Index, stop: Index, place: Place) -> None:
        self.var, self.start, self.stop, self.place = var, start, stop, place

    @property
    def trips(self) -> Index:
        return self.stop - self.start


Frame: TypeAlias = "Repeat | Index"  # an index is a condition that must hold


class Context(NamedTuple):
    """Where a statement runs."""

    frames: tuple[Frame, ...] = ()  # outermost first
    cores: frozenset[Core] = BOTH_CORES

    @property
    def loops(self) -> list[Repeat]:
        return [frame for frame in self.frames if isinstance(frame, Repeat)]

    @property
    def loop(self) -> Repeat | None:
        """The innermost."""
        return next((frame for frame in reversed(self.frames) if isinstance(frame, Repeat)), None)

    def inside(self, frame: Frame) -> "Context":
        return self if frame is True else Context((*self.frames, frame), self.cores)

    def around(self, loop: Repeat) -> "Context":
        """The context of the loop statement itself."""
        return Context(self.frames[: self.frames.index(loop)], self.cores)


class Grid(NamedTuple):
    blocks: Index
    block_id: Var | None = None
    vector_id: Var | None = None
    vector_cores: int = 2  # for each block


class ScalarAccess(NamedTuple):
    """One element of a GM tensor, read or written by the scalar unit."""

    place: Place
    context: Context
    tensor: str
    item_bytes: int | None
    is_store: bool
    is_index: bool  # an integer that is read to find an address, a bound or a branch, rather than to be stored


class Transfer(NamedTuple):
    """One DMA instruction between GM and on-chip memory."""

    place: Place
    context: Context
    tensor: str
    is_store: bool
    tile_bytes: Index | None  # of a whole tile
    moved_bytes: Callable[[], Index | None]  # fewer at the tensor's edge; slow to work out, and only audits ask


class Access(NamedTuple):
    """The least that one instruction covers of an on-chip buffer, in bytes from the buffer's start."""

    place: Place
    context: Context
    instruction: str
    buffer: str
    buffer_bytes: int
    item_bytes: int
    start: Index
    size: Index


class Divisions(NamedTuple):
    """The integer divisions and remainders in the address of an element that change with its innermost loop."""

    context: Context
    number: int


class Workload(NamedTuple):
    grid: Grid
    platform: str
    scalar_accesses: list[ScalarAccess]
    transfers: list[Transfer]
    divisions: list[Divisions]
    tensor_bytes: dict[str, Index | None]
    complete: bool = True  # false if a part of the kernel could not be read, so that totals are unknown


Costly = TypeVar("Costly", ScalarAccess, Transfer)


def until(loop: Repeat, condition: Index) -> Index | None:
    """What holds in the iterations that a `break` on `condition` lets run. None unless it stays true once it is."""
    atom = condition.atom if isinstance(condition, Expr) else None
    if atom is None or atom.op not in ("ge", "eq"):
        return None
    margin = atom.args[0]
    if atom.op == "eq":  # the compiler writes `>=` so when the left side can get no larger
        if 0 not in bounds(margin):
            return None
        margin = margin if bounds(margin)[1] == 0 else -margin
    step = substitute(margin, {loop.var: Expr.of(loop.var) + 1}) - margin
    return compare("<", margin, 0) if bounds(step)[0] >= 0 else None


def cut_short(recorded: list[Costly], loop: Repeat, survives: Index, cores: frozenset[Core]) -> None:
    """For a `break` on `cores`: what came before it in the loop runs only if the last iteration got past it."""
    counter = Expr.of(loop.var)
    reached = substitute(survives, {loop.var: counter - 1})
    if substitute(reached, {loop.var: loop.start}) != 1:
        reached = any_of(compare("==", counter, loop.start), reached)
    for at in reversed(range(len(recorded))):
        context = recorded[at].context
        if loop not in context.frames:
            return
        if context.cores <= cores:
            recorded[at] = recorded[at]._replace(context=context.inside(reached))
