"""Integer expressions over loop variables, block ids and sizes.

An `Index` is an int or an `Expr`. `+`, `-` and `*` work on both and keep a canonical form, so `==` compares
meaning as far as polynomials go, and a difference that is constant is an `int`. Conditions are indexes too: a bool,
or an expression that is 0 or 1.
"""

from tl_lint.ir.symbolic.functions import (
    COMPARISONS,
    INDEX_OPERATORS,
    all_of,
    any_of,
    ceildiv,
    compare,
    floordiv,
    maximum,
    minimum,
    mod,
    negate,
    opaque,
    operation,
    product,
    select,
    substitute,
    wrap,
)
from tl_lint.ir.symbolic.polynomial import (
    Atom,
    Expr,
    Index,
    Kind,
    Var,
    bounds,
    interval_product,
    render,
    variable,
    variables_of,
)

__all__ = [
    "COMPARISONS",
    "INDEX_OPERATORS",
    "Atom",
    "Expr",
    "Index",
    "Kind",
    "Var",
    "all_of",
    "any_of",
    "bounds",
    "ceildiv",
    "compare",
    "floordiv",
    "interval_product",
    "maximum",
    "minimum",
    "mod",
    "negate",
    "opaque",
    "operation",
    "product",
    "render",
    "select",
    "substitute",
    "variable",
    "variables_of",
    "wrap",
]
