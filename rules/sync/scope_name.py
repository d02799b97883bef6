from collections.abc import Iterator

from tl_lint.ir.kernel import walk
from tl_lint.targets.hardware import Core

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Safety, Severity
from ._support import replace_string

_BODY = """
    tile = T.alloc_ub((32, 128), "float32")
    with T.Scope("{name}"):
        T.copy(X[vid * 32, 0], tile)
        T.copy(tile, Y[vid * 32, 0])
"""


def check(kernel: Kernel) -> Iterator[Report]:
    for section in kernel.sections:
        if section.name is None or section.name in ("C", "V"):
            continue
        needed = {each.core for each in walk(section.body) if isinstance(each, Op)}
        written = section.call.site_of("name")
        if Core.VECTOR in needed:
            message = (
                f'`T.Scope("{section.name}")` runs on the Cube core, so its Vector operations never happen. Write "V".'
            )
            fix = None if Core.CUBE in needed else replace_string(written, "V", Safety.SAFE)
            yield Report(written or section.call.site, message, fix)
        elif Core.CUBE in needed:
            message = f'`T.Scope("{section.name}")` means the Cube core only because it is not "V". Write "C".'
            fix = replace_string(written, "C", Safety.SAFE)
            yield Report(written or section.call.site, message, fix, severity=Severity.ADVICE)


RULE = Rule(
    code="TL601",
    name="scope-name",
    severity=Severity.ERROR,
    summary='`T.Scope` is given a name other than "C" or "V"',
    reason="""
        Exactly `"V"` selects the Vector cores. Every other string, `"v"` and `"Vector"` included, silently selects the
        Cube core. A misspelt name around Cube work does no harm, and is advice.
    """,
    evidence="""
        On 0.1.4, `src/ir.cc` compares the name with `"V"` alone. The body of `T.Scope("v")` is emitted for the Cube
        core, and the kernel leaves its output unwritten when its `pto` code is run on the CPU.
    """,
    bad=in_kernel(_BODY.format(name="v")),
    good=in_kernel(_BODY.format(name="V")),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
