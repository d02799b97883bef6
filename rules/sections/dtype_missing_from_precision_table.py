from collections.abc import Iterator

from tl_lint.readers.operator_folders.precision import Lookup, precision_lookups
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(lookup: Lookup) -> Iterator[Report]:
    problems = []
    for miss in lookup.misses:
        row = f"the row of `{miss.fallback!r}`" if miss.fallback else "the default row"
        outcome = "raises `KeyError`" if miss.raises else f"gets {row}"
        spelling = f" (the table spells it `{miss.respelled!r}`)" if miss.respelled else ""
        problems.append(f"`{miss.dtype!r}` {outcome}{spelling}")
    yield Report(lookup.site, f"The precision table lacks a tested dtype: {'; '.join(problems)}. Add its row.")


_ROWS = 'limits = {"float16": (2**-14, 2**-9, 0.1, 0.99), "float32": (2**-16, 2**-10, 0.01, 0.99)}'
BAD, GOOD = pair("test_relu.py", _ROWS, 'limits = {"float16": (2**-14, 2**-9, 0.1, 0.99)}  # and a case uses float32')

RULE = Rule(
    code="TL732",
    name="dtype-missing-from-precision-table",
    severity=Severity.WARNING,
    summary="A tested dtype has no row in the precision table",
    reason="""
    The stock `get_precision` falls back to the float16 row. It has no `"float"` key, so a float32 case spelled that
    way is checked 2 to 10 times too loosely, and `"e4m3_float8"` misses too. Only dtypes that a case really looks
    up are reported.
    """,
    bad=BAD,
    good=GOOD,
    subjects=precision_lookups,
    holds_for=ASCEND,
    check=check,
)
