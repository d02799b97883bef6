"""Memory figures beside the code: an inlay hint for each buffer, and a code lens for each kernel."""

from collections import defaultdict

from lsprotocol import types

from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.apps.audit.record import Fill, memory_fills
from tl_lint.apps.audit.wording import percent
from tl_lint.apps.server.conversions import SHOW_MESSAGE
from tl_lint.apps.server.positions import Positions
from tl_lint.apps.server.reading import Reading
from tl_lint.base.source import Site
from tl_lint.base.wording import counted, listed, printable
from tl_lint.readers.tilelang.spelling import describe_arguments
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import Memory


def inlay_hints(reading: Reading, positions: Positions, shown: types.Range) -> list[types.InlayHint]:
    """After each allocation. Where specialisations differ, the least and the most."""
    sizes: dict[Site, dict[tuple[int, str], None]] = defaultdict(dict)
    for kernel in reading.kernels:
        for buffer, size in kernel.analysis(buffer_sizes).items():
            if buffer.memory and buffer.allocation:
                sizes[buffer.allocation.site][size.bytes, buffer.memory.label] = None
    hints = []
    for site, found in sizes.items():
        position = positions.position(*site.span[2:])
        if reading.is_intact(site) and shown.start.line <= position.line <= shown.end.line:
            amounts = dict.fromkeys(f"{amount:,}" for amount, _ in (min(found), max(found)))
            label = f"{' to '.join(amounts)} bytes of {listed(dict.fromkeys(memory for _, memory in found))}"
            hints.append(types.InlayHint(position, label, padding_left=True))
    return hints


def code_lenses(reading: Reading, positions: Positions) -> list[types.CodeLens]:
    """Each memory as the specialisation that asks most of it fills it."""
    variants: dict[Site, list[TracedKernel]] = defaultdict(list)
    for kernel in reading.kernels:
        if kernel.site.source is reading.document.source:
            variants[kernel.site].append(kernel)
    lenses = []
    for site, kernels in variants.items():
        fullest = _fullest(kernels)
        if fullest:
            title = " | ".join(_summary(memory, fill) for memory, (fill, _) in fullest.items())
            title += f" (the most of {counted(len(kernels), 'specialisation')})" * (len(kernels) > 1)
            details = [f"{_summary(memory, fill)}{describe_arguments(its)}." for memory, (fill, its) in fullest.items()]
            message = printable(" ".join([*details, "`tl-lint audit --layout` draws the buffers."]))
            place = positions.range(reading.source.line_span(site.line))
            lenses.append(types.CodeLens(place, types.Command(title, SHOW_MESSAGE, arguments=[message])))
    return lenses


def _fullest(kernels: list[TracedKernel]) -> dict[Memory, tuple[Fill, TracedKernel]]:
    fullest: dict[Memory, tuple[Fill, TracedKernel]] = {}
    for kernel in kernels:
        for memory, fill in kernel.analysis(memory_fills).items():
            if fill.needed > (fullest[memory][0].needed if memory in fullest else 0):
                fullest[memory] = fill, kernel
    return fullest


def _summary(memory: Memory, fill: Fill) -> str:
    amount = f"{'' if fill.is_complete else 'at least '}{fill.needed:,} of {fill.capacity:,} bytes"
    verdict = ", does not fit" * (fill.fits is False)
    return f"{memory.label} {amount} ({percent(fill)}{verdict})"
