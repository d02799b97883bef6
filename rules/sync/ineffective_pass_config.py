from collections.abc import Iterator

from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SYNC

from .._kernels import TracedKernel, kernels
from .._rule import Report, Rule, Safety, Severity
from ._support import add_pass_config, configured

_BODY = """
    tile = T.alloc_ub((32, 128), "float32")
    T.copy(X[vid * 32, 0], tile)
    T.copy(tile, Y[vid * 32, 0])
"""


def check(kernel: TracedKernel) -> Iterator[Report]:
    options = kernel.options
    if options.is_on(AUTO_CV_SYNC) and options.is_on(AUTO_CV_COMBINE) is False:
        site = options.key_site(AUTO_CV_SYNC)
        yield Report(
            site if site and site.source is kernel.source else options.site or kernel.site.header,
            "`TL_ASCEND_AUTO_CV_SYNC` does nothing without `TL_ASCEND_AUTO_CV_COMBINE`: "
            "no cross-core flag is inserted. "
            "Turn that on too, or remove this key and write the flags.",
            None if kernel.sections else add_pass_config(kernel, AUTO_CV_COMBINE),
        )


RULE = Rule(
    code="TL605",
    name="ineffective-pass-config",
    severity=Severity.WARNING,
    summary="`TL_ASCEND_AUTO_CV_SYNC` is on while `TL_ASCEND_AUTO_CV_COMBINE` is off",
    reason="""
        The cross-core flags are inserted by the pass that splits the kernel between the cores, and that pass returns
        before it reads this key (`src/transform/ascend_combinecv.cc`, 0.1.4).
    """,
    bad=configured(_BODY, f'{{"{AUTO_SYNC}": True, "{AUTO_CV_SYNC}": True}}'),
    good=configured(_BODY, f'{{"{AUTO_SYNC}": True, "{AUTO_CV_COMBINE}": True, "{AUTO_CV_SYNC}": True}}'),
    subjects=kernels,
    check=check,
    fix=Safety.UNSAFE,
)
