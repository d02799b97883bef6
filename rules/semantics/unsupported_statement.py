import ast
from collections.abc import Iterator

from tl_lint.readers.tilelang.spelling import in_own_file

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_OUTSIDE = "Move it into the factory."
_STATEMENTS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Break: ("break", "Put the rest of the loop under an `if`, shorten the loop, or call `T.loop_break()`."),
    ast.Continue: ("continue", "Put the rest of the loop's body under the opposite `if`."),
    ast.Return: ("return", "Put the rest under the opposite `if`; a macro gives results through its buffers."),
    ast.Import: ("import", _OUTSIDE),
    ast.ImportFrom: ("import", _OUTSIDE),
    ast.Try: ("try", _OUTSIDE),
    ast.FunctionDef: ("def", _OUTSIDE),
    ast.ClassDef: ("class", _OUTSIDE),
    ast.Match: ("match", "Use `if` and `elif`."),
    ast.Delete: ("del", "Remove it: the memory planner, not `del`, frees buffers."),
    ast.Global: ("global", "Remove it, and keep changing values in a `T.alloc_var`."),
    ast.Nonlocal: ("nonlocal", "Remove it, and keep changing values in a `T.alloc_var`."),
}


def check(kernel: TracedKernel) -> Iterator[Report]:
    for note in kernel.notes:
        if note.kind == "statement" and type(note.site.node) in _STATEMENTS:
            keyword, advice = _STATEMENTS[type(note.site.node)]
            site = in_own_file(kernel, note.site, note.context.macro_calls)
            yield Report(site.header, f"A kernel or macro cannot contain `{keyword}`. {advice}")


RULE = Rule(
    code="TL503",
    name="unsupported-statement",
    severity=Severity.ERROR,
    summary="A kernel or macro contains `break`, `continue`, `return` or another statement that the parser lacks",
    reason="""
        Device code consists of assignments, calls, `for`, `while`, `if`, `with`, `assert` and `pass`. `T.loop_break()`
        leaves a loop, but crashes the compiler under `TL_ASCEND_AUTO_CV_COMBINE`.
    """,
    evidence="""
        Confirmed on tilelang-ascend 0.1.4: the parser stops with "Visitor of AST node is not implemented", and crashes
        on a `return` in a macro. `return 0` in a kernel is emitted into a `void` function.
    """,
    bad=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        for i in T.serial(64):
            if i % 2 != vid:
                continue
            T.copy(X[i, 0], line)
            T.copy(line, Y[i, 0])
    """),
    good=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        for i in T.serial(64):
            if i % 2 == vid:
                T.copy(X[i, 0], line)
                T.copy(line, Y[i, 0])
    """),
    subjects=kernels,
    check=check,
)
