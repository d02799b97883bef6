"""The parts of the standard library that sizes and case lists are computed with."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from tl_lint.python import limits
from tl_lint.python.containers import few_elements
from tl_lint.python.library.builtin import exit_program, fold, on_elements, on_known
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Function, Instance, Partial
from tl_lint.python.operators import derived
from tl_lint.python.trace import Dropped
from tl_lint.python.values import Arguments, External, Handler, Items, Keywords, Table, Unknown

CONSTANTS: dict[str, object] = {
    **{f"math.{name}": getattr(math, name) for name in ("pi", "e", "inf", "nan")},
    "typing.TYPE_CHECKING": False,
}

_MATH = ("sqrt", "isqrt", "log", "log2", "log10", "exp", "pow", "gcd", "lcm", "fabs", "trunc", "isnan", "isinf")


def _rounded(function: Any, division: str) -> Handler:
    """`math.ceil(n / 128)` stays related to `n`."""
    known = on_known(function)

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        derivation = args[0].derivation if args and isinstance(args[0], Unknown) else None
        if derivation and derivation.op == "/":
            return derived(machine, division, *derivation.operands)
        return known(machine, args, keywords)

    return handler


def _product(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    columns = [column for arg in args if (column := few_elements(machine, arg)) is not None]
    if keywords or len(columns) < len(args) or math.prod(map(len, columns)) > limits.CONTAINER_ITEMS:
        return Unknown()
    return machine.items(itertools.product(*columns))


def _chain(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return fold(machine, "+", machine.items(()), [machine.call_external("list", [arg], {}) for arg in args])


def _accumulate(machine: Machine, elements: Sequence[Any], rest: Arguments, keywords: Keywords) -> object:
    if rest or set(keywords) - {"initial"}:
        return Unknown()
    return machine.items(itertools.accumulate(elements, lambda a, b: machine.binary("+", a, b), **keywords))


def _reduce(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    elements = few_elements(machine, args[1]) if len(args) > 1 else None
    if elements is None:
        return Unknown()
    result, *rest = [*args[2:], *elements] or [Unknown()]
    for element in rest:
        result = machine.call(args[0], [result, element], {})
    return result


def _operator(op: str) -> Handler:
    return lambda machine, args, keywords: machine.binary(op, *args) if len(args) == 2 else Unknown()


def _copy(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    value = args[0] if args else Unknown()
    if isinstance(value, Instance):
        return Instance(value.of, machine.now(), value.members | keywords)
    return machine.call(machine.attribute(value, "copy"), [], {}) if isinstance(value, (Items, Table)) else Unknown()


def namespace(machine: Machine, args: Arguments, keywords: Keywords) -> Instance:
    return Instance(Class("Namespace", None, (), {}), machine.now(), dict(keywords))


def _named_tuple(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    names = args[1] if len(args) > 1 else None
    fields = names.replace(",", " ").split() if isinstance(names, str) else few_elements(machine, names)
    if fields is None or keywords:
        return Unknown()
    made = Class("namedtuple", None, [External("typing.NamedTuple")], {})
    made.fields = [field for field in fields if isinstance(field, str)]
    return made


def _field(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return keywords["default"] if "default" in keywords else machine.call(keywords.get("default_factory"), [], {})


def _environment(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """Like a command-line option, a variable has its default."""
    return args[1] if len(args) > 1 else keywords.get("default", Unknown())


def _run_in_parallel(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    arguments = few_elements(machine, keywords.get("args", ()))
    target = keywords.get("target")
    started = len(machine.entered.get(target.node, ())) if isinstance(target, Function) else 0
    if started >= limits.RANKS:
        machine.cut_off(Dropped.CALL, limits.RANKS)
    elif arguments is not None:
        machine.perhaps(machine.call, target, arguments, {})
    return Unknown()


def _same(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """A decorator, bare or called, that keeps its function's behaviour."""
    return args[0] if len(args) == 1 and not isinstance(args[0], (int, type(None))) else Unknown()


HANDLERS: dict[str, Handler] = {
    **{f"math.{name}": on_known(getattr(math, name)) for name in _MATH},
    "math.ceil": _rounded(math.ceil, "ceildiv"),
    "math.floor": _rounded(math.floor, "//"),
    "math.prod": on_elements(
        lambda machine, elements, _, keywords: fold(machine, "*", keywords.get("start", 1), elements)
    ),
    "itertools.product": _product,
    "itertools.chain": _chain,
    "itertools.accumulate": on_elements(_accumulate),
    "functools.reduce": _reduce,
    "functools.partial": lambda machine, args, keywords: Partial(args[0], args[1:], keywords) if args else Unknown(),
    "functools.cache": _same,
    "functools.lru_cache": _same,
    "operator.mul": _operator("*"),
    "operator.add": _operator("+"),
    "copy.copy": _copy,
    "copy.deepcopy": _copy,
    "dataclasses.replace": _copy,
    "dataclasses.field": _field,
    "collections.namedtuple": _named_tuple,
    "collections.OrderedDict": lambda machine, args, keywords: machine.call_external("dict", args, keywords),
    "types.SimpleNamespace": namespace,
    "typing.cast": lambda machine, args, keywords: args[-1] if args else Unknown(),
    "os.environ.get": _environment,
    "os.getenv": _environment,
    "sys.exit": exit_program,
    "multiprocessing.Process": _run_in_parallel,
    "threading.Thread": _run_in_parallel,
}
