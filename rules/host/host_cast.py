from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._cures import CAST
from ._examples import beside_kernel
from ._reports import conversion, report, what
from ._savings import built_on_cpu, made_in_dtype, remedy_for


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.CAST):
        operation = step.operation
        verb = "read" if operation in host.roles.feeding_launches else "write"
        if fix := made_in_dtype(step):
            remedy = fix.title
        else:
            fix = built_on_cpu(host, step)
            remedy = remedy_for(operation, f"Let the kernel {verb} that dtype, with `T.tile.cast` in UB")
        yield report(step, f"{what(step)} casts {conversion(operation)} on the NPU. {remedy}.", fix)


RULE = Rule(
    code="TL103",
    name="host-cast",
    severity=Severity.WARNING,
    summary="A wrapper converts the dtype of an NPU tensor",
    reason="""
    `to(dtype)`, `float()`, `half()` and their like run aclnnCast and make another pass over GM. Specialise the kernel
    for the dtype, and convert each tile in UB with `T.tile.cast` where the arithmetic needs it.

    Moving a tensor with `to(device)`, casting on the CPU, reinterpreting with `view(dtype)` and a cast to the dtype
    that the tensor is known to have are not reported.

    The fix gives `dtype=` to a tensor that was made just before, or builds a constant on the CPU.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            total = torch.zeros(x.shape[1], device=x.device).half()
            return negate(*x.shape)(x.float()).to(x.dtype), total
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            dtype = str(x.dtype).removeprefix("torch.")
            total = torch.zeros(x.shape[1], device=x.device, dtype=torch.float16)
            return negate(*x.shape, dtype)(x), total
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
    cures=(CAST,),
)
