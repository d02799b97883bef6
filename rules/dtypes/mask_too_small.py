from collections.abc import Iterator

from tl_lint.analysis.operands import named, tile
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.fork.vector import MASK_REGISTER_SELECT

from .._kernels import Kernel, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import select_example


def check(kernel: Kernel) -> Iterator[Report]:
    for op in named(kernel, "compare", "select"):
        parameter = op.spec.mask or ""
        mask, data = tile(op, parameter), tile(op, "src0")
        if not mask or not data or not mask.buffer.dtype or op.arguments.get("selMode") == MASK_REGISTER_SELECT:
            continue
        elements, slots = data.size, mask.size
        if isinstance(elements, int) and isinstance(slots, int):
            needed, held = -(-elements // 8), byte_size(mask.buffer.dtype, slots)
            if held < needed:
                message = (
                    f"The mask `{mask.buffer.name}` has {held:,} bytes{{arguments}}, but the {elements:,} elements "
                )
                message += f"of `{data.buffer.name}` need {needed:,}, one bit each. Enlarge it."
                yield report_on(kernel, op.site_of(parameter), message, weight=needed - held)


RULE = Rule(
    code="TL324",
    name="mask-too-small",
    severity=Severity.ERROR,
    summary="A mask has fewer bits than its tile has elements",
    reason="""
        The count of `T.tile.compare` and `T.tile.select` comes from the data, and nothing compares it with the mask.
        A comparison then writes past the mask into the next buffer. A larger mask is fine.
    """,
    evidence="""
        `compare` and `select` in `tilelang/language/ascend_tile.py`, tilelang-ascend 0.1.4: the generated call has
        the data's element count, whatever the mask's size.
    """,
    bad=select_example(mask='(128,), "uint8"'),
    good=select_example(mask='(64 * 128 // 8,), "uint8"'),
    subjects=kernels,
    check=check,
)
