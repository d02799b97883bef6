from collections.abc import Iterator

from tl_lint.analysis.handoffs import handoffs, has_automatic_sync, may_signal, reusing_loop
from tl_lint.targets.pass_configs import AUTO_SYNC

from .._kernels import Kernel, kernels
from .._rule import Example, Report, Rule, Severity
from ._support import mixed


def _example(wait: str, release: str) -> Example:
    body = f"""
        with T.Scope("C"):
            T.copy(B, b)
            for i in T.serial(4):
                T.copy(A[i * 64, 0], a)
                T.gemm_v0(a, b, acc, init=True)
                T.copy(acc, workspace[0, 0])
                T.set_cross_flag("FIX", 0){wait}
        with T.Scope("V"):
            for j in T.serial(4):
                T.wait_cross_flag(0)
                T.copy(workspace[vid * 32, 0], act){release}
                T.copy(act, Y[j * 64 + vid * 32, 0])
    """
    return mixed(body, AUTO_SYNC)


def check(kernel: Kernel) -> Iterator[Report]:
    if not kernel.complete or has_automatic_sync(kernel) is not False:
        return
    for handoff in kernel.analysis(handoffs):
        writer, reader = handoff.writer, handoff.reader
        loop = reusing_loop(handoff)
        if loop and may_signal(kernel, writer, reader) and not may_signal(kernel, reader, writer, within=loop):
            yield Report(
                handoff.store.site,
                f"The {writer.value} core writes the same part of `{handoff.tensor.name}` again on a later trip of the "
                f"loop at line {loop.site.line}, without waiting for the {reader.value} core to have read it (line "
                f"{handoff.load.site.line}). Send a cross flag back after that load and wait for it in this loop, or "
                "give each trip its own slot.",
                related=((handoff.load.site, "the load"),),
            )


_NEXT_LINE = "\n" + " " * 16

RULE = Rule(
    code="TL614",
    name="one-way-cross-flag",
    severity=Severity.WARNING,
    summary="A workspace slot is reused in a loop, and flags go only from its writer to its reader",
    reason="""
        The flag stops the reader from starting early, but nothing holds the writer back. When it runs ahead, it
        overwrites data that has not been read yet.
    """,
    bad=_example("", ""),
    good=_example(f"{_NEXT_LINE}T.wait_cross_flag(1)", f'{_NEXT_LINE}T.set_cross_flag("MTE2", 1)'),
    subjects=kernels,
    check=check,
)
