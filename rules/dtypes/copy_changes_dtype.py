from collections.abc import Iterator

from tl_lint.analysis.operands import Copy, copies
from tl_lint.base.wording import listed
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.fork.cube import COPY_TARGETS, STORES_FROM_L0C
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import FORK_AND_950, BackEnd

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity
from ._examples import tensors
from ._reports import with_dtype_arguments


def check(kernel: Kernel) -> Iterator[Report]:
    for copy in copies(kernel):
        op, source, target = copy
        if source.dtype == target.dtype or not (source.dtype and target.dtype and source.memory and target.memory):
            continue
        change = f"`{source.name}` is {source.dtype} and `{target.name}` is {target.dtype}"
        if kernel.toolchain.is_950:
            is_relaid = source.memory is Memory.UB and (target.memory is Memory.L1 or target.has_layout)
            if op.context.vector_function or is_relaid or (source.memory is Memory.L0C and op.name == "copy"):
                continue
            advice = "Give both one dtype, and convert inside `T.SimtVF` or `T.SimdVF`."
            report = Report(op.site, f"{change}, but this `T.{op.name}` cannot convert. {advice}")
        elif target.memory not in COPY_TARGETS.get(source.memory, ()) or copy.path == (Memory.UB, Memory.UB):
            continue
        elif source.memory is not Memory.L0C:
            report = _without_conversion(kernel, copy, change)
        elif target.dtype in (stores := STORES_FROM_L0C.get(source.dtype, (target.dtype,))):
            continue
        else:
            message = f"{change}, but {source.dtype} leaves L0C only as {listed(stores)}. "
            report = Report(op.site, f"{message}Copy it out unchanged, and convert it in UB with `T.tile.cast`.")
        yield with_dtype_arguments(kernel, report, source.dtype, target.dtype)


def _without_conversion(kernel: Kernel, copy: Copy, change: str) -> Report:
    path = " to ".join(memory.label for memory in copy.path if memory)
    advice = "Give both one dtype, and convert in UB with `T.tile.cast`."
    if Memory.UB not in copy.path or kernel.toolchain.back_ends == (BackEnd.ASCENDC,):
        return Report(copy.op.site, f"{change}, but a copy from {path} cannot convert. {advice}")
    in_ub, outside = (copy.source, copy.target) if copy.source.memory is Memory.UB else (copy.target, copy.source)
    message = f"{change}. A copy from {path} cannot convert on `ascendc`, and `pto` converts inside `{in_ub.name}`"
    if BITS[outside.dtype or ""] > BITS[in_ub.dtype or ""]:
        return Report(copy.op.site, f"{message}, which is too small for the {outside.dtype} values. {advice}")
    effect = "which overwrites it" if in_ub is copy.source else "with no flag after the load"
    return Report(copy.op.site, f"{message}, {effect}. {advice}", severity=Severity.WARNING)


RULE = Rule(
    code="TL310",
    name="copy-changes-dtype",
    severity=Severity.ERROR,
    summary="`T.copy` changes the dtype on a path that cannot convert",
    reason="""
        Only two copies convert: UB to UB, and float32 out of L0C into float16 or bfloat16. Between GM and UB, the
        `pto` back end converts in place within the UB buffer. That is an error when the tensor's dtype is the wider
        one, and a warning otherwise.

        In the 950 dialect, `T.copy` converts out of L0C and inside a vector function. The compiler refuses any other.
    """,
    evidence="""
        On `ascendc`, tilelang-ascend 0.1.4 passes tensors of two types to a template over one
        (`src/tl_templates/ascend/common.h`). On `pto`, run on pto-isa's CPU back end, loading float32 into a float16
        buffer overwrites the next buffer. L0C's conversions are those of catlass's `copy_l0c_to_gm.hpp`.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)  # X is float16
        T.copy(x_ub, Y)
        """,
        parameters=tensors("float16", "float32"),
    ),
    good=in_kernel(
        """
        x_in = T.alloc_ub((64, 128), "float16")
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_in)
        T.tile.cast(x_ub, x_in, "CAST_NONE", 64 * 128)
        T.copy(x_ub, Y)
        """,
        parameters=tensors("float16", "float32"),
    ),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
