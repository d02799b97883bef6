from collections.abc import Iterator

from tl_lint.analysis.operands import named, tile
from tl_lint.ir.buffers import Buffer
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.toolchain import BackEnd

from .._kernels import Kernel, Op, kernels
from .._rule import Report, Rule, Severity
from ._examples import select_example
from ._reports import with_dtype_arguments


def check(kernel: Kernel) -> Iterator[Report]:
    severity = Severity.WARNING if BackEnd.ASCENDC in kernel.toolchain.back_ends else None
    for op in named(kernel, "compare", "select"):
        parameter = op.spec.mask or ""
        mask = tile(op, parameter)
        dtype = mask and mask.buffer.dtype
        if mask and dtype and not is_integer(dtype) and dtype != "bool" and _is_read(kernel, mask.buffer, op):
            message = f"The mask `{mask.buffer.name}` is {dtype}, but `T.{op.name}` packs one bit for each element. "
            message += "Allocate it as uint8; to get 0 and 1 as numbers, select between them."
            yield with_dtype_arguments(kernel, Report(op.site_of(parameter), message, severity=severity), dtype)
    for op in named(kernel, "gather_mask"):
        pattern = tile(op, "src1Pattern")
        if pattern and pattern.buffer.dtype not in (None, "uint32"):
            message = f"The pattern `{pattern.buffer.name}` is {pattern.buffer.dtype}. Allocate it as uint32."
            yield Report(op.site_of("src1Pattern"), message)


def _is_read(kernel: Kernel, mask: Buffer, since: Op) -> bool:
    return any(region.buffer.storage is mask.storage for op in kernel.ops[since.order :] for region in op.reads)


RULE = Rule(
    code="TL323",
    name="mask-dtype",
    severity=Severity.ERROR,
    summary="A mask is not an integer buffer",
    reason="""
        `T.tile.compare` writes one bit for each element, not 0.0 and 1.0, and `T.tile.select` reads those bits. The
        mask should be uint8. A pattern buffer for `T.tile.gather_mask` must be uint32.

        On `ascendc` a floating-point mask is a warning: the comparison builds, and only its reader goes wrong.
    """,
    evidence="""
        tilelang-ascend 0.1.4 lowers a float32 mask without a message, and the `pto` build fails. The pattern's dtype
        is asserted in `tilelang/language/ascend_tile.py`.
    """,
    bad=select_example(mask='(64, 128), "float32"'),
    good=select_example(),
    subjects=kernels,
    check=check,
)
