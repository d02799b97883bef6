from collections.abc import Iterator

from tl_lint.readers.operator_folders.special_values import SpecialValues, special_values
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(values: SpecialValues) -> Iterator[Report]:
    if values.compares_masks:
        return
    remedy = "Compare the `isnan`, `isposinf` and `isneginf` masks first, then the finite elements"
    for argument in values.equal_nan:
        yield Report(values.script.at(argument), f"`equal_nan=True` does not replace a mask comparison. {remedy}.")
    if values.injections and not values.equal_nan and values.script.calls_to("isfinite", "nan_to_num"):
        first = values.injections[0]
        yield Report(values.script.at(first.node), f"This input holds {first.value}, which the check skips. {remedy}.")


_MASKS = """\
    for mask in (torch.isnan, torch.isposinf, torch.isneginf):
        if not torch.equal(mask(actual), mask(golden)):
            return False, 0.0, float("inf")
"""
BAD, GOOD = pair("test_relu.py", _MASKS, "    torch.testing.assert_close(actual, golden, equal_nan=True)\n")

RULE = Rule(
    code="TL730",
    name="missing-mask-comparison",
    severity=Severity.WARNING,
    summary="NaN and Inf positions are not compared before the tolerance",
    reason="""
    With special values in the inputs, the guide requires the NaN, +Inf and -Inf masks of the result and the
    reference to be equal, and applies the tolerance to the finite elements afterwards. It does not accept
    `equal_nan=True` in place of that. A check that merely skips the reference's non-finite elements passes whatever
    the kernel wrote there.
    """,
    bad=BAD,
    good=GOOD,
    subjects=special_values,
    holds_for=ASCEND,
    check=check,
)
