"""The parts of the standard library that must work on values which are not known, or that call the checked code."""

import math
from typing import Any

from tl_lint.python import limits
from tl_lint.python.containers import few_elements
from tl_lint.python.library import pure
from tl_lint.python.library.builtin import Cycle, exit_program, fold, on_elements
from tl_lint.python.machine import Machine
from tl_lint.python.managers import SUPPRESS
from tl_lint.python.objects import Function, Partial
from tl_lint.python.operators import derived
from tl_lint.python.trace import Dropped
from tl_lint.python.values import Arguments, Handler, Keywords, Native, Unknown, Value

CONSTANTS: dict[str, object] = {
    **{f"math.{name}": getattr(math, name) for name in ("pi", "e", "inf", "nan")},
    "typing.TYPE_CHECKING": False,
}

_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "lshift": "<<",
    "rshift": ">>",
    "and_": "&",
    "or_": "|",
    "xor": "^",
    "concat": "+",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}


def _rounded(function: Any, division: str) -> Handler:
    """`math.ceil(n / 128)` stays related to `n`."""
    known = pure.on_known(function)

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        derivation = args[0].derivation if args and isinstance(args[0], Unknown) else None
        if derivation and derivation.op == "/":
            return derived(machine, division, *derivation.operands)
        return known(machine, args, keywords)

    return handler


def _operator(op: str) -> Handler:
    return lambda machine, args, keywords: machine.binary(op, *args) if len(args) == 2 else Unknown()


def _getter(get: Handler) -> Handler:
    """`itemgetter` or `attrgetter`."""

    def handler(machine: Machine, keys: Arguments, keywords: Keywords) -> object:
        def call(machine: Machine, args: Arguments, keywords: Keywords) -> object:
            found = tuple(get(machine, [args[0], key], {}) for key in keys) if args else ()
            return found[0] if len(found) == 1 else found

        return Native(call)

    return handler


def _item(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return machine.item(*args) if len(args) == 2 else Unknown()


def _dotted_attribute(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    owner, path = args
    for name in path.split(".") if isinstance(path, str) else [path]:
        owner = machine.call_external("getattr", [owner, name], {})
    return owner


def _method_caller(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return Native(
        lambda _, given, __: machine.call(machine.call_external("getattr", [*given, *args[:1]], {}), args[1:], keywords)
    )


def _count(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    given = dict(zip(("start", "step"), args, strict=False)) | keywords
    return machine.call_external("range", [given.get("start", 0), 1 << 59, given.get("step", 1)], {})


def _repeat(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    is_endless = len(args) == 1 and not keywords
    return Cycle(args) if is_endless else pure.HANDLERS["itertools.repeat"](machine, args, keywords)


def _context_manager(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if not args or not isinstance(function := args[0], Function):
        return Unknown()
    function.makes_manager = True
    return function


class Executor(Value):
    """A pool of threads or processes, whose work is done at once."""

    __slots__ = ()

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("map", "imap", "imap_unordered", "starmap"):
            function = "itertools.starmap" if name == "starmap" else "map"
            return Native(lambda _, args, __: machine.call_external(function, args, {}))
        return Native(_submit) if name == "submit" else Unknown()


def _submit(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    result = machine.call(args[0], args[1:], keywords) if args else Unknown()
    return machine.call_external("types.SimpleNamespace", [], {"result": Native(lambda *_: result)})


def _run_in_parallel(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    arguments = few_elements(machine, keywords.get("args", ()))
    target = keywords.get("target")
    started = len(machine.entered.get(target.node, ())) if isinstance(target, Function) else 0
    if started >= limits.RANKS:
        machine.cut_off(Dropped.RANK, limits.RANKS)
    elif arguments is not None:
        machine.perhaps(machine.call, target, arguments, {})
    return Unknown()


def _first(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return args[0] if args else keywords.get("iterable", Unknown())


def _same(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """A decorator, bare or called, that keeps its function's behaviour."""
    return args[0] if len(args) == 1 and not isinstance(args[0], (int, type(None))) else Native(_first)


def _bound_as(binding: str) -> Handler:
    """`property(f)` and its like, when they are not written as decorators."""

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if not args or not isinstance(given := args[0], Function):
            return Unknown()
        made = Function(given.node, given.source, given.scope, given.defaults)
        made.binding, made.setter = binding, args[1] if len(args) > 1 else keywords.get("fset")
        return made

    return handler


_POOLS = ("concurrent.futures.ThreadPoolExecutor", "concurrent.futures.ProcessPoolExecutor", "multiprocessing.Pool")
_PROGRESS_BARS = ("tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.autonotebook.tqdm", "tqdm.rich.tqdm", "rich.progress.track")

HANDLERS: dict[str, Handler] = {
    "math.ceil": _rounded(math.ceil, "ceildiv"),
    "math.floor": _rounded(math.floor, "//"),
    "math.prod": on_elements(
        lambda machine, elements, _, keywords: fold(machine, "*", keywords.get("start", 1), elements)
    ),
    "itertools.count": _count,
    "itertools.cycle": on_elements(lambda machine, elements, *_: Cycle(elements)),
    "itertools.repeat": _repeat,
    "functools.partial": lambda machine, args, keywords: Partial(args[0], args[1:], keywords) if args else Unknown(),
    "functools.cache": _same,
    "functools.lru_cache": _same,
    "functools.wraps": lambda *_: Native(_first),
    **{name: _bound_as(name) for name in ("property", "staticmethod", "classmethod")},
    **{f"operator.{name}": _operator(op) for name, op in _OPERATORS.items()},
    "operator.getitem": _item,
    "operator.itemgetter": _getter(_item),
    "operator.attrgetter": _getter(_dotted_attribute),
    "operator.methodcaller": _method_caller,
    "contextlib.contextmanager": _context_manager,
    "contextlib.suppress": lambda *_: SUPPRESS,
    "contextlib.nullcontext": lambda machine, args, keywords: args[0] if args else Unknown(),
    **dict.fromkeys(("functools.update_wrapper", "operator.index", "types.MappingProxyType", "asyncio.run"), _first),
    **dict.fromkeys(_PROGRESS_BARS, _first),
    **dict.fromkeys(
        ("tqdm.trange", "tqdm.auto.trange"), lambda machine, args, _: machine.call_external("range", args, {})
    ),
    **dict.fromkeys(_POOLS, lambda *_: Executor()),
    "typing.cast": lambda machine, args, keywords: args[-1] if args else Unknown(),
    "typing.NewType": lambda *_: Native(_first),
    "sys.exit": exit_program,
    "multiprocessing.Process": _run_in_parallel,
    "threading.Thread": _run_in_parallel,
}
