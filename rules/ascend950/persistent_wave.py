from collections.abc import Iterator

from tl_lint.analysis.counters import uneven_waves
from tl_lint.ir.symbolic import bounds
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import Kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity
from ._examples import in_kernel


def check(kernel: Kernel) -> Iterator[Report]:
    for loop, workers in kernel.analysis(uneven_waves):
        if not loop.wave or not is_compiled(kernel, loop.context):
            continue
        size, skips = loop.wave.size, bounds(workers - loop.wave.size)[1] < 0
        outcome = "no core takes the rest of a wave" if skips else "some items are taken twice"
        yield report_on(
            kernel,
            (loop.call and loop.call.site_of("wave_size")) or loop.site,
            f"A wave of this loop has {size} items, but its index takes {workers} values{{arguments}}, so {outcome}. "
            f"Make the wave {workers}, or change the grid.",
            weight=skips,
            severity=None if skips else Severity.WARNING,
        )


_BODY = """
    # with T.Kernel(8) as core
    row_ub = T.alloc_shared((128,), "float32")
    for row in T.Persistent([64], {}, core):
        T.copy(X[row, :], row_ub)
        T.copy(row_ub, Y[row, :])
"""

RULE = Rule(
    code="TL563",
    name="persistent-wave",
    severity=Severity.ERROR,
    summary="The wave of a `T.Persistent` loop is not the number of cores that share it",
    reason="""
        On trip `w` a core takes item `w * wave_size + index`. That covers the domain only if the index takes every
        value below `wave_size`. With fewer cores, items are skipped. With more, some are done twice, which is a
        warning: it is slow, and wrong for an atomic or in-place update.
    """,
    evidence="`PersistentFor` in `src/ir.cc` of TileLang 0.1.16 builds that loop, and never sees the grid.",
    bad=in_kernel(_BODY.format(16), blocks=8),
    good=in_kernel(_BODY.format(8), blocks=8),
    subjects=kernel_variants,
    holds_for=ASCEND_950,
    needs_launch=True,
    check=unless_tuned_away(check),
)
