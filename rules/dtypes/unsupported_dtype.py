from collections.abc import Iterator, Mapping

from tl_lint.analysis.operands import is_computed_scalar, tile, vector_operations
from tl_lint.base.wording import listed
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.targets.dtypes import BITS, ONLY_ON_950
from tl_lint.targets.operations import Dtypes
from tl_lint.targets.toolchain import BackEnd

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity
from ._examples import tensors
from ._reports import ASSUMED_PLATFORM, with_dtype_arguments

_DATA_PARAMETERS = ("src0", "src", "buffer", "dst")


def check(kernel: Kernel) -> Iterator[Report]:
    candidates = kernel.toolchain.back_ends
    for name, ops in vector_operations(kernel).items():
        for op in ops if ops[0].spec.dtypes else ():
            parameter = next((each for each in _DATA_PARAMETERS if each in op.arguments), "")
            region = tile(op, parameter)
            dtype = region and region.buffer.dtype
            if not region or not dtype or (dtype in ("float16", "float32") and not name.startswith("bitwise")):
                continue
            forms = _forms(op)
            accepting = {each for each in BackEnd for form in forms if dtype in (form[each] or (dtype,))}
            if accepting.isdisjoint(candidates):
                report = _report(kernel, op, region.buffer, forms[0], BackEnd.PTO_A5 in accepting)
                yield with_dtype_arguments(kernel, report, dtype)


def _forms(op: Op) -> list[Mapping[BackEnd, Dtypes]]:
    """What the tile form and the scalar form take, as far as each may be meant."""
    src1, spec = op.arguments.get("src1"), op.spec
    if not spec.scalar_dtypes or tile(op, "src1"):
        return [spec.dtypes]
    is_scalar = isinstance(src1, Region) or is_computed_scalar(src1)
    return [spec.scalar_dtypes] if is_scalar else [spec.dtypes, spec.scalar_dtypes]


def _report(kernel: Kernel, op: Op, buffer: Buffer, form: Mapping[BackEnd, Dtypes], works_on_a5: bool) -> Report:
    back_end, *others = kernel.toolchain.back_ends
    supported = form[back_end] or ()
    widths = sorted({BITS[each] for each in supported})
    is_by_width = len(supported) == sum(BITS[each] in widths for each in BITS.keys() - ONLY_ON_950)
    takes = f"dtypes of {listed(map(str, widths))} bits" if is_by_width else listed(supported)
    message = f"`T.{op.name}` does not take {buffer.dtype} (`{buffer.name}`). On {back_end.value} it takes {takes}. "
    message += "Convert with `T.tile.cast` first."
    is_assumed = back_end is BackEnd.PTO and kernel.toolchain.platform_is_assumed and works_on_a5
    is_proven = BackEnd.ASCENDC not in (back_end, *others) and not is_assumed
    severity = Severity.ERROR if is_proven else Severity.WARNING
    return Report(
        op.site,
        message + ASSUMED_PLATFORM * is_assumed,
        weight=is_proven,
        severity=severity,
        group=(kernel.site.node, buffer.dtype),
    )


_BFLOAT16 = tensors("bfloat16", "bfloat16")

RULE = Rule(
    code="TL321",
    name="unsupported-dtype",
    severity=Severity.ERROR,
    summary="A vector operation gets a dtype that the platform has no instruction for",
    reason="""
        There is no scalar fall-back. A2 and A3 have no bfloat16 or 8-bit arithmetic, no integer division, and no
        32-bit bitwise `and`, `or` or `xor`; A5 has most of these. Transcendental functions take float16 and float32
        only.

        On `pto` this is an error. It is a warning on `ascendc`, whose limits come from upstream's API pages, and when
        the platform is only assumed to be A3.
    """,
    evidence="The `static_assert`s in `include/pto/npu/{a2a3,a5}/` of the pto-isa in tilelang-ascend 0.1.4.",
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((64, 128), "bfloat16")
        T.copy(X, x_ub)
        T.tile.mul(x_ub, x_ub, x_ub)
        T.copy(x_ub, Y)
        """,
        parameters=_BFLOAT16,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((64, 128), "bfloat16")
        wide = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.tile.cast(wide, x_ub, "CAST_NONE", 64 * 128)
        T.tile.mul(wide, wide, wide)
        T.tile.cast(x_ub, wide, "CAST_RINT", 64 * 128)
        T.copy(x_ub, Y)
        """,
        parameters=_BFLOAT16,
    ),
    subjects=kernels,
    check=check,
)
