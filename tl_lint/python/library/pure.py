"""The fixed list of pure standard-library functions that the evaluator really calls, on bounded values.

None of them is ever handed code of the checked file: a callback goes back into the evaluator.
"""

import ast
import bisect
import functools
import itertools
import json
import math
import re
import shlex
import textwrap
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from tl_lint.python import limits
from tl_lint.python.containers import few_elements
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Instance
from tl_lint.python.operators import WIDE_FORMAT, truth, within_limits
from tl_lint.python.values import (
    SCALARS,
    SPREAD,
    SPREAD_KEYWORD,
    Arguments,
    Handler,
    Keywords,
    Members,
    Native,
    Table,
    Unknown,
    is_known,
)

_FAILURES = (ArithmeticError, LookupError, TypeError, ValueError, SyntaxError, RecursionError, MemoryError, re.error)
_LARGEST_ARGUMENT = 200  # items
_MATCH_ATTEMPTS = 200_000


def on_known(function: Callable[..., object]) -> Handler:
    """Applies a function when every argument is known."""

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        given = (*args, *keywords.values())
        try:
            if is_known(given, _LARGEST_ARGUMENT) and all(map(_is_short, given)):
                return _adopted(machine, function(*args, **keywords))
        except _FAILURES:
            pass
        return Unknown()

    return handler


def _is_short(value: object) -> bool:
    return not isinstance(value, (str, bytes, range)) or len(value) <= limits.STRING_LENGTH


def _adopted(machine: Machine, result: Any) -> object:
    """A fresh result, as the evaluator's own kind of value."""
    kind = type(result)
    if kind in SCALARS or kind is range:
        return within_limits(result)
    machine.steps += 1
    if kind is dict:
        return Table([(key, _adopted(machine, value)) for key, value in result.items()], machine.now())
    if kind is list or kind is tuple:
        parts = [_adopted(machine, part) for part in result]
        return tuple(parts) if kind is tuple else machine.items(parts)
    if kind is re.Match:
        return _match(machine, result)
    return Members(result, machine.now()) if kind is set else Unknown()


class _Match(Instance):
    __slots__ = ()

    def item(self, machine: Machine, key: object) -> object:
        return machine.call(self.members["group"], [key], {})


def _match(machine: Machine, found: re.Match[str]) -> object:
    methods = {name: Native(on_known(getattr(found, name))) for name in ("group", "groups", "groupdict")}
    return _Match(Class("Match", None, (), {}), machine.now(), methods)


def _regular(function: Callable[..., object]) -> Callable[..., object]:
    """Only a pattern that repeats no group, on a text so short that trying every way to split it is cheap."""

    def call(pattern: str, *rest: Any) -> object:
        texts = [each for each in rest if isinstance(each, str)]
        repeats, choices = sum(map(pattern.count, "*+{")), sum(map(pattern.count, "?|"))
        attempts = math.comb(sum(map(len, texts)) + repeats + 1, repeats + 1) << choices
        if len(pattern) > 100 or len(texts) < len(rest) or attempts > _MATCH_ATTEMPTS:
            raise ValueError(pattern)
        if re.search(r"\)[*+{]|\{[\d,]*\d{3}|\(\?[a-zA-OQ-Z#]", pattern):
            raise ValueError(pattern)
        return _quietly(function)(pattern, *rest)

    return call


def _quietly(function: Callable[..., object]) -> Callable[..., object]:
    def call(*args: object) -> object:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about the checked code
            return function(*args)

    return call


def _on_small(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *args: function(*args) if max(args) <= limits.INTEGER_BITS else Unknown()


def _round(number: Any, ndigits: Any = None) -> object:
    return round(number) if ndigits is None else round(number, max(-100, min(ndigits, 100)))


def _format(value: object, spec: str = "") -> object:
    return Unknown() if WIDE_FORMAT.search(spec) else format(value, spec)


_MATH = (
    "sqrt isqrt log log2 log10 exp pow gcd lcm fabs fmod fsum trunc isnan isinf isfinite isclose ldexp frexp copysign "  # noqa: SIM905
    "hypot sin cos tan tanh".split()
)
_ON_KNOWN: dict[str, Callable[..., object]] = {
    **{function.__name__: function for function in (repr, bin, hex, ord, chr)},
    **{f"math.{name}": getattr(math, name) for name in _MATH},
    **{f"math.{name}": _on_small(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    **{f"bisect.{name}": getattr(bisect, name) for name in ("bisect", "bisect_left", "bisect_right")},
    **{
        f"re.{name}": _regular(getattr(re, name))
        for name in ("match", "fullmatch", "search", "findall", "split", "sub")
    },
    "round": _round,
    "format": _format,
    "json.loads": lambda text: json.loads(text),
    "json.dumps": lambda value, **_: json.dumps(value),
    "ast.literal_eval": _quietly(ast.literal_eval),
    "shlex.split": shlex.split,
    "textwrap.dedent": textwrap.dedent,
}


class _Undecided(ValueError):
    """What a callback answered, or what an argument holds, is not known."""


def _argument(machine: Machine, kind: str, value: object) -> Any:
    if kind == "i":
        if (found := few_elements(machine, value)) is None:
            raise _Undecided
        return found
    if kind == "n" and not (value is None or (isinstance(value, int) and abs(value) <= limits.CONTAINER_ITEMS)):
        raise _Undecided
    if kind in "fk" and value is not None:
        return lambda *args: _checked(machine.call(value, args, {}), kind)
    if kind == "p":
        return lambda each: _checked(truth(each if value is None else machine.call(value, [each], {})), kind)
    if kind == "l":
        return value if isinstance(value, range) else _argument(machine, "i", value)
    return value


def _checked(answer: object, kind: str) -> object:
    if (kind == "p" and answer is None) or (kind == "k" and not is_known(answer, _LARGEST_ARGUMENT)):
        raise _Undecided
    return answer


_KEYWORD_KINDS = {"func": "f", "key": "k", "repeat": "n", "r": "n", "n": "n", "times": "n", "strict": "n"}


def _rearranging(function: Callable[..., Any], kinds: str) -> Handler:
    """Applies a function that moves elements about without looking into them, so that they need not be known.

    `kinds` has a letter for each argument, and the last repeats: `i` is an iterable, `l` one that is read lazily,
    `n` a count, `v` any value, `f` a function, `k` a key function and `p` a predicate.
    """

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if len(args) > limits.CASES or SPREAD_KEYWORD in keywords or any(each is SPREAD for each in args):
            return Unknown()
        try:
            given = [_argument(machine, kinds[min(at, len(kinds) - 1)], each) for at, each in enumerate(args)]
            named = {name: _argument(machine, _KEYWORD_KINDS.get(name, "v"), each) for name, each in keywords.items()}
            result = function(*given, **named)
            return _collected(machine, result) if isinstance(result, Iterator) else result
        except _FAILURES:
            return Unknown()

    return handler


def _collected(machine: Machine, rows: Iterator[object]) -> object:
    result, cells = machine.items(()), 0
    for row in rows:
        result.append(row)
        cells += len(row) if type(row) is tuple else 1
        machine.steps += len(result) % 16 == 0
        is_late = machine.steps > machine.step_limit and len(result) > limits.CASES
        if is_late or len(result) > limits.CONTAINER_ITEMS or cells > 8 * limits.CONTAINER_ITEMS:
            return Unknown()
    return result


def _batched(values: Any, n: int) -> Iterator[tuple[object, ...]]:
    return (tuple(values[at : at + n]) for at in range(0, len(values), n))


def _compress(values: Any, selectors: Any) -> Iterator[object]:
    return itertools.compress(values, (_checked(truth(each), "p") for each in selectors))


def _accumulate(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    default = {} if len(args) > 1 else {"func": machine.external("operator.add")}
    return _rearranging(itertools.accumulate, "if")(machine, args, default | keywords)


def _group(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    def grouped(values: Any, key: Any = None) -> Iterator[object]:
        groups = itertools.groupby(values, key or functools.partial(_checked, kind="k"))
        return ((name, machine.items(members)) for name, members in groups)

    return _rearranging(grouped, "ik")(machine, args, keywords)


def _flatten(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    def flattened(rows: Any) -> Iterator[object]:
        return itertools.chain.from_iterable(_argument(machine, "i", row) for row in rows)

    return _rearranging(flattened, "i")(machine, args, keywords)


def _star_map(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    def mapped(function: Any, rows: Any) -> Iterator[object]:
        return itertools.starmap(function, (_argument(machine, "i", row) for row in rows))

    return _rearranging(mapped, "fi")(machine, args, keywords)


_REARRANGING: dict[str, tuple[Callable[..., object], str]] = {
    "filter": (filter, "pi"),
    "reversed": (reversed, "i"),
    "functools.reduce": (functools.reduce, "fiv"),
    "itertools.batched": (_batched, "in"),
    "itertools.chain": (itertools.chain, "i"),
    "itertools.combinations": (itertools.combinations, "in"),
    "itertools.combinations_with_replacement": (itertools.combinations_with_replacement, "in"),
    "itertools.compress": (_compress, "i"),
    "itertools.dropwhile": (itertools.dropwhile, "pi"),
    "itertools.filterfalse": (itertools.filterfalse, "pi"),
    "itertools.islice": (itertools.islice, "ln"),
    "itertools.pairwise": (itertools.pairwise, "i"),
    "itertools.permutations": (itertools.permutations, "in"),
    "itertools.product": (itertools.product, "i"),
    "itertools.repeat": (itertools.repeat, "vn"),
    "itertools.takewhile": (itertools.takewhile, "pi"),
    "itertools.zip_longest": (itertools.zip_longest, "i"),
}

HANDLERS: dict[str, Handler] = {
    **{path: on_known(function) for path, function in _ON_KNOWN.items()},
    **{path: _rearranging(*entry) for path, entry in _REARRANGING.items()},
    "itertools.accumulate": _accumulate,
    "itertools.groupby": _group,
    "itertools.chain.from_iterable": _flatten,
    "itertools.starmap": _star_map,
}
