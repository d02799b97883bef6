import ast
from collections.abc import Iterator

from tl_lint.readers.tilelang.mentions import variables
from tl_lint.readers.tilelang.spelling import enclosing_function, in_own_file
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    for note in kernel.notes:
        node = note.site.node
        if note.kind != "undefined" or not isinstance(node, ast.Name):
            continue
        function = enclosing_function(note.site)
        stores = variables(note.site.source, function, node.id, ast.Store) if function else ()
        earlier = [each for each in stores if each.lineno < node.lineno]
        if earlier:
            definition = note.site.at(max(earlier, key=lambda each: each.lineno))
            message = f"`{node.id}` is undefined here: the one of line {definition.line} ended with its block. "
            message += "Define it before the block, with `T.if_then_else` or `T.alloc_var` if its value depends on it."
            site = in_own_file(kernel, note.site, note.context.macro_calls)
            yield Report(site, message, related=((definition, "it is defined only inside this block"),))


RULE = Rule(
    code="TL506",
    name="out-of-scope-name",
    severity=Severity.ERROR,
    summary="A name is used after the block that defines it",
    reason="""
        In a kernel, each `for`, `while`, `with` and `if` is a scope, even an `if` that is decided at compile time. A
        scalar or buffer that both arms define is gone after them. Choose compile-time values in the factory, or with a
        conditional expression. In the 950 dialect only what the kernel computes or allocates ends with its block, and
        an `if` that Python decides is no block.
    """,
    evidence='Confirmed on tilelang-ascend 0.1.4: the parser stops with "Undefined variable".',
    bad=in_kernel("""
        x_ub = T.alloc_ub((32, 128), "float32")
        if vid == 0:
            top = 0
        else:
            top = 32
        T.copy(X[top, 0], x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
    """),
    good=in_kernel("""
        x_ub = T.alloc_ub((32, 128), "float32")
        top = T.if_then_else(vid == 0, 0, 32)
        T.copy(X[top, 0], x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
    """),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
