from collections.abc import Iterator

from tl_lint.analysis.regions import flat_offset, is_block_aligned, is_gapped, item_bytes, ub_slices
from tl_lint.analysis.transfers import misplaced_transfers
from tl_lint.analysis.witness import describe_witness, find_witness
from tl_lint.ir.symbolic import compare, mod, substitute
from tl_lint.targets.hardware import BLOCK_BYTES
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    reported = {each.transfer.tile.buffer for each in kernel.analysis(misplaced_transfers)}
    for op, name, region in kernel.analysis(ub_slices):
        item = item_bytes(region)
        if not item or region.buffer in reported or is_block_aligned(region, item):
            continue
        offset = flat_offset(region)
        if offset is None or (op.kind is not OpKind.COPY and is_gapped(region)):
            continue
        witness = find_witness(kernel, op, compare("!=", mod(offset * item, BLOCK_BYTES), 0))
        if witness is not None:
            reported.add(region.buffer)
            yield report_on(
                kernel,
                op.site_of(name),
                f"This operand starts {substitute(offset * item, witness)} bytes into `{region.buffer.name}`"
                f"{describe_witness(witness, offset)}, and UB operands must start on a multiple of 32. "
                f"Start at a multiple of {BLOCK_BYTES // item} elements, or copy the data to a buffer of its own.",
            )


RULE = Rule(
    code="TL411",
    name="unaligned-offset",
    severity=Severity.WARNING,
    summary="A UB operand starts at an offset that is not a multiple of 32 bytes",
    reason="""
        Vector instructions and copies address UB in 32-byte blocks. Upstream's API reference (`T.copy`, `T.tile.add`)
        requires every UB operand to start on one. GM offsets and single elements need no alignment.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((65,), "float32")
        y_ub = T.alloc_ub((64,), "float32")
        T.copy(X[vid, 0], x_ub)
        T.tile.sub(y_ub, x_ub[1:], x_ub[:64])
        T.copy(y_ub, Y[vid, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((64,), "float32")
        y_ub = T.alloc_ub((64,), "float32")
        T.copy(X[vid, 0], x_ub)
        T.copy(X[vid, 1], y_ub)
        T.tile.sub(y_ub, y_ub, x_ub)
        T.copy(y_ub, Y[vid, 0])
        """,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
