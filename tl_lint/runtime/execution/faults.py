"""The wording of what goes wrong in a launch. Each fault has the code of the static rule that looks for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tl_lint.base.source import Site
from tl_lint.base.wording import counted
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution import marks
from tl_lint.runtime.execution.marks import Origin
from tl_lint.runtime.execution.results import Fault, Place
from tl_lint.targets.hardware import Memory

Element = tuple[int, ...]
_ADVICE_ON_950 = {
    "TL305": "Clear the accumulator with `clear_accum=True` on the first product of each tile",
    "TL585": "Mask the lanes past the tensor's end, or correct the offset or the size of that access",
    "TL606": "Set a cross-core flag after the store, and wait for it before the load",
}


class Halt(Exception):
    """The launch cannot go on after a fault."""


def _fault(code: str, site: Site, message: str, advice: str, *details: Any) -> Fault:
    return Fault(code, site, f"{message}.", f"{advice}.", *details)


def for_950(fault: Fault) -> Fault:
    """With the advice in that dialect's terms."""
    return fault._replace(help=f"{_ADVICE_ON_950[fault.code]}.") if fault.code in _ADVICE_ON_950 else fault


def _at(buffer: Buffer, element: Sequence[int]) -> str:
    return f"`{buffer.name}[{', '.join(map(str, element))}]`"


def _first_of(buffer: Buffer, element: Element, count: int) -> str:
    return _at(buffer, element) + (f" and {counted(count - 1, 'more element')}" if count > 1 else "")


def out_of_bounds(place: Place, buffer: Buffer, shape: Sequence[int], element: Element) -> Fault:
    message = f"{_at(buffer, element)} is out of bounds: the buffer is {' x '.join(map(str, shape))}"
    advice = "Correct the index or the count, or guard the access"
    if buffer.static_shape not in (None, tuple(shape)) and buffer.memory is Memory.UB:
        message += " on each Vector core"
        advice = "`threads=2` halves the buffer, but not a count or an index that is written out: halve it yourself"
    return _fault("TL420", place.site, message, advice, place, buffer, element)


def _source(origin: Origin) -> tuple[str, str, str]:
    """The code, what the value is, and what to do."""
    name, line = origin.buffer and origin.buffer.name, origin.site.line
    if origin.kind == marks.NON_FINITE:
        advice = "Keep the operands in range: subtract the maximum, add an epsilon, or compute in float32"
        return "TL590", f"NaN or infinity that line {line} made", advice
    if origin.kind != marks.UNWRITTEN:
        what = f"the padding that line {line} put in `{name}`"
        if origin.through:
            advice = "Give the copy a `pad_value` that cannot change the result, or mask the tail first"
            return "TL585", f"a result that {what} changed on line {origin.through.line}", advice
        return "TL585", f"a value made from {what}", "Correct the offset or the size of that copy, or store less"
    what = f"a value that line {line} read from `{name}` where nothing had written it"
    memory = origin.buffer and origin.buffer.memory
    if memory is Memory.GM:
        return "TL541", what, f"`{name}` starts uninitialised: write it first, or pass in a tensor of zeros"
    if origin.passed_over:
        advice = "Use `T.dual_copy`, or a `T.MixedKernel` with `sids=1` or a test of `sid`"
        return "TL540", what, f"The copy on line {origin.passed_over.line} reaches only the other Vector core. {advice}"
    if origin.is_partial:
        return "TL583", what, f"Only a part of `{name}` is written before it is read: check the counts and slices"
    if memory is Memory.L0C:
        return "TL305", what, f"Clear `{name}` with `init=True` on its first product"
    return "TL540", what, f"Load or fill `{name}` before line {line}"


def _trail(origin: Origin) -> tuple[tuple[Site, str], ...]:
    return (
        (origin.site, "it comes from here"),
        *([(origin.through, "it changes this result")] if origin.through else []),
    )


def doubtful_output(place: Place, buffer: Buffer, element: Element, count: int, origin: Origin) -> Fault:
    code, what, advice = _source(origin)
    message = f"{_first_of(buffer, element, count)} {'gets' if count == 1 else 'get'} {what}"
    return _fault(code, place.site, message, advice, place, buffer, element, _trail(origin))


def non_finite(place: Place, store: Site, buffer: Buffer, element: Element, count: int, origin: Origin) -> Fault:
    code, _, advice = _source(origin)
    message = f"This makes NaN or infinity, which reaches {_first_of(buffer, element, count)}"
    return _fault(code, place.site, message, advice, place, buffer, element, ((store, "it is stored here"),))


def doubtful_use(place: Place, use: str, origin: Origin) -> Fault:
    code, what, advice = _source(origin)
    return _fault(code, place.site, f"This {use} depends on {what}", advice, place, origin.buffer, None, _trail(origin))


def never_written(site: Site, buffer: Buffer, element: Element, count: int, size: int) -> Fault:
    message = f"Nothing writes {count:,} of the {size:,} elements of `{buffer.name}`, from {_at(buffer, element)} on"
    advice = "An output starts uninitialised: check the grid, the offsets, and each Vector core's share"
    return _fault("TL570", site, message, advice, None, buffer, element)


def unordered(
    place: Place,
    stores: bool,
    other: Place,
    other_stores: bool,
    buffer: Buffer,
    element: Element,
    is_reuse: bool = False,
) -> Fault:
    deed = "stores another value in" if stores and other_stores else "stores" if stores else "reads"
    message = (
        f"This {deed} {_at(buffer, element)}, which line {other.site.line} {'stores' if other_stores else 'reads'} "
        f"in {other}, and nothing orders the two"
    )
    if (stores and other_stores) or place.block != other.block or place.core is other.core:
        code, advice = "TL571", "Give each block and each Vector core its own elements, or order them with a flag"
    elif is_reuse:
        code, advice = "TL614", "Let the reader set a cross flag when it is done, and wait for it before this store"
    else:
        code = "TL606"
        advice = "Set a cross flag after the store and wait for it before the load, or turn on `TL_ASCEND_AUTO_CV_SYNC`"
    return _fault(code, place.site, message, advice, place, buffer, element, ((other.site, "the other access"),))


def pipe_hazard(
    place: Place, other: Site, pipes: tuple[str, str], buffer: Buffer, element: Element, is_950: bool
) -> Fault:
    other_pipe, pipe = pipes
    message = (
        f"Pipe `{pipe}` uses {_at(buffer, element)} while pipe `{other_pipe}` may still be at it on line {other.line}"
    )
    pair = f'"{other_pipe}", "{pipe}", 0'
    advice = f"Put `T.set_flag({pair})` and `T.wait_flag({pair})`, or `T.barrier_all()`, between them"
    if is_950:
        pair = f'"{other_pipe}_{pipe}", 0'.upper()
        advice = f"Put `T.ascend_set_flag({pair})` and `T.ascend_wait_flag({pair})` between them"
    return _fault("TL613", place.site, message, advice, place, buffer, element, ((other, "the earlier access"),))


def endless_wait(place: Place, what: str) -> Fault:
    advice = "Give every wait a set, on each path and on each core that takes part"
    return _fault("TL612", place.site, f"This wait for {what} can never end", advice, place)


def endless_loop(place: Place, trips: int | None) -> Fault:
    why = f"has not ended after {trips:,} trips" if trips else "never ends: nothing in it changes its condition"
    advice = "Keep the counter in a `T.alloc_var`, and update it on every trip and on every core that runs the loop"
    return _fault("TL591", place.site, f"This loop {why}", advice, place)
