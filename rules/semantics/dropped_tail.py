import ast
from collections.abc import Iterator

from tl_lint.analysis.coverage.tails import dropped_tails
from tl_lint.readers.divisions import Division
from tl_lint.readers.tilelang.spelling import dsl_prefix
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Edit, Fix, Report, Rule, Safety, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    outputs = kernel.outputs or ()
    for division, tail in kernel.analysis(dropped_tails):
        tiles = division.dividend // division.divisor
        site, name = division.sites[0], tail.tensor.name
        dimension = f"dimension {tail.axis} of " if len(tail.tensor.shape or ()) > 1 else ""
        yield report_on(
            kernel,
            site,
            f"{division.dividend} // {division.divisor} rounds down to {tiles}{{arguments}}, so the last "
            f"{tail.size - tail.reached} of {tail.size} in {dimension}`{name}` are never "
            f"{'written' if tail.is_written else 'read'}. Use `T.ceildiv`.",
            fix=_round_up(kernel, division),
            weight=tail.tensor.position in outputs,
            severity=None if tail.tensor.position in outputs else Severity.WARNING,
        )


def _round_up(kernel: TracedKernel, division: Division) -> Fix | None:
    prefix = dsl_prefix(kernel, division.sites[0])
    if prefix is None or not division.in_factory:
        return None
    edits = [
        Edit(site.span, f"{prefix}ceildiv({site.at(site.node.left).text}, {site.at(site.node.right).text})")
        for site in division.sites
        if isinstance(site.node, ast.BinOp)
    ]
    return Fix(f"Round up with `{prefix}ceildiv`", Safety.UNSAFE, tuple(sorted(edits)))


RULE = Rule(
    code="TL542",
    name="dropped-tail",
    severity=Severity.ERROR,
    summary="A grid or loop counts its tiles with `//`, and never reaches the end of a tensor",
    reason="""
        `size // tile` rounds down, so a last partial tile is skipped, and a tensor smaller than one tile gets no work
        at all. `T.ceildiv` includes it, and `T.copy` clamps the rows and columns that it moves to the tensor's shape.

        It is an error for a tensor in `out_idx`, whose end stays uninitialised. For other tensors it is a warning,
        since other code may deal with the rest. The fix is unsafe: the last tile is padded with zeros, which is wrong
        for a maximum or an exponential, and element indexes may need a guard.
    """,
    evidence="""
        On tilelang-ascend 0.1.4 the launch has exactly the blocks that `T.Kernel` is given. A copy of 32 rows in tiles
        of 12 leaves the last 8 unwritten on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((24, 64), "float32")
        for tile in T.serial(64 // 24):
            T.copy(X[tile * 24, vid * 64], x_ub)
            T.copy(x_ub, Y[tile * 24, vid * 64])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((24, 64), "float32")
        for tile in T.serial(T.ceildiv(64, 24)):
            T.copy(X[tile * 24, vid * 64], x_ub)
            T.copy(x_ub, Y[tile * 24, vid * 64])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(check),
    fix=Safety.UNSAFE,
)
