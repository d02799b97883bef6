"""What an author can write after `T.` on a toolchain, described for an editor."""

from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from tl_lint.targets.operations import OpSpec, Signature, signature
from tl_lint.targets.toolchain import Dialect, Toolchain

# Declarations and scalar functions, which no rule holds to a signature.
_COMMON = {
    "prim_func": ("func", "Marks a kernel, whose body is parsed and not run"),
    "macro": ("...", "Marks device code that is expanded where it is called"),
    "Tensor": ("shape dtype=float32", "Declares a kernel's tensor in GM"),
    "grid": ("...", "Nested loops that run in order"),
    "ceildiv": ("lhs rhs", "Divides, rounding up"),
    "min": ("a b", "The lesser of two scalars"),
    "max": ("a b", "The greater of two scalars"),
    "if_then_else": ("cond t f", "One of two scalars, by a condition that is known at run time"),
    "cast": ("value dtype", "Converts a scalar"),
    "Cast": ("dtype value", "Converts a scalar. The dtype comes first, unlike in `T.cast`"),
    "reinterpret": ("...", "The bits of a scalar as another dtype"),
    "Select": ("condition true_value false_value", "One of two scalars, of which both may be evaluated"),
    "And": ("a b", "Whether both conditions hold at run time"),
    "Or": ("a b", "Whether either condition holds at run time"),
    "Not": ("a", "Whether a condition fails at run time"),
    "annotate_layout": ("layout_map", "Gives buffers a layout in their memories"),
    **{
        dtype: ("expr=None", f"A scalar of dtype {dtype}")
        for dtype in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32")
    },
    "infinity": ("dtype", "Positive infinity, as a scalar"),
    **{
        name: ("x", f"{name}(x), for a scalar or inside `T.Parallel`")
        for name in ("abs", "exp", "log", "sqrt", "rsqrt")
    },
}
_ON_FORK = {
    "symbolic": ("name dtype=int32", "A size that is known only at the launch"),
    "view": ("src shape=None dtype=None", "The same bytes with another shape or dtype"),
    "reshape": ("src shape", "The same elements in another shape"),
}
_ON_950 = {
    "dynamic": ("name dtype=int32", "A size that is known only at the launch"),
    "const": ("name dtype=int32", "A size that is taken from the tensors, with a kernel compiled for each value"),
    "empty": ("... * dtype=float32", "Declares an output that the launcher allocates"),
}


class Word(NamedTuple):
    name: str  # what follows `T.`
    summary: str
    signature: Signature | None
    spec: OpSpec | None = None  # None for what is no device operation, such as a loop or an allocator
    strings: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # that a parameter takes


def vocabulary(toolchain: Toolchain) -> Mapping[str, Word]:
    """Empty for a dialect that has no table."""
    return _words(toolchain.dialect)


@cache
def _words(dialect: Dialect) -> dict[str, Word]:
    if dialect is Dialect.FORK:
        from tl_lint.targets.fork import OPERATIONS, SIGNATURES
        from tl_lint.targets.fork.glossary import STRINGS, SUMMARIES

        others, strings = _ON_FORK, STRINGS
    elif dialect is Dialect.MAINLINE_950:
        from tl_lint.targets.mainline import OPERATIONS, SIGNATURES
        from tl_lint.targets.mainline.frames import SUMMARIES

        others, strings = _ON_950, {}
    else:
        return {}
    words = [Word(name, summary, signature(text)) for name, (text, summary) in (_COMMON | others).items()]
    words += [Word(name, summary, SIGNATURES[name]) for name, summary in SUMMARIES.items()]
    words += [Word(name, spec.summary, spec.signature, spec, spec.modes) for name, spec in OPERATIONS.items()]
    return {word.name: word._replace(strings={**word.strings, **strings.get(word.name, {})}) for word in words}
