"""The tilings with which a kernel reads and writes each of its tensors."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import has_full_rank
from tl_lint.ir.buffers import Buffer, Form
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import Index, Var
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

from .motion import Digit
from .tiler import Tiler
from .tilings import Tiling

_PRINTS = ("dump_tensor", "printf", "print")


class Traffic(NamedTuple):
    """An atomic addition counts as a write alone."""

    reads: list[Tiling]
    writes: list[Tiling]


class Coverage:
    """`tensors` leaves out those that something unknown may touch, that two views share, or of no known size."""

    def __init__(self, kernel: Kernel, sizes: Mapping[Var, Index]) -> None:
        self.kernel, self.sizes, self.tiler = kernel, sizes, Tiler(kernel, sizes)
        self.tensors = {each: traffic for each in kernel.tensors if (traffic := self.traffic(each))}

    def traffic(self, storage: Buffer) -> Traffic | None:
        """Of an on-chip buffer's uses as a whole, one says all."""
        traffic, views, on_chip = Traffic([], []), set(), storage.memory is not Memory.GM
        has_known_axis = storage.static_shape or self.sizes or int in map(type, storage.shape or ())
        if not has_known_axis or not self.kernel.is_followed(storage):
            return None
        for op in self.kernel.analysis(buffer_uses).get(storage, ()):
            is_index = op.spec.is_atomic and all(each.buffer.storage is not storage for each in op.writes)
            if op.kind in (OpKind.OTHER, OpKind.MODE, OpKind.UNKNOWN) and not is_index:
                if op.name not in _PRINTS:
                    return None
                continue
            for regions, tilings in ((op.reads, traffic.reads), (op.writes, traffic.writes)):
                for region in regions:
                    if region.buffer.storage is not storage:
                        continue
                    views.add(region.buffer)
                    if len(views) > 1 or region.extents is None or not has_full_rank(region):
                        return None
                    is_atomic = region is op.target and op.spec.is_transfer and tilings is traffic.reads
                    is_repeat = on_chip and region.form is Form.WHOLE and any(map(_is_plainly_whole, tilings))
                    if not (is_atomic or is_repeat) and (tiling := self.tiler.tiling(op, region)):
                        tilings.append(tiling)
        return traffic

    @cached_property
    def tilings(self) -> list[Tiling]:
        return [each for traffic in self.tensors.values() for each in (*traffic.reads, *traffic.writes)]

    @cached_property
    def strides(self) -> dict[Digit, set[int]]:
        """By how much each digit moves a tile, in any tensor."""
        found: dict[Digit, set[int]] = {}
        for tiling in self.tilings:
            for digit, strides in tiling.steps.items():
                found.setdefault(digit, set()).update(filter(None, strides))
        return found


def _is_plainly_whole(tiling: Tiling) -> bool:
    return tiling.region.form is Form.WHOLE and tiling.is_exact


def coverages(kernel: TracedKernel) -> list[Coverage]:
    """One for each launch with other symbolic sizes. With no launch, an axis that depends on one counts as covered."""
    return [Coverage(kernel, sizes) for sizes in kernel.launch_sizes or [{}]]
