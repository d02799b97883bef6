import ast
from collections.abc import Iterator

from tl_lint.readers.tilelang.spelling import in_own_file

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_PYTHON_ITERATORS = ("enumerate", "zip", "reversed", "sorted")


def check(kernel: TracedKernel) -> Iterator[Report]:
    for note in kernel.notes:
        node = note.site.node
        if note.kind != "iterable":
            continue
        is_iterator = isinstance(node, ast.Call) and getattr(node.func, "id", None) in _PYTHON_ITERATORS
        if is_iterator or isinstance(note.value, (list, tuple, dict, range, str)):
            message = "A `for` in a kernel runs on the device, so it cannot iterate over a Python object. Loop over "
            message += "`T.serial(n)` and compute from the index, or call a macro once for each item."
            yield Report(in_own_file(kernel, note.site, note.context.macro_calls), message)


RULE = Rule(
    code="TL505",
    name="unsupported-loop",
    severity=Severity.ERROR,
    summary="A `for` in a kernel iterates over a list, `enumerate`, `zip` or `reversed`",
    reason="The parser unrolls nothing. It takes `range` and the DSL's own loops, such as `T.serial` and `T.Parallel`.",
    evidence="""
        Confirmed on tilelang-ascend 0.1.4: the parser stops with "Expect the for loop to be one of the following".
    """,
    bad=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        for row in reversed(range(64)):
            T.copy(X[row, 0], line)
            T.copy(line, Y[row, 0])
    """),
    good=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        for i in range(64):
            T.copy(X[63 - i, 0], line)
            T.copy(line, Y[63 - i, 0])
    """),
    subjects=kernels,
    check=check,
)
