"""Loops in a `T.SimdVF` that advance further than one register reaches."""

from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import bounds
from tl_lint.ir.symbolic.addresses import stride

from .cells import Holes, holes_in
from .tensors import Coverage


class LongStep(NamedTuple):
    """`op` stores `span` elements of `region` for every `step`. Something takes the ones in between too."""

    op: Op
    region: Region
    span: int
    step: int
    holes: Holes
    is_unwritten: bool  # or else they keep what was loaded


def skips_lanes(kernel: Kernel) -> bool:
    return kernel.toolchain.is_950 and bool(kernel.analysis(long_steps))


def long_steps(kernel: Kernel) -> list[LongStep]:
    """At most one for each buffer."""
    found: dict[object, LongStep] = {}
    for op in kernel.ops:
        if op.name in ("simd.vsts", "vmi.vstore") and op.writes and (step := _long_step(kernel, op, op.writes[0])):
            found.setdefault(step.region.buffer, step)
    return list(found.values())


def _long_step(kernel: Kernel, op: Op, region: Region) -> LongStep | None:
    span = region.extents[-1] if region.extents else None
    loops = [loop for loop in op.context.loops if loop.context.vector_function and bounds(loop.trips)[1] > 1]
    steps = [step for loop in loops for var in loop.variables if (step := stride(region.starts[-1], var))]
    if not isinstance(span, int) or not steps or min(steps) <= span or not is_compiled(kernel, op.context):
        return None
    traffic = kernel.analysis(_coverage).traffic(region.buffer.storage)
    if not traffic:
        return None
    own = [each for each in traffic.writes if each.op.context.vector_function]
    others = [each.op for each in traffic.writes if not each.op.context.vector_function]
    wanted = [each for each in traffic.reads if each.is_exact_if_run and each.op.spec.is_transfer]
    if not own or not wanted or not all(each.spec.is_transfer for each in others):  # a fill may be for the rest
        return None
    holes = holes_in(own, wanted)
    return LongStep(op, region, span, min(steps), holes, not others) if holes else None


def _coverage(kernel: Kernel) -> Coverage:
    return Coverage(kernel, {})
