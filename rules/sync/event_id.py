from collections.abc import Iterator

from tl_lint.analysis.flags import Flag, flags
from tl_lint.ir.symbolic import bounds
from tl_lint.targets.pipes import CROSS_FLAG_IDS, EVENT_IDS

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity


def _example(event: int) -> Example:
    body = f"""
        tile = T.alloc_ub((32, 128), "float32")
        with T.Scope("V"):
            T.copy(X[vid * 32, 0], tile)
            T.set_flag("mte2", "mte3", {event})
            T.wait_flag("mte2", "mte3", {event})
            T.copy(tile, Y[vid * 32, 0])
    """
    return in_kernel(body, options='out_idx=[-1], target="pto"')


def _legal_ids(flag: Flag) -> range:
    return CROSS_FLAG_IDS if flag.is_cross else EVENT_IDS


def _may_be_illegal(flag: Flag) -> bool:
    low, high = bounds(flag.id or 0)
    return low < 0 or high >= len(_legal_ids(flag))


def check(kernel: Kernel) -> Iterator[Report]:
    reported: set[object] = set()
    for flag in sorted(filter(_may_be_illegal, kernel.analysis(flags).values()), key=lambda each: not each.is_set):
        legal = _legal_ids(flag)
        illegal = sorted(flag.ids_reached().difference(legal))
        keys = {(flag.pipes, value) for value in illegal}
        if keys <= reported:  # a set stands for its waits
            continue
        reported |= keys
        is_dropped = kernel.toolchain.target == "pto" and not flag.is_cross
        outcome = (
            "The pto back end drops such a flag, so nothing is ordered"
            if is_dropped
            else "The hardware has no such flag"
        )
        noun, hint = ("Cross-core flag", "") if flag.is_cross else ("Event", ": each pair of pipes has its own eight")
        yield Report(
            flag.op.site_of(flag.id_parameter),
            f"{noun} id {illegal[0]} is outside 0 to {legal[-1]}. {outcome}. Use a free id in that range{hint}.",
            severity=None if is_dropped else Severity.WARNING,
        )


RULE = Rule(
    code="TL611",
    name="event-id",
    severity=Severity.ERROR,
    summary="An event id is outside 0 to 7, or a cross-core flag id outside 0 to 15",
    reason="""
        Ids are followed through macros and loop arithmetic. It is an error for `target="pto"`. For `ascendc`, and for
        cross-core flags, the effect on a device has not been verified, and it is a warning.
    """,
    evidence="""
        In 0.1.4, `set_flag_pipeline` and `wait_flag_pipeline` (`src/tl_templates/pto/common.h`) do nothing unless
        `pipeID >= 0 && pipeID <= 7`.
    """,
    bad=_example(10),
    good=_example(2),
    subjects=kernels,
    check=check,
)
