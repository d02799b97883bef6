from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect

from .._rule import Report, Rule, Severity
from ._examples import beside_kernel
from ._reports import report, what

_REMEDIES = (
    (("cat", "stack"), "Pass the parts to the kernel separately, or let it write them into one output"),
    (("pad",), "Handle the tail in the kernel, with `T.copy` and `pad_value`"),
    (("repeat", "tile"), "Let the kernel read the same elements again"),
)


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.REARRANGE):
        name = step.operation.name
        remedies = (remedy for words, remedy in _REMEDIES if any(word in name for word in words))
        action = "gathers elements" if name == "[]" else "rearranges elements"
        yield report(
            step, f"{what(step)} {action} on the NPU with an aclnn operator. {next(remedies, 'Do it in the kernel')}."
        )


RULE = Rule(
    code="TL104",
    name="host-rearrangement",
    severity=Severity.WARNING,
    summary="A wrapper joins, pads, repeats or gathers NPU tensors",
    reason="""
    `cat`, `stack`, `pad`, `interpolate`, `repeat`, `flip`, `index_select`, indexing by a tensor or a list, and their
    like move elements with an aclnn operator. The operator's work belongs in the kernel: pass separate tensors as
    separate parameters, and handle a tail with `T.copy` and `pad_value`.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            padded = torch.nn.functional.pad(x, (0, -x.shape[1] % 8))
            return negate(*padded.shape)(padded)
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            return negate(*x.shape)(x)
        """
    ),
    subjects=hosts,
    check=check,
)
