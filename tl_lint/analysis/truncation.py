"""Indexes whose `//` or `%` really meets a negative number. Both back ends print them as C's `/` and `%`."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.ranges import is_evaluated
from tl_lint.analysis.regions import indexed_regions
from tl_lint.analysis.witness import Witness, find_witness
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Index, all_of, bounds, compare, mod, substitute


class Division(NamedTuple):
    dividend: Index  # as the compiler simplifies it
    divisor: int
    is_remainder: bool


class Truncation(NamedTuple):
    op: Op
    region: Region
    division: Division
    value: int  # of the dividend, with `witness`
    witness: Witness


def truncations(kernel: Kernel) -> Iterator[Truncation]:
    for op, region in kernel.analysis(indexed_regions):
        for start in region.starts:
            for division in _signed_divisions(start) if type(start) is Expr else ():
                dividend = division.dividend
                differs = all_of(compare("<", dividend, 0), compare("!=", mod(dividend, division.divisor), 0))
                witness = find_witness(kernel, op, differs) if is_evaluated(op, region) else None
                if witness is not None and isinstance(value := substitute(dividend, witness), int):
                    yield Truncation(op, region, division, value, witness)


def _signed_divisions(index: Expr) -> Iterator[Division]:
    """Not those under a minimum, a selection or another factor, which may discard the result."""
    for monomial in index.terms:
        if len(monomial) == 1 and monomial[0].op in ("floordiv", "mod"):
            dividend, divisor = monomial[0].args
            if isinstance(dividend, Expr) and isinstance(divisor, int) and divisor > 0:
                is_remainder = monomial[0].op == "mod"
                may_be_negative = bounds(dividend)[0] < 0 or (is_remainder and dividend.constant >= divisor)
                if may_be_negative and not _subtracts_multiple(dividend):
                    # The simplifier reduces a remainder's constant: `(i - 1) % 8` becomes `(i + 7) % 8`.
                    whole = dividend.constant // divisor * divisor if is_remainder else 0
                    yield Division(dividend - whole, divisor, is_remainder)
                yield from _signed_divisions(dividend)


def _subtracts_multiple(dividend: Expr) -> bool:
    """The simplifier may make such a factor positive: `(i - 3 * j) % 8` becomes `(i + 5 * j) % 8`."""
    return any(monomial and coefficient < -1 for monomial, coefficient in dividend.terms.items())
