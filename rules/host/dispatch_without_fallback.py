from collections.abc import Iterator

from tl_lint.base.wording import counted
from tl_lint.readers.host.dispatch import Key, incomplete_dispatches
from tl_lint.readers.host.model import Host, hosts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._examples import beside_kernel


def check(host: Host) -> Iterator[Report]:
    for dispatch in incomplete_dispatches(host):
        key, failure = dispatch.key, dispatch.failure
        may_be_domain = key in (Key.DTYPE, Key.RANK) and failure not in (None, "NotImplementedError")
        paths = counted(dispatch.cases, "path")
        outcome = f"raises {failure}" if failure else "falls through"
        yield Report(
            dispatch.site,
            f"`{dispatch.function}` has {paths} chosen by {key.value}, and any other {key.value} {outcome}. "
            "Add a general kernel as the fallback.",
            severity=Severity.ADVICE if may_be_domain else None,
        )


RULE = Rule(
    code="TL110",
    name="dispatch-without-fallback",
    severity=Severity.WARNING,
    summary="A wrapper handles listed shapes, permutations or dtypes and nothing else",
    reason="""
    Fast paths for particular inputs are fine, as long as one general kernel covers the rest of the operator's domain.
    The rule reports a chain of `if` tests for listed values, or a table of kernels keyed by shapes or permutations,
    when any other input raises or falls through.

    Refusing other dtypes or ranks with an exception of its own may simply state the operator's domain, so that is only
    advice, unless the exception is `NotImplementedError`.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            if x.shape == (64, 256):
                return negate(64, 256)(x)
            if x.shape == (128, 512):
                return negate(128, 512)(x)
            raise NotImplementedError
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            if x.shape == (64, 256):
                return negate(64, 256)(x)
            return negate(*x.shape)(x)
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
)
