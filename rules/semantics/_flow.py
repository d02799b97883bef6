"""What the rules on data flow share: one cause gives one finding, and code that other arguments need is meant."""

from collections.abc import Iterator, Sequence

from tl_lint.analysis.accumulation import discarded_products, first_adds_to_garbage
from tl_lint.analysis.coverage.registers import skips_lanes
from tl_lint.analysis.flow.results import Unused, needed_ops, unused_results
from tl_lint.analysis.flow.trips import LastTrip, last_trip_values
from tl_lint.analysis.initialisation import early_output_reads, early_reads
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.operands import copies, has_no_path
from tl_lint.base.source import Site
from tl_lint.ir.buffers import Form, Region
from tl_lint.readers.tilelang.unreached import may_be_used_unseen
from tl_lint.targets.hardware import Memory

from .._kernels import Kernel, Op, Variants, is_compiled


def has_plainer_fault(kernel: Kernel) -> bool:
    """Whether another rule names a break in the kernel's data flow, of which the others are likely to be effects."""
    written = {region.buffer.storage.position for op in kernel.ops for region in op.writes} - {None}
    used = {buffer.position for buffer in kernel.analysis(buffer_uses)}
    return bool(
        kernel.discarded
        or not written.issuperset(kernel.outputs or ())
        or (not written and not used.issuperset(each.position for each in kernel.tensors))
        or any(map(has_no_path, copies(kernel)))
        or kernel.analysis(early_reads)
        or early_output_reads(kernel)
        or any(discarded_products(kernel))
        or any(first_adds_to_garbage(kernel))
        or skips_lanes(kernel)
    )


def lost_results(variants: Sequence[Kernel]) -> Iterator[tuple[Unused, Site]]:
    """Those that no specialisation needs, each with the place to report."""
    seen = set()
    for kernel in variants:
        for unused in kernel.analysis(unused_results):
            op = unused.op
            if (op.site, op.context.macro_calls) in seen or not is_compiled(kernel, op.context):
                continue
            seen.add((op.site, op.context.macro_calls))
            site = _needless_statement(variants, op)
            if not site or has_plainer_fault(kernel):
                continue
            if not may_be_used_unseen(variants, op, unused.region.buffer, unused.overwriter):
                yield unused, site


def _needless_statement(variants: Sequence[Kernel], op: Op) -> Site | None:
    """Its own statement, or else a call of the macro that it is in. Other callers may need a part of a macro."""
    needed = [each for kernel in variants for each in kernel.analysis(needed_ops) if each.writes]
    for site in (op.site, *reversed(op.context.macro_calls)):
        if not any(site == each.site or site in each.context.macro_calls for each in needed):
            return site
    return None


def lost_trips(variants: Variants) -> Iterator[LastTrip]:
    for kernel in variants:
        for lost in kernel.analysis(last_trip_values):
            if not is_compiled(kernel, lost.reader.context) or has_plainer_fault(kernel):
                continue
            is_effect = not lost.reset and any(lost_results(variants))
            if not is_effect and not may_be_used_unseen(variants, lost.writer, lost.region.buffer, lost.reader):
                yield lost


def named(region: Region) -> str:
    return f"`{region.buffer.name}`" if region.form is Form.WHOLE else f"this part of `{region.buffer.name}`"


def action(op: Op) -> str:
    """Such as "loads into"."""
    is_load = op.spec.is_transfer and op.source and op.source.buffer.memory is Memory.GM
    return "loads into" if is_load else "copies to" if op.spec.is_transfer else "writes to"


def line_of(op: Op) -> int:
    """In the kernel's own text, so the call for an operation of a macro."""
    return (*op.context.macro_calls, op.site)[0].line
