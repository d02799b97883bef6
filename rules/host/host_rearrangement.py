from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._cures import JOIN, PAD
from ._examples import beside_kernel
from ._reports import report, what
from ._savings import built_on_cpu, remedy_for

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
        fix = built_on_cpu(host, step)
        remedy = remedy_for(step.operation, next(remedies, "Do it in the kernel"))
        yield report(step, f"{what(step)} {action} on the NPU with an aclnn operator. {remedy}.", fix)


RULE = Rule(
    code="TL104",
    name="host-rearrangement",
    severity=Severity.WARNING,
    summary="A wrapper joins, pads, repeats or gathers NPU tensors",
    reason="""
    `cat`, `stack`, `pad`, `interpolate`, `repeat`, `flip`, `index_select`, indexing by a tensor or a list, and their
    like move elements with an aclnn operator. The operator's work belongs in the kernel: pass separate tensors as
    separate parameters, and handle a tail with `T.copy` and `pad_value`. The fix builds a constant, such as a mask, on
    the CPU and uploads it.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            padded = torch.nn.functional.pad(x, (0, -x.shape[1] % 8))
            mask = torch.ones(64, 64, device=x.device).triu()
            return negate(*padded.shape)(padded), mask
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            mask = torch.ones(64, 64).triu().to(x.device)
            return negate(*x.shape)(x), mask
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
    cures=(JOIN, PAD),
)
