from collections.abc import Iterator

from tl_lint.readers.operator_folders.special_values import SpecialValues, special_values
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import changed


def check(values: SpecialValues) -> Iterator[Report]:
    if values.injections and not values.may_mix and values.script.is_whole:
        for injection in values.injections:
            message = f"Every element is {injection.value}, so a misplaced one cannot show. Mix a few into finite data."
            yield Report(values.script.at(injection.node), message)


_INPUT = "    x = torch.randn(rows, 128).to(getattr(torch, dtype))"
BAD = changed("test_relu.py", _INPUT, '    x = torch.full((rows, 128), float("nan"), dtype=getattr(torch, dtype))')
GOOD = changed("test_relu.py", _INPUT, _INPUT + '\n    x[::7, 3] = float("nan")')

RULE = Rule(
    code="TL731",
    name="all-special-input",
    severity=Severity.WARNING,
    summary="The only special-value input is NaN or Inf throughout",
    reason="""
    An input that is NaN everywhere gives NaN everywhere, wherever the kernel reads and writes. Mix a few special
    values into finite data, so that their positions are tested. A filled input is fine beside a mixed one, and so
    is an output filled with NaN before the launch. Nothing is reported while a module that the test imports is
    absent, since the mixed input may be made there.
    """,
    bad=BAD,
    good=GOOD,
    subjects=special_values,
    holds_for=ASCEND,
    check=check,
)
