from collections.abc import Iterator
from itertools import chain

from tl_lint.analysis.operands import vector_operations
from tl_lint.base.wording import listed
from tl_lint.readers.tilelang.spelling import is_string, string_edit

from .._kernels import Kernel, kernels
from .._rule import Fix, Report, Rule, Safety, Severity
from ._examples import select_example

_OPERATORS = {
    "==": "EQ",
    "!=": "NE",
    ">": "GT",
    ">=": "GE",
    "<": "LT",
    "<=": "LE",
    "GTE": "GE",
    "LTE": "LE",
    "NEQ": "NE",
}


def check(kernel: Kernel) -> Iterator[Report]:
    for op in chain(*vector_operations(kernel).values()):
        for parameter, valid in op.spec.modes.items():
            mode = op.arguments.get(parameter)
            if not isinstance(mode, str) or mode in valid:
                continue
            site, meant = op.site_of(parameter), _meant(mode, valid)
            advice = f'Write "{meant}".' if meant else f"Use {listed(valid)}."
            can_fix = meant and is_string(site)
            fix = Fix(f'Write "{meant}"', Safety.SAFE, (string_edit(site, meant),)) if meant and can_fix else None
            yield Report(site, f'"{mode}" is not a `{parameter}` of `T.{op.name}`. {advice}', fix)


def _meant(mode: str, valid: tuple[str, ...]) -> str | None:
    word = mode.strip().upper().rpartition("::")[2]
    spellings = (word, _OPERATORS.get(word), f"CAST_{word}", f"VSEL_{word}", f"{word}_MODE", f"VSEL_{word}_MODE")
    return next((each for each in spellings if each in valid), None)


RULE = Rule(
    code="TL326",
    name="invalid-mode",
    severity=Severity.ERROR,
    summary="A cast, compare or select mode, or a gather pattern, is misspelt",
    reason="These strings are case-sensitive, and have no aliases.",
    evidence="""
        The asserts in `tilelang/language/ascend_tile.py`, tilelang-ascend 0.1.4. The patterns are the cases of
        `src/target/codegen_ascend.cc`.
    """,
    bad=select_example(compare='0.0, "gt"'),
    good=select_example(),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
