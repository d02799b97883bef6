from collections.abc import Iterator

from tl_lint.ir.kernel import Section, walk
from tl_lint.readers.tilelang.spelling import in_own_file
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import Kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._examples import on_tile


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops:
        function = op.context.vector_function
        if not function or not is_compiled(kernel, op.context):
            continue
        # A parameter whose annotation is not known may be a scalar.
        in_gm = [each.buffer for each in op.reads + op.writes if each.buffer.memory is Memory.GM and each.starts]
        if in_gm and function.name == "SimdVF":
            message = f"`{in_gm[0].name}` is in GM, which `T.SimdVF` cannot reach. "
            advice = "Copy it through UB outside the block, or read a scalar into a name before it."
            yield Report(op.site, message + advice, group=(function.call.site, in_gm[0].site))
        for target in (each.buffer for each in op.writes if each.buffer.memory is Memory.VAR):
            if kernel.context_of(target).vector_function is not function:
                message = (
                    f"`{target.name}` is a variable from outside this `T.{function.name}`, which cannot assign it. "
                )
                yield Report(op.site, f"{message}Declare it inside, or pass the value out through a UB buffer.")
    for outer in (each for each in kernel.sections if each.is_vector_function):
        for inner in (each for each in walk(outer.body) if isinstance(each, Section) and each.is_vector_function):
            message = f"This `T.{inner.name}` is inside the `T.{outer.name}` of line {outer.call.site.line}. "
            yield Report(in_own_file(kernel, inner.call.site, [inner.call.macro]), f"{message}Put one after the other.")


_BODY = """
    with T.SimdVF():
        for i in T.serial(64):
            T.simd.vsts(x_ub[i, 0], T.simd.vld({}[i, 64]))
"""

RULE = Rule(
    code="TL561",
    name="refused-in-vector-function",
    severity=Severity.ERROR,
    summary="A vector function touches what it cannot reach, or holds another",
    reason="""
        `T.SimdVF` works on registers and UB alone, so even one element of a tensor has to be read outside it.
        Neither kind of vector function can assign a `T.alloc_var` from outside, or be inside another.
    """,
    evidence="TileLang 0.1.16 stops in `tilelang/ascend/analysis/vf_checker.py`, or in its code generator.",
    bad=on_tile(_BODY.format("X")),
    good=on_tile(_BODY.format("x_ub")),
    subjects=kernels,
    holds_for=ASCEND_950,
    check=check,
)
