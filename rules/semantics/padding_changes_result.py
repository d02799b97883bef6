from collections.abc import Iterator

from tl_lint.analysis.flow.gaps import faulty_arrivals
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, is_compiled, kernel_variants, report_on
from .._rule import Report, Rule, Severity
from ._flow import has_plainer_fault, line_of

_EFFECTS = {
    "+": "adds them to a sum",
    "max": "counts them in a maximum",
    "min": "counts them in a minimum",
    "mean": "counts them when it divides their sum",
}
_NEUTRAL = {
    "+": "adds nothing by then, such as `-T.infinity(dtype)` before `exp`",
    "max": "cannot win, such as `-T.infinity(dtype)`",
    "min": "cannot win, such as `T.infinity(dtype)`",
}


def check(variants: Variants) -> Iterator[Report]:
    reported = set()
    arrivals = [(kernel, arrival) for kernel in variants for arrival in kernel.analysis(faulty_arrivals)]
    for kernel, (content, store) in arrivals:
        gap, spoiler = content.gap, content.spoiler
        if not gap or not spoiler or spoiler.site in reported:
            continue
        if not is_compiled(kernel, store.context) or has_plainer_fault(kernel):
            continue
        reported.add(spoiler.site)
        held = "keep what they held" if gap.pad is None else f"are padded with {gap.pad:g}"
        if not gap.filled:
            advice = "The tile lies past the tensor's end: correct the loop's bound, or skip this trip."
        elif content.how == "mean":
            advice = f"Divide by {gap.start + gap.filled}, not by {gap.start + gap.room}."
        elif gap.pad is None and gap.buffer.memory is Memory.L1:
            advice = "`ascendc` pads only a tile at the start of an L1 buffer, so give the tail a buffer of its own."
        elif gap.pad is None:
            advice = "Clear them first, or load the tail into a buffer of its own."
        elif gap.buffer.memory is Memory.L1:
            advice = "Mask them before that line."
        else:
            advice = f"Mask them before that line, or give a `pad_value` that {_NEUTRAL[content.how]}."
        changed = gap.pad is not None and content.value != gap.pad
        became = (
            "" if not changed else ", changed on the way," if content.value is None else f", by then {content.value:g},"
        )
        yield report_on(
            kernel,
            gap.op.site,
            f"This fills {gap.filled} of the {gap.room} {gap.unit} of `{gap.buffer.name}`{{arguments}}, and the others "
            f"{held}. Line {line_of(spoiler)} {_EFFECTS[content.how].replace('them', f'them{became}')}, which changes "
            f"`{store.writes[0].buffer.name}`. {advice}",
            related=((spoiler.site, "the padding joins the data here"), (store.site, "the result is stored here")),
        )


_BODY = """
    x_ub = T.alloc_ub((32, 128), "float32")
    total_ub = T.alloc_ub((32,), "float32")
    T.copy(X[vid * 32, 0], x_ub{})
    T.tile.exp(x_ub, x_ub)
    T.reduce_sum(x_ub, total_ub, dim=-1)
    T.copy(total_ub, Y[vid * 32])
"""
_TENSORS = 'X: T.Tensor((64, 104), "float32"), Y: T.Tensor((64,), "float32")'

RULE = Rule(
    code="TL585",
    name="padding-changes-result",
    severity=Severity.WARNING,
    summary="The padding of a ragged tile changes a result",
    reason="""
        A load that reaches past the end of its tensor pads the tile, with 0 unless `pad_value` says otherwise, and
        later operations work on the padding too. The rule follows its value. It reports zeros that `exp` or a
        subtraction has changed before a sum, zeros in a maximum or a minimum, a mean that counts the padded lanes, and
        leftover data in the depth of a matrix product. Padding that is neutral, masked, filled again or never stored is
        not reported, and nor is a maximum that only shifts a softmax.
    """,
    bad=in_kernel(_BODY.format(""), parameters=_TENSORS),
    good=in_kernel(_BODY.format(', pad_value=-T.infinity("float32")'), parameters=_TENSORS),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
