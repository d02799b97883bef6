from collections.abc import Iterator

from tl_lint.analysis.operands import crossings

from .._kernels import Kernel, kernels
from .._rule import Report, Rule, Severity
from ._crossings import after_product


def check(kernel: Kernel) -> Iterator[Report]:
    if not crossings(kernel):
        return
    from tl_lint.analysis.lowering.crossings import reloads  # most kernels do without it

    for copy, store in reloads(kernel):
        name = store.writes[0].buffer.name
        yield Report(
            store.site,
            f"The compiler finishes the copy of line {copy.site.line} inside this loop, once for each row, so each row "
            f"loads `{name}` again and undoes the rows before it. Use `{name}` in a `T.tile` operation first, or store "
            "into another buffer.",
            related=((copy.site, "the copy from L0C"),),
        )


_SCALING = """
    scale_ub = T.alloc_ub((64,), "float32")
    T.tile.fill(scale_ub, 2.0)
    T.copy(acc, y_ub)
    {}
    for i, j in T.Parallel(64, 64):
        y_ub[i, j] = y_ub[i, j] * scale_ub[i]
"""

RULE = Rule(
    code="TL546",
    name="reloaded-in-parallel",
    severity=Severity.ERROR,
    summary="A tile from L0C is first used, in place, by a `T.Parallel` loop that goes row by row",
    reason="""
        A copy from L0C to UB goes through a hidden workspace, and the compiler puts its second half just before the
        first statement that reads the tile. A `T.Parallel` loop with one operand for each row becomes a loop over rows,
        and the load lands inside it.
    """,
    evidence="""
        The source that tilelang-ascend 0.1.4 generates has the load in the row loop
        (`src/transform/ascend_workspace_reduction.cc`), and only the last row is scaled on pto-isa's CPU back end.
    """,
    bad=after_product(_SCALING.replace("    {}\n", "")),
    good=after_product(_SCALING.format("T.tile.relu(y_ub, y_ub)")),
    subjects=kernels,
    check=check,
)
