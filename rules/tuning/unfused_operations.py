from collections.abc import Iterator
from itertools import pairwise

from tl_lint.analysis.flow.uses import is_only_reader
from tl_lint.ir.buffers import Form, Region
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity

_FUSABLE = ("float16", "float32")
_SYNCHRONISATION = (OpKind.BARRIER, OpKind.SET_FLAG, OpKind.WAIT_FLAG)


def check(kernel: Kernel) -> Iterator[Report]:
    ops = [op for op in kernel.ops if op.kind not in _SYNCHRONISATION]
    for op in ops:
        limit = op.arguments.get("src1")
        if op.name == "tile.max" and isinstance(limit, (int, float)) and limit == 0 and _result(op):
            yield Report(op.site, "`T.tile.max` with 0 is `T.tile.relu`, which needs no scalar operand.")
    for first, second in pairwise(ops):
        if first.context == second.context and (remedy := _fusion(kernel, first, second)):
            message = f"`T.{first.name}` and the `T.{second.name}` after it {remedy}. The rounding changes slightly."
            yield Report(first.site, message, related=((second.site, "its only use"),))


def _result(op: Op) -> Region | None:
    target = op.target
    return target if target and target.buffer.dtype in _FUSABLE else None


def _same(first: Region | None, second: Region | None) -> bool:
    return bool(
        first
        and second
        and (first.buffer, first.starts, first.extents) == (second.buffer, second.starts, second.extents)
    )


def _fusion(kernel: Kernel, first: Op, second: Op) -> str | None:
    between, target = _result(first), second.target
    left, right = second.region("src0"), second.region("src1")
    if between is None or not (_same(between, target) or is_only_reader(kernel, first, second)):
        return None
    if (first.name, second.name) == ("tile.sqrt", "tile.reciprocal") and _same(between, left):
        return "are one `T.tile.rsqrt`, which is an estimate as `reciprocal` is"
    accumulates = (_same(left, target) and _same(right, between)) or (_same(right, target) and _same(left, between))
    if (first.name, second.name) == ("tile.mul", "tile.add") and accumulates and not _same(between, target):
        factor = first.region("src1")
        return f"are one `T.tile.{'mul_add_dst' if factor and factor.form is not Form.ELEMENT else 'axpy'}`"
    return None


_BODY = """
    x = T.alloc_ub((128,), "float32")
    total = T.alloc_ub((128,), "float32")
    T.copy(X[vid, 0], x)
    T.copy(X[vid + 2, 0], total)
    {}
    T.copy(total, Y[vid, 0])
"""

RULE = Rule(
    code="TL215",
    name="unfused-operations",
    severity=Severity.ADVICE,
    summary="Two tile operations have one fused instruction",
    reason="""
        A product that is only added to an accumulator is `T.tile.mul_add_dst`, or `T.tile.axpy` with a scalar factor.
        The reciprocal of a square root is `T.tile.rsqrt`. Both are estimates, so a division is left as it is.
        A maximum with 0 is `T.tile.relu`. Fusing saves an
        instruction and often a buffer. It changes the rounding, so run the precision tests again.
    """,
    bad=in_kernel(_BODY.format("T.tile.mul(x, x, 0.5)\n    T.tile.add(total, total, x)")),
    good=in_kernel(_BODY.format("T.tile.axpy(total, x, 0.5)")),
    subjects=kernels,
    check=check,
)
