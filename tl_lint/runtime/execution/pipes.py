"""Orders the pipes of one core with vector clocks, by the rules of `analysis/happens_before.py`."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from tl_lint.base.source import Site
from tl_lint.runtime.execution.results import Place
from tl_lint.targets.pipes import PIPES

NUMBERS = {name: number for number, name in enumerate(PIPES)}
SCALAR = NUMBERS["s"]
Flag = tuple[int, int, int]  # the two pipes and the id


class Access:
    """What one statement reads and writes from one pipe, as bits for 32-byte blocks."""

    __slots__ = ("pipe", "reads", "rivals", "site", "time", "writes")

    def __init__(self, site: Site, pipe: int, reads: int, writes: int) -> None:
        self.site, self.pipe, self.reads, self.writes, self.time = site, pipe, reads, writes, 0
        self.rivals: list[Access] = []

    def clash(self, other: Access) -> int:
        return self.writes & (other.reads | other.writes) | self.reads & other.writes


class Pipes:
    def __init__(self, on_hazard: Callable[[Access, Access], None] | None) -> None:
        """With no `on_hazard`, as when the compiler adds the sync itself, only flags are counted."""
        self._on_hazard = on_hazard
        self._accesses: list[dict[tuple[Site, int, int], Access]] = [{} for _ in PIPES]
        self._now = self._settled = 0
        self._clocks = [[0] * len(PIPES) for _ in PIPES]
        self._signalled = [0] * len(PIPES)  # what the other core has been told is done
        self._sets: dict[Flag, deque[list[int]]] = defaultdict(deque)
        self.waiting: dict[Flag, list[Place]] = {}  # waits that were issued before their sets

    def restart(self) -> None:
        self._sets.clear()
        self.waiting.clear()
        self.settle()

    def access(self, site: Site, pipe_name: str, reads: int, writes: int) -> Access | None:
        if not self._on_hazard:
            return None
        pipe, key = NUMBERS[pipe_name], (site, reads, writes)
        own = self._accesses[pipe]
        if key not in own:
            own[key] = access = Access(site, pipe, reads, writes)
            for other in (each for others in self._accesses if others is not own for each in others.values()):
                if access.clash(other):  # the scalar pipe issues everything, so its own work is never late
                    access.rivals += [other] if other.pipe != SCALAR else []
                    other.rivals += [access] if pipe != SCALAR else []
        return own[key]

    def touch(self, access: Access, changes_nothing: Callable[[], bool] | None = None) -> None:
        """A write that leaves every value as it is cannot disturb a reader."""
        clock, settled = self._clocks[access.pipe], self._settled
        for other in access.rivals:
            if other.time > settled and other.time > clock[other.pipe] and self._on_hazard:
                if changes_nothing and not access.writes & other.writes and changes_nothing():
                    continue
                self._on_hazard(access, other)
                self._learn(access.pipe, self._clocks[other.pipe])  # as if mended: one missing flag is one hazard
                clock = self._clocks[access.pipe]
        self._now = access.time = clock[access.pipe] = self._now + 1

    def settle(self) -> None:
        self._settled = self._now

    def _learn(self, pipe: int, known: list[int]) -> None:
        if self._on_hazard:
            for each in range(len(PIPES)) if pipe == SCALAR else (pipe,):
                self._clocks[each] = list(map(max, self._clocks[each], known))

    def sync(self, pairs: Iterable[tuple[str, str]]) -> None:
        if self._settled != self._now:
            for source, target in pairs:
                self._learn(NUMBERS[target], self._clocks[NUMBERS[source]])

    def set(self, flag: Flag) -> None:
        if flag not in self.waiting:
            self._sets[flag].append(self._clocks[flag[0]].copy())
            return
        self._learn(flag[1], self._clocks[flag[0]])
        self.waiting[flag].pop()
        if not self.waiting[flag]:
            del self.waiting[flag]

    def wait(self, flag: Flag) -> bool:
        """False if no set has been issued yet."""
        sets = self._sets[flag]
        is_set = bool(sets)
        self._learn(flag[1], sets.popleft() if sets else self._clocks[flag[0]])
        return is_set

    def signal(self, pipe: int | None) -> None:
        done = [self._now] * len(PIPES) if pipe is None else self._clocks[pipe]
        self._signalled = list(map(max, self._signalled, done))

    def hear(self) -> None:
        """The other core may set its flag only after it has seen ours."""
        self._learn(SCALAR, self._signalled)
