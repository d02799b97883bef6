from collections.abc import Iterator

from tl_lint.analysis.operands import is_computed_scalar, named, tile
from tl_lint.readers.tilelang.spelling import is_string, string_edit
from tl_lint.targets.fork.vector import MASK_REGISTER_SELECT, SCALAR_SELECT, TENSOR_SELECT

from .._kernels import Kernel, kernels
from .._rule import Fix, Report, Rule, Safety, Severity
from ._examples import select_example


def check(kernel: Kernel) -> Iterator[Report]:
    for op in named(kernel, "select"):
        mode, other = op.arguments.get("selMode"), op.arguments.get("src1")
        if is_computed_scalar(other) and mode in (TENSOR_SELECT, MASK_REGISTER_SELECT):
            kind, needed = "a scalar", SCALAR_SELECT
        elif tile(op, "src1") and mode == SCALAR_SELECT:
            kind, needed = "a tile", TENSOR_SELECT
        else:
            continue
        site = op.site_of("selMode")
        is_fixable = is_string(site) and not op.context.macro_calls  # another call may pass the other kind
        fix = Fix(f'Write "{needed}"', Safety.SAFE, (string_edit(site, needed),)) if is_fixable else None
        yield Report(site, f'`src1` is {kind}, which "{mode}" does not take. Use "{needed}".', fix)


RULE = Rule(
    code="TL327",
    name="select-mode-mismatch",
    severity=Severity.ERROR,
    summary="The `VSEL_*` mode of `T.tile.select` does not fit its second source",
    reason="""
        A scalar `src1` needs `VSEL_TENSOR_SCALAR_MODE`. A tile needs `VSEL_TENSOR_TENSOR_MODE` or `VSEL_CMPMASK_SPR`.
        Where the mask came from plays no part.
    """,
    evidence="The asserts of `select` in `tilelang/language/ascend_tile.py`, tilelang-ascend 0.1.4.",
    bad=select_example(select='0.0, "VSEL_CMPMASK_SPR"'),
    good=select_example(),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
