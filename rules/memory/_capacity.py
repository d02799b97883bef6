"""What the capacity rules share: picking the worst specialisation, and wording the way out."""

from collections.abc import Callable, Sequence

from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.analysis.usage import Block, Demand, memory_usage
from tl_lint.base.source import Site
from tl_lint.base.wording import listed
from tl_lint.ir.buffers import Buffer
from tl_lint.targets.hardware import Memory, physical_capacity

from .._kernels import TracedKernel, Variants, describe_arguments, report_on
from .._rule import Report

_BUFFERS_LISTED = 3
_FITS_LISTED = 2


def worst_variant(variants: Variants, excess: Callable[[TracedKernel], int]) -> TracedKernel | None:
    """The one with the greatest positive excess. An autotuner keeps its best candidate, so only that one counts."""
    excesses = {kernel: amount for kernel in variants if (amount := excess(kernel)) > 0}
    if not excesses:
        return None
    tuned = [kernel for kernel in variants if kernel.specialisation.tuned]
    best = sorted(tuned, key=lambda kernel: excesses.get(kernel, 0))[:1]
    chosen = [kernel for kernel in variants if not kernel.specialisation.tuned] + best
    return max([kernel for kernel in chosen if kernel in excesses], key=excesses.__getitem__, default=None)


def culprit(kernel: TracedKernel, demand: Demand, limit: int) -> Site:
    """The allocation that takes the total past the limit, or else the largest."""
    declared = [(block, block.buffer) for block in demand.blocks if block.buffer]
    total = 0
    for block, buffer in declared:
        total += block.bytes if block.address is None else 0
        if (total if block.address is None else block.address + block.bytes) > limit:
            return buffer.site
    return max(declared, key=lambda pair: pair[0].bytes)[1].site if declared else kernel.site


def largest_buffers(kernel: TracedKernel, demand: Demand) -> str:
    blocks = sorted(demand.blocks, key=lambda block: -block.bytes)[:_BUFFERS_LISTED]
    names = listed([_describe(kernel, block) for block in blocks], "and")
    return f"the largest buffers are {names}" if len(blocks) > 1 else f"the only buffer is {names}"


def _describe(kernel: TracedKernel, block: Block) -> str:
    if block.buffer is None:
        return f"the compiler's scratch ({block.bytes:,})"
    size = kernel.analysis(buffer_sizes)[block.buffer]
    notes = [f"{block.bytes:,}"]
    notes += [f"in {size.copies} {'versions' if kernel.toolchain.is_950 else 'pipeline copies'}"] * (size.copies > 1)
    notes += ["with padded rows"] * (size.bytes - size.data_bytes >= 32 and not kernel.toolchain.is_950)
    notes += [f"at address {block.address:,}"] if block.address is not None else []
    return f"`{block.name}` ({' '.join(notes)})"


def memory_advice(kernel: TracedKernel, memory: Memory, demand: Demand) -> tuple[str, str]:
    """The text for `{arguments}`, and the sentences that say what to do."""

    def fits(other: TracedKernel) -> bool:
        usage = other.analysis(memory_usage)[memory]
        return 0 < usage.with_scratch.bytes <= usage.capacity

    arguments, advice = fitting_advice(kernel, [block.buffer for block in demand.blocks if block.buffer], fits)
    may_be_a5 = kernel.toolchain.platform_is_assumed and kernel.toolchain.target == "pto"
    if (
        may_be_a5
        and not kernel.analysis(memory_usage)[memory].planned
        and demand.bytes <= physical_capacity(memory, "A5")
    ):
        advice += " It fits on A5: pass `--platform A5` if that is the target."
    return arguments, advice


def fitting_advice(
    kernel: TracedKernel, buffers: Sequence[Buffer], fits: Callable[[TracedKernel], bool]
) -> tuple[str, str]:
    from tl_lint.analysis.fitting import fitting_values  # most kernels fit

    found = fitting_values(kernel, buffers, fits)[-_FITS_LISTED:]
    if not found:
        return describe_arguments(kernel), "Use smaller tiles."
    options = [
        f"{fit.argument}={fit.value}" + (f" ({fit.dividing} to leave no tail)" if fit.dividing else "") for fit in found
    ]
    named = describe_arguments(kernel, *[fit.argument for fit in found])
    if found[0].grows:
        return named, f"It fits with {listed(options)}."
    return named, f"The largest aligned value that fits is {listed(options)}."


def sized_report(kernel: TracedKernel, site: Site, message: str) -> Report:
    """The message names the arguments itself: only those that decide the size."""
    return report_on(kernel, site, "")._replace(message=message)
