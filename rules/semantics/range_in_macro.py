import ast
from collections.abc import Iterator

from tl_lint.readers.tilelang.spelling import dsl_prefix, enclosing_function

from .._examples import with_helper
from .._kernels import TracedKernel, kernels
from .._rule import Edit, Example, Fix, Report, Rule, Safety, Severity
from ._calls import place_of


def check(kernel: TracedKernel) -> Iterator[Report]:
    for loop in kernel.loops:
        call = loop.call
        if loop.kind != "range" or not call or not call.macro or not isinstance(call.site.node, ast.Call):
            continue
        macro, callee = enclosing_function(call.site), call.site.node.func
        if not macro or ast.unparse(callee) != "range" or "hygienic" in "".join(map(ast.unparse, macro.decorator_list)):
            continue
        prefix, site = dsl_prefix(kernel, call.site), place_of(kernel, call)
        fix = None
        if prefix is not None and site.node is callee and len(call.args) < 3:
            fix = Fix(f"Use `{prefix}serial`", Safety.SAFE, (Edit(site.span, f"{prefix}serial"),))
        yield Report(
            site, f"In the macro `{macro.name}`, `range` is Python's own and no device loop. Use `T.serial`.", fix
        )


def _example(loop: str) -> Example:
    macro = f"""
        @T.macro
        def double_rows(tile):
            for row in {loop}(64):
                T.tile.mul(tile[row, :], tile[row, :], 2.0)
    """
    body = """
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        double_rows(x_ub)
        T.copy(x_ub, Y)
    """
    return with_helper(macro, body)


RULE = Rule(
    code="TL504",
    name="range-in-macro",
    severity=Severity.ERROR,
    summary="A macro loops over `range`",
    reason="`range` means `T.serial` only in the prim_func itself. A macro sees the names around its own definition.",
    evidence="Confirmed on tilelang-ascend 0.1.4: a parser error, followed by a segmentation fault.",
    bad=_example("range"),
    good=_example("T.serial"),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
