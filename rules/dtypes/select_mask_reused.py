from collections.abc import Iterator

from tl_lint.analysis.operands import named, tile
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.fork.vector import MASK_REGISTER_SELECT, REPEAT_BYTES, TENSOR_SELECT
from tl_lint.targets.toolchain import BackEnd

from .._kernels import Kernel, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import select_example


def check(kernel: Kernel) -> Iterator[Report]:
    if kernel.toolchain.back_ends != (BackEnd.ASCENDC,):
        return
    for op in named(kernel, "select"):
        data = tile(op, "src0")
        elements, dtype = data and data.size, data and data.buffer.dtype
        if op.arguments.get("selMode") != MASK_REGISTER_SELECT or not dtype or not isinstance(elements, int):
            continue
        if tile(op, "src1") and elements > (limit := REPEAT_BYTES // byte_size(dtype)):
            message = f'"{MASK_REGISTER_SELECT}" applies the first {limit} mask bits again and again to these '
            message += f'{elements:,} elements{{arguments}}. Use "{TENSOR_SELECT}", unless the mask repeats.'
            yield report_on(kernel, op.site_of("selMode"), message)


RULE = Rule(
    code="TL329",
    name="select-mask-reused",
    severity=Severity.ADVICE,
    summary="`VSEL_CMPMASK_SPR` selects over more elements than its mask register holds",
    reason="""
        Upstream's `T.tile.select` page says that this mode reuses one repeat's worth of mask bits, 64 for float32 and
        128 for float16, for the whole tile. Some of upstream's own examples use it on larger tiles, so this is advice.
    """,
    bad=select_example(select='x_ub, "VSEL_CMPMASK_SPR"'),
    good=select_example(select='x_ub, "VSEL_TENSOR_TENSOR_MODE"'),
    subjects=kernels,
    check=check,
)
