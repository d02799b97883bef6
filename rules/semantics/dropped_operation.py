from collections.abc import Iterator

from tl_lint.readers.tilelang.spelling import enclosing_function
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._examples import with_helper
from .._kernels import Kernel, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.discarded:
        if op.kind is not OpKind.UNKNOWN or op.name.startswith("tile."):
            function = op.call and enclosing_function(op.call.site)
            helper = f"`{function.name}`" if function else "the helper"
            message = f"This `T.{op.name}` never reaches the kernel: {helper} is a plain function, and throws the "
            yield Report(op.site, f"{message}operation away. Decorate it with `@T.macro`.", group=function)


def _example(decorator: str) -> Example:
    helper = f"""{decorator}
        def negate(tile):
            T.tile.mul(tile, tile, -1.0)
    """
    body = """
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        negate(x_ub)
        T.copy(x_ub, Y)
    """
    return with_helper(helper, body)


RULE = Rule(
    code="TL507",
    name="dropped-operation",
    severity=Severity.ERROR,
    summary="A plain helper function calls an operation and discards it",
    reason="""
        `T.copy`, `T.tile.*` and the flags only build an expression. The parser makes a statement of it in a prim_func
        or a macro, but Python runs a plain function, and there the expression is lost. A plain function may return one
        operation, or pass each to `T.evaluate`.
    """,
    evidence="""
        Confirmed on tilelang-ascend 0.1.4: it compiles without a message, and the generated source lacks the call.
    """,
    bad=_example(""),
    good=_example("\n        @T.macro"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
