"""What is known about a generated kernel."""

from typing import NamedTuple

from tl_lint.base.settings import Settings
from tl_lint.base.source import Place
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import Kind, variable
from tl_lint.ir.workload import Access, Context, Repeat, Workload
from tl_lint.readers.cpp.generated.origin import PythonOrigin
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.hardware import PLATFORM_950, SIMT_RESERVE, Memory, capacity
from tl_lint.targets.toolchain import Dialect, Toolchain

OPEN_GRID = variable("blocks", Kind.SIZE, 1)  # of source that does not state its grid
_BLOCKS_AT_ONCE = 32  # the Cube cores that mainline's own examples launch on


class Tensor(NamedTuple):
    """A GM parameter. Generated source does not state its shape."""

    name: str
    dtype: str | None


class OnChipBuffer(NamedTuple):
    place: Place
    name: str
    memory: Memory
    dtype: str | None
    elements: int | None
    offset: int | None  # bytes from the start of its memory
    shape: tuple[int, int] | None = None  # `pto` alone states it
    used_elements: int | None = None  # on `pto`: the least that its valid rows and columns span

    @property
    def size(self) -> int | None:
        return None if self.dtype is None or self.elements is None else byte_size(self.dtype, self.elements)

    @property
    def extents(self) -> tuple[int, ...] | None:
        return self.shape or (None if self.elements is None else (self.elements,))

    @property
    def is_scratch(self) -> bool:
        """The compiler adds it for the helpers, and sizes it for their worst case."""
        return self.name == "tmp_ub"

    @property
    def end(self) -> int | None:
        size = self.size
        return None if size is None or self.offset is None else self.offset + size


class TileWork(NamedTuple):
    """Work on a tile that the scalar unit may be doing, element by element."""

    place: Place
    context: Context
    buffer: str | None  # the one that is written
    operation: str | None  # the helper's name in `T` or `T.tile`; None for a loop in the kernel itself
    extents: tuple[int, ...]  # of a transpose's source; otherwise the number of results
    dtype: str | None = None


class Damage(NamedTuple):
    """A part of the source that could not be read."""

    place: Place
    detail: str


class Judged(NamedTuple):
    """The work that is compared with the thresholds."""

    workload: Workload
    settings: Settings
    unit: str  # "launch" or "block"


class GeneratedKernel(NamedTuple):
    place: Place
    name: str
    target: str
    settings: Settings
    tensors: list[Tensor]
    buffers: list[OnChipBuffer]
    workload: Workload
    tile_work: list[TileWork]
    accesses: list[Access]
    loops_left_early: set[Repeat]
    damage: Damage | None = None
    origin: PythonOrigin | None = None  # the Python kernel, when tl-lint lowered it
    has_threads: bool = False  # a `T.SimtVF`
    tells_blocks_apart: bool = True  # otherwise it is written for one block

    @property
    def toolchain(self) -> Toolchain:
        dialect = Dialect.MAINLINE_950 if self.platform == PLATFORM_950 else Dialect.FORK
        return Toolchain(dialect, target=self.target, platform=self.platform)

    @property
    def judged(self) -> Judged:
        """Without a grid, the first block is held to its share of the thresholds: it takes as long as such a launch."""
        workload, settings = self.workload, self.settings
        if workload.grid.blocks != OPEN_GRID:
            return Judged(workload, settings, "launch")
        sharers = _BLOCKS_AT_ONCE if self.tells_blocks_apart else 1
        share = settings._replace(
            gm_scalar_threshold=settings.gm_scalar_threshold // sharers, dma_threshold=settings.dma_threshold // sharers
        )
        return Judged(workload._replace(grid=workload.grid._replace(blocks=1)), share, "block")

    def capacity(self, memory: Memory) -> int:
        return capacity(memory, self.platform) - SIMT_RESERVE * (self.has_threads and memory is Memory.UB)

    @property
    def platform(self) -> str:
        return self.workload.platform

    def is_laid_out(self, memory: Memory) -> bool:
        """Whether the place of every buffer in the memory is known."""
        return not self.damage and all(buffer.end is not None for buffer in self.buffers if buffer.memory is memory)


class Failure(NamedTuple):
    last_words: str  # of the compiler; may be empty
    ended_process: bool = False  # otherwise it raised an error
    signal: str | None = None


class Lowering(NamedTuple):
    """What became of one specialisation."""

    kernel: Kernel
    place: Place
    generated: tuple[GeneratedKernel, ...] = ()
    failure: Failure | None = None
    obstacle: str | None = None  # why the compiler never got the kernel
