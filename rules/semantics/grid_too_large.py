from collections.abc import Iterator

from tl_lint.targets.hardware import MAX_BLOCKS

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    blocks = kernel.grid[0] if len(kernel.grid) == 1 else None
    if kernel.launch and isinstance(blocks, int) and blocks > MAX_BLOCKS:
        message = f"The launch asks for {blocks:,} blocks{{arguments}}, and the runtime takes at most {MAX_BLOCKS:,}. "
        yield report_on(
            kernel, kernel.launch.site, f"{message}Launch fewer, and loop over the tasks inside each.", weight=blocks
        )


def _example(blocks: int) -> Example:
    body = f"""
        # in T.Kernel({blocks}, is_npu=True)
        x_ub = T.alloc_ub((1024,), "float32")
        for k in T.serial({65536 // blocks}):
            T.copy(X[k * {blocks} + cid, vid * 1024], x_ub)
            T.copy(x_ub, Y[k * {blocks} + cid, vid * 1024])
    """
    tensor = 'T.Tensor((65536, 2048), "float32")'
    return in_kernel(body, parameters=f"X: {tensor}, Y: {tensor}", launch=str(blocks))


RULE = Rule(
    code="TL522",
    name="grid-too-large",
    severity=Severity.ERROR,
    summary="A launch has more than 65,535 blocks",
    reason="The runtime refuses the launch, so the outputs are never written. The compiler does not check it.",
    evidence="Upstream's issue 666 reports the failure on a device. tilelang-ascend 0.1.4 passes the count on.",
    bad=_example(65536),
    good=_example(16),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
