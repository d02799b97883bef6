"""The words for elements that are left out or stored twice, and for the repairs."""

from tl_lint.analysis.coverage import Topic
from tl_lint.analysis.coverage.conflicts import Conflict
from tl_lint.analysis.coverage.faults import Fault
from tl_lint.analysis.coverage.gaps import Gap
from tl_lint.analysis.coverage.motion import Digit
from tl_lint.analysis.coverage.repairs import Misplaced, MissingTerm, StillIndex, TooFewValues, WrongCounter
from tl_lint.analysis.coverage.tilings import Tiling
from tl_lint.base.source import Site
from tl_lint.base.wording import counted, listed
from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, render, substitute
from tl_lint.readers.tilelang.spelling import in_own_file

from .._kernels import TracedKernel, report_on
from .._rule import Report, Severity


def report_of(kernel: TracedKernel, fault: Fault) -> Report:
    found = fault.found
    return _gap_report(kernel, found, fault) if isinstance(found, Gap) else _conflict_report(kernel, found, fault)


def _gap_report(kernel: TracedKernel, gap: Gap, fault: Fault) -> Report:
    holes, repair, access = gap.holes, gap.repair, _site(kernel, gap.tiling)
    verb, done = ("writes", "written") if gap.is_written else ("reads", "read")
    spans = [_span(span, size) for span, size in zip(holes.first, gap.tiling.shape, strict=True)]
    spans = [":" if axis in gap.tiling.unknown_axes else span for axis, span in enumerate(spans)]
    part = f"`{gap.tiling.region.buffer.name}[{', '.join(spans)}]`"
    if gap.is_in_one_pass or fault.topic is Topic.ON_CHIP:
        message = f"This {'loop' if gap.tiling.op.context.loops else 'step'} never {verb} {part}"
    else:
        message = f"{part} is never {done}"
    if not gap.tiling.unknown_axes:
        message += f" ({holes.missed:,} of {counted(holes.wanted, 'element')} in all)"
    message += f"{_when(fault)}{{arguments}}. "

    place = access
    related: tuple[tuple[Site, str], ...] = ()
    on_one_axis = (MissingTerm, WrongCounter, StillIndex)
    dimension = f" in dimension {repair.axis}" if isinstance(repair, on_one_axis) and spans[1:] else ""
    if isinstance(repair, MissingTerm) and _is_wave(repair.digit.counter):
        message += f"The index{dimension} must follow what `T.Persistent` gives: add that, or correct its term."
    elif isinstance(repair, MissingTerm):
        names = listed([f"`{_name(kernel, gap.tiling, digit)}`" for digit, _ in repair.parts], "and")
        term = " + ".join(_product(_name(kernel, gap.tiling, digit), stride) for digit, stride in repair.parts)
        same = f"Every trip {verb} the same tile" if fault.topic is Topic.SAME_TILE else f"The index lacks {names}"
        message += f"{same}: add `{term}`{dimension}."
    elif isinstance(repair, WrongCounter):
        meant, used = (_name(kernel, gap.tiling, digit) for digit in (repair.meant, repair.used))
        message += f"Put `{meant}` in place of `{used}`{dimension}."
    elif isinstance(repair, StillIndex):
        other = repair.other.region.buffer.name
        message += f"The index{dimension} is always 0: give it that of `{other}` in dimension {repair.other_axis}."
        related = ((_site(kernel, repair.other), f"`{other}` is indexed here"),)
    elif isinstance(repair, TooFewValues):
        message += _more_values(repair)
        if not repair.is_held_back and (bound := _bound_site(kernel, repair.counter)):
            place, related = bound, ((access, f"it is {done} here"),)
    elif isinstance(repair, Misplaced):
        starts = ", ".join(_start(each, fault) for each in gap.tiling.region.starts)
        message += f"The tiles start at `[{starts}]`, so they overlap or lie outside. Correct that index."
    else:
        message += "Check the index, the tile's size and the loop bounds against the tensor's shape."
    is_returned = gap.is_written and gap.tensor.position in (kernel.outputs or ()) and not gap.is_in_one_pass
    is_proven = is_returned and isinstance(repair, (MissingTerm, Misplaced)) and not gap.may_be_meant
    severity = Severity.ERROR if is_proven else Severity.WARNING
    return report_on(kernel, place, message, related=related, weight=is_proven, severity=severity)


def _is_wave(counter: Var) -> bool:
    return isinstance(counter.origin, Loop) and counter.origin.wave is not None


def _more_values(repair: TooFewValues) -> str:
    values, needed = repair.tiling.ranges[repair.counter], repair.needed
    if repair.is_held_back:
        return f"A condition stops it at `{repair.counter.name}` = {values.stop:,}: correct that, or handle the rest."
    if repair.counter.kind is Kind.THREAD:
        return f"It takes {counted(len(needed), 'thread')}, not {len(values):,}: launch more, or add a loop."
    if _is_wave(repair.counter):
        return "Correct the domain of `T.Persistent`."
    if repair.counter.kind is Kind.BLOCK:
        return f"It takes {counted(len(needed), 'block')}, not {len(values):,}: correct the grid."
    if values.start != needed.start:
        return f"The loop starts at {values.start}: start it at {needed.start}."
    return f"It takes {counted(len(needed), 'trip')}, not {len(values):,}: correct the loop's bound."


def _conflict_report(kernel: TracedKernel, conflict: Conflict, fault: Fault) -> Report:
    name = _name(kernel, conflict.load, conflict.digit)
    tensor, source = conflict.store.region.buffer, conflict.load.region.buffer
    who = {Kind.BLOCK: "Blocks", Kind.VECTOR_ID: "The two Vector cores", Kind.THREAD: "Threads"}.get(
        conflict.counter.kind, "The trips"
    )
    message = f"{who} read different parts of `{source.name}`, as `{name}` changes, but write "
    if conflict.overlap:
        axis, stride, extent = conflict.overlap
        message += (
            f"parts of `{tensor.name}` that overlap{_when(fault)}{{arguments}}: they are {extent} long in dimension "
            f"{axis}, and {stride} apart. Store only {stride} from each."
        )
    else:
        starts, extents = conflict.store.corners[0], conflict.store.extents
        places = zip(starts, extents, conflict.store.shape, strict=True)
        spans = ", ".join(_span(range(start, start + extent), size) for start, extent, size in places)
        outcome = "only the last one's result stays" if fault.topic is Topic.SAME_TILE else "one overwrites another"
        message += (
            f"the same elements, such as `{tensor.name}[{spans}]`{_when(fault)}{{arguments}}, so {outcome}. "
            f"Add `{name}` to the index, or combine the results."
        )
    related = ((_site(kernel, conflict.load), f"this depends on `{name}`"),)
    return report_on(kernel, _site(kernel, conflict.store), message, related=related, severity=Severity.WARNING)


def _start(start: Index, fault: Fault) -> str:
    """The count of waves has no name in the source."""
    return render(substitute(start, fault.sizes), lambda var: "wave" if _is_wave(var) else var.name)


def _product(name: str, stride: int) -> str:
    return name if stride == 1 else f"{name} * {stride}" if name.isidentifier() else f"({name}) * {stride}"


def _span(span: range, size: int) -> str:
    return ":" if len(span) >= size else str(span.start) if len(span) == 1 else f"{span.start}:{min(span.stop, size)}"


def _when(fault: Fault) -> str:
    return " when " + ", ".join(f"{size.name}={value}" for size, value in fault.sizes.items()) if fault.sizes else ""


def _name(kernel: TracedKernel, tiling: Tiling, digit: Digit) -> str:
    """The author's name for it, if there is one."""
    index = digit.as_index(tiling.ranges[digit.counter])
    if isinstance(index, Expr) and index.var:
        return index.var.name if index.var.name != "_" or index.var.kind is not Kind.VECTOR_ID else "vid"
    return next((each.name for each in kernel.bindings if type(each.value) is Expr and each.value == index), str(index))


def _site(kernel: TracedKernel, tiling: Tiling) -> Site:
    op, site = tiling.op, tiling.region.site
    is_inside = site.source is op.site.source and op.site.line <= site.line
    return in_own_file(kernel, site if is_inside else op.site, op.context.macro_calls)


def _bound_site(kernel: TracedKernel, counter: Var) -> Site | None:
    call = counter.origin.call if isinstance(counter.origin, Loop) else kernel.launch
    return call.site if call and call.site.source is kernel.source else None
