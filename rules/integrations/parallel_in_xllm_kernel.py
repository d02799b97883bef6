from collections.abc import Iterator

from tl_lint.readers.operator_folders.outline import Outline
from tl_lint.readers.xllm.kernel_class import kernel_sources

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(outline: Outline) -> Iterator[Report]:
    for call in outline.calls_to("Parallel"):
        if outline.qualified(call.func).startswith("tilelang."):
            yield Report(outline.at(call), "xLLM prefers Expert mode. Write this loop with `T.tile.*` or `T.serial`.")


BAD, GOOD = pair(
    KERNEL,
    "            T.tile.mul(row, row, 2.0)",
    "            for i in T.Parallel(width):\n                row[i] = row[i] * 2.0",
)

RULE = Rule(
    code="TL909",
    name="parallel-in-xllm-kernel",
    severity=Severity.ADVICE,
    summary="An xLLM kernel uses `T.Parallel`",
    reason="""
    xLLM's kernels are written in Expert mode, with `T.tile.*`, explicit buffers and `T.serial`, so that the author
    controls UB use and temporaries. Its guide allows `T.Parallel` for a plain element-wise expression on one tile.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_sources,
    check=check,
)
