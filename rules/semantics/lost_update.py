import ast
from collections.abc import Iterator

from tl_lint.ir.buffers import Buffer, Region
from tl_lint.python.values import SCALARS
from tl_lint.readers.tilelang.rebinding import lost_updates
from tl_lint.readers.tilelang.spelling import in_own_file
from tl_lint.readers.tilelang.traced import Binding
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    for binding, block, reader, is_carried, is_used_inside in lost_updates(kernel):
        name, site = binding.name, binding.site
        if (
            kernel.toolchain.is_950
            and not is_carried
            and not (type(binding.value) in SCALARS and type(block) is ast.If)
        ):
            continue  # a number keeps its new value there, and anything else is out of scope
        kind = {ast.If: "`if`", ast.With: "`with`"}.get(type(block), "loop")
        stale = "the next trip starts from the old value" if is_carried else f"line {reader.lineno} reads the old value"
        message = f"This makes a new `{name}` that ends with the {kind} of line {block.lineno}: {stale}. "
        if kernel.toolchain.is_950:
            effect = "every trip starts from the old value" if is_carried else f"line {reader.lineno} always gets it"
            message = f"Python makes this assignment once, while it reads the {kind} of line {block.lineno}: {effect}. "
        related = ((site.at(reader), f"`{name}` is unchanged here"),)
        place = in_own_file(kernel, site, binding.context.macro_calls)
        severity = Severity.WARNING if is_used_inside else None
        yield Report(place, message + _advice(binding, block), related=related, severity=severity)


def _advice(binding: Binding, block: ast.stmt) -> str:
    if isinstance(binding.value, (Buffer, Region)):
        return "Allocate one buffer with a leading slot dimension, and compute the slot."
    computed = "Use `T.if_then_else`" if isinstance(block, ast.If) else "Compute it from the loop variable"
    return f"{computed}, or declare it with `T.alloc_var`."


RULE = Rule(
    code="TL502",
    name="lost-update",
    severity=Severity.ERROR,
    summary="A name is assigned in a loop or branch, and read where the assignment does not reach",
    reason="""
        In a kernel, every block is a scope and `name = value` declares a constant. Assigning to a name from outside
        the block hides it until the block ends, even under a condition that is known at compile time. Only a
        `T.alloc_var` changes. Under `TL_ASCEND_AUTO_CV_COMBINE` that works on the Cube side alone, so prefer an
        expression of the loop variable.

        It is a warning when the block uses the new value too, since hiding the old one may be the intent.

        In the 950 dialect Python runs the body of a loop or a run-time `if` once, so a number that is assigned there
        holds afterwards whichever way the kernel goes.
    """,
    evidence="Confirmed on tilelang-ascend 0.1.4: the generated source indexes with the first value on every trip.",
    bad=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        row = 0
        for i in T.serial(32):
            T.copy(X[row, 0], line)
            T.copy(line, Y[i, 0])
            row += 2
    """),
    good=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        for i in T.serial(32):
            T.copy(X[2 * i, 0], line)
            T.copy(line, Y[i, 0])
    """),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
