from collections.abc import Iterator

from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Op
from tl_lint.targets.dtypes import is_float
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import Kernel, is_compiled, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import in_kernel

_ONE_DTYPE = ("src0", "src1")


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops:
        if op.name.startswith("simd.") and is_compiled(kernel, op.context) and (problem := _problem(op)):
            yield report_on(kernel, op.site, f"{problem}{{arguments}}. Convert with `T.simd.vcvt` first.")


def _problem(op: Op) -> str | None:
    """Integers stand in for the bits of floats all the time, so only two floating-point dtypes are compared."""
    first, second = (
        _float_dtype(op.region(name)) for name in (("src", "addr") if op.name == "simd.vsts" else _ONE_DTYPE)
    )
    if not first or not second or first == second:
        return None
    if op.name == "simd.vsts":
        return f"This stores the bits of a {first} register in `{op.writes[0].buffer.name}`, which is {second}"
    return f"`T.{op.name}` takes two registers of one dtype, but gets {first} and {second}"


def _float_dtype(region: Region | None) -> str | None:
    return region.dtype if region and region.form is not Form.ELEMENT and is_float(region.dtype or "") else None


_BODY = """
    x_ub = T.alloc_shared((64,), "float32")
    y_ub = T.alloc_shared((64,), "bfloat16")
    T.copy(X, x_ub)
    with T.SimdVF():
        x = T.simd.vld(x_ub[0])
        T.simd.vsts(y_ub[0], {}, dist="PK_B32")
    T.copy(y_ub, Y)
"""
_TENSORS = 'X: T.Tensor((64,), "float32"), Y: T.Tensor((64,), "bfloat16")'

RULE = Rule(
    code="TL565",
    name="register-dtype",
    severity=Severity.WARNING,
    summary="A SIMD instruction joins registers or a buffer of different floating-point dtypes",
    reason="""
        A load gives the buffer's dtype and a store writes the register's bits: neither converts. TileLang 0.1.16
        checks nothing, and casts the pointer. To keep the bits on purpose, say so with `T.reinterpret`.
    """,
    bad=in_kernel(_BODY.format("x"), parameters=_TENSORS),
    good=in_kernel(_BODY.format('T.simd.vcvt(x, "bfloat16")'), parameters=_TENSORS),
    subjects=kernels,
    holds_for=ASCEND_950,
    check=check,
)
