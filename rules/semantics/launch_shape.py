from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from tl_lint.base.wording import counted
from tl_lint.ir.symbolic import Index, substitute
from tl_lint.readers.host.arguments import Argument, Launches, launches
from tl_lint.readers.host.places import sizes_text
from tl_lint.readers.torch.records import Launch
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ..host._examples import beside_kernel
from ._launches import reports, target, what

_Sizes = tuple[int, ...]


def _declared(argument: Argument) -> tuple[int, ...] | None:
    sizes = [substitute(size, argument.launch.sizes) for size in argument.parameter.shape or ()]
    return _static(sizes) if sizes else None


def _static(sizes: Sequence[Index]) -> tuple[int, ...] | None:
    known = tuple(size for size in sizes if isinstance(size, int))
    return known if len(known) == len(sizes) else None


def _fault(subject: Launches, argument: Argument, declared: _Sizes, actual: _Sizes) -> tuple[str, Severity] | None:
    launch, is_blank = argument.launch, argument.tensor in argument.launch.blank
    wanted, given = ([size for size in sizes if size != 1] for sizes in (declared, actual))
    if prod(actual) == prod(declared):
        is_swapped = wanted != given and sorted(wanted) == sorted(given) and not is_blank
        return ("its dimensions are in another order", Severity.WARNING) if is_swapped else None
    has_other_rows = len(declared) == len(actual) and declared[1:] != actual[1:] and len(wanted) > 1
    if prod(actual) <= 1 or (_has_run_time_extents(launch) and not (has_other_rows and len(given) > 1)):
        return None
    if prod(actual) > prod(declared):
        if is_blank and not subject.is_read_later(launch, argument.tensor):
            return None
        outcome = "address the wrong elements" if has_other_rows and len(given) > 1 else "ignore the rest"
        return f"the kernel will {outcome}", Severity.WARNING
    kernel = subject.kernel(launch)
    regions = [each for op in kernel.ops for each in (*op.reads, *op.writes)] if kernel else []
    if not any(each.buffer.storage is argument.parameter for each in regions):
        return None  # a placeholder for an optional tensor
    if has_other_rows:
        return "the kernel will address the wrong elements, and past the end", Severity.ERROR
    return "the kernel may run past its end", Severity.WARNING


def _has_run_time_extents(launch: Launch) -> bool:
    """With a count or a table of lengths among its arguments, a kernel may declare only a capacity."""
    return any(each.dtype in ("int32", "int64", "uint32", None) for each in launch.kernel.prim_func.parameters)


def check(subject: Launches) -> Iterator[Report]:
    for argument in subject.arguments:
        shape = argument.tensor.shape if argument.tensor else None
        if shape is None or shape == argument.parameter.shape:
            continue
        declared, actual = _declared(argument), _static(shape)
        rank = len(argument.parameter.shape or shape)
        if declared is None and actual and rank != len(actual) and subject.is_strict(argument.launch):
            message = f"{what(argument)} has shape {sizes_text(actual)}, but {target(argument)} has "
            message += f"{counted(rank, 'dimension')}: the launcher refuses it. Pass a view of that rank."
            yield from reports(subject, argument, message, Severity.ERROR)
        if declared is None or actual is None or declared == actual:
            continue
        if subject.is_strict(argument.launch):
            if BITS.get(argument.parameter.dtype or "", 0) < 8:  # torch counts packed elements by the byte
                continue
            outcome, severity = "the launcher refuses it", Severity.ERROR
        elif fault := _fault(subject, argument, declared, actual):
            outcome, severity = f"nothing checks it, and {fault[0]}", fault[1]
        else:
            continue
        message = (
            f"{what(argument)} has shape {sizes_text(actual)}, but {target(argument)} is {sizes_text(declared)}: "
            f"{outcome}. Build the kernel for this shape, or pass the declared one."
        )
        yield from reports(subject, argument, message, severity)


RULE = Rule(
    code="TL551",
    name="launch-shape",
    severity=Severity.ERROR,
    summary="A launch argument does not have the shape that the kernel declares",
    reason="""
    The launcher passes a bare pointer, and the kernel addresses it with the declared shape. A tensor with shorter rows
    is read at the wrong places and past its end; one with longer rows is read at the wrong places.

    Rows that are too short are an error. Other differences are warnings, since a kernel can survive them. The rule is
    silent on the same elements under another rank, on scratch space that is large enough, on placeholders for optional
    tensors, and on the number of rows when the kernel takes integers that may say how many there are.

    The 950's launcher checks the rank and every size, so there any difference is an error.
    """,
    bad=beside_kernel(
        """
        x = torch.randn(64, 128).npu()
        y = negate(64, 256)(x)
        """
    ),
    good=beside_kernel(
        """
        x = torch.randn(64, 256).npu()
        y = negate(64, 256)(x)
        """
    ),
    subjects=launches,
    holds_for=ASCEND,
    check=check,
    evidence="""
    The static shape check of `forward` in `tilelang/jit/adapter/cython/cython_wrapper.pyx` (tilelang-ascend 0.1.4) is
    commented out. With the generated code run on a CPU, a launch with rows half as long crashes.
    """,
)
