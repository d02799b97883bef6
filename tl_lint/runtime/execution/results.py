"""What goes into a launch besides its arguments, and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.steps import Array
from tl_lint.targets.hardware import Core


class Place(NamedTuple):
    """One execution of a statement."""

    site: Site
    block: int
    core: Core
    vector_id: int | None  # None on the Cube core
    loops: tuple[tuple[str, int], ...] = ()  # each variable's name and value, outermost first

    def __str__(self) -> str:
        core = "Cube core" if self.vector_id is None else f"Vector core {self.vector_id}"
        return ", ".join([f"block {self.block}", core, *(f"{name}={value}" for name, value in self.loops)])


class Fault(NamedTuple):
    """The first time that a statement went wrong in one way. `message` names the element, but not the place."""

    code: str
    site: Site
    message: str
    help: str
    place: Place | None = None  # None if no statement is to blame
    buffer: Buffer | None = None
    element: tuple[int, ...] | None = None
    related: tuple[tuple[Site, str], ...] = ()


class Unsupported(Exception):
    """The launch cannot be run, or cannot go on."""

    def __init__(self, site: Site, reason: str) -> None:
        super().__init__(reason)
        self.site, self.reason = site, reason


class AssertionFailed(RuntimeError):
    """A `T.device_assert`. It reaches the script, as the device's error would."""


class Watch(NamedTuple):
    """Asks for an on-chip buffer each time that a statement which covers `line` has run in `block`."""

    buffer: str
    line: int
    block: int
    show: Callable[[Place, Array, Array], None]  # is given the values, and a mask of those that were never written


class Options(NamedTuple):
    watches: Sequence[Watch] = ()
    progress: Callable[[float], None] | None = None  # is given the share that is done, several times a second
    write: Callable[[str], object] | None = None  # for `T.printf` and `T.dump_tensor`; standard output by default
    most_trips: int = 1_000_000  # of one `while` loop
    rows: Mapping[Buffer, int] = {}  # of each tensor whose argument holds only its first rows


class Stores(Protocol):
    """Who last stored each element of a tensor."""

    shape: tuple[int, ...]  # one row for a tensor with gaps, or one that was written through a view of another dtype

    def at(self, element: Sequence[int]) -> Place | None: ...

    def owners(self) -> tuple[Array, list[Place]]:
        """An index into the list for each element, in the tensor's shape; -1 where nothing was stored."""


class Outcome(NamedTuple):
    faults: list[Fault]
    stores: Mapping[Buffer, Stores]  # for each tensor that the kernel may write
    finished: bool  # False after a wait or a loop that never ends
