"""Carries values between the running script and the evaluator, which reads its kernels."""

from __future__ import annotations

import ast
import numbers
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import torch

from tl_lint.ir.scalars import constant_of
from tl_lint.ir.symbolic import Expr, render
from tl_lint.python import operators
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function, Partial
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.syntax.names import defaults_of
from tl_lint.python.values import SCALARS, Arguments, External, Keywords, Members, Table, Unknown, Value, is_known
from tl_lint.readers.tilelang.tracer import Macro
from tl_lint.runtime.host.code import Scripts

_BINARY = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "lshift": "<<", "rshift": ">>", "and": "&", "or": "|", "xor": "^",
}  # fmt: skip
_TESTS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FUNCTIONS = {op: getattr(operator, f"__{name}__") for name, op in (_BINARY | _TESTS).items()}
_MOST_DEPTH = 16  # of lists and dicts, which may hold themselves


class LiveMacro:
    """What `T.macro` gives."""

    def __init__(self, function: FunctionType, hygienic: bool = True) -> None:
        self.function, self.hygienic = function, hygienic


class Bridge:
    """`locate` moves the machine to the running line. `refuse` raises, for something that is not modelled."""

    def __init__(
        self, machine: Machine, scripts: Scripts, locate: Callable[[], object], refuse: Callable[[str], object]
    ) -> None:
        self.machine, self.scripts, self.locate, self.refuse = machine, scripts, locate, refuse
        self._open: dict[FunctionType, Function] = {}  # those being lifted, which may mention each other

    def lift(self, value: Any, depth: int = _MOST_DEPTH) -> object:
        """The evaluator's value for one of the script's, as it is now."""
        kind, inner = type(value), partial(self.lift, depth=depth - 1)
        if kind in SCALARS or kind is range:
            return value
        if isinstance(value, Proxy):
            return value._value
        if isinstance(value, _TextProxy):
            return value._proxy._value
        if isinstance(value, Enum) and isinstance(value, (str, int)):
            return value.value
        if isinstance(value, numbers.Real):
            return int(value) if isinstance(value, numbers.Integral) else float(value)
        if isinstance(value, LiveMacro) and (function := self.function(value.function)):
            return Macro(function, value.hygienic)
        if kind is FunctionType and (function := self.function(value)):
            return function
        if kind is MethodType and (function := self.function(value.__func__)):
            return Partial(function, [inner(value.__self__)], {})
        if kind is partial:
            return Partial(inner(value.func), [*map(inner, value.args)], self.lift_keywords(value.keywords))
        if kind is slice:
            return slice(inner(value.start), inner(value.stop), inner(value.step))
        if depth and isinstance(value, tuple) and not hasattr(value, "_fields"):
            return tuple(map(inner, value))
        if depth and isinstance(value, list):
            return self.machine.items(map(inner, value))
        if depth and isinstance(value, dict):
            return Table([(inner(key), inner(each)) for key, each in value.items()], self.machine.now())
        if depth and isinstance(value, (set, frozenset)):
            return Members(map(inner, value), self.machine.now())
        path = getattr(kind, "evaluator_path", None)
        return self.machine.external(path) if isinstance(path, str) else Live(self, value)

    def lift_keywords(self, keywords: Mapping[str, object]) -> Keywords:
        return {name: self.lift(value) for name, value in keywords.items()}

    def lower(self, value: Any) -> Any:
        """The script's value for one of the evaluator's."""
        if isinstance(value, (Live, LiveFunction)):
            return value.original
        if isinstance(value, (Value, Expr)):
            return _TextProxy(Proxy(self, value)) if isinstance(value, str) else Proxy(self, value)
        if isinstance(value, dict):
            return {self.lower(key): self.lower(each) for key, each in value.items()}
        if isinstance(value, (tuple, list)):
            return (tuple if isinstance(value, tuple) else list)(map(self.lower, value))
        return value

    def stand_in(self, path: str) -> object:
        """For a name in a library. What the evaluator would only guess at, such as an operator's result, is refused."""
        is_modelled = path.partition(".")[0] != "torch_npu"
        value = self.machine.external(path) if is_modelled else External(f"_{path}")
        return self.lower(value) if isinstance(value, str) else Proxy(self, value)

    def function(self, live: Any, fallback: Mapping[str, object] | None = None) -> Function | None:
        """With the names that its text mentions. `fallback` is searched ahead of the globals. None with no source."""
        if live in self._open:
            return self._open[live]
        script = self.scripts.of(live.__code__) if isinstance(live, FunctionType) else None
        node = script.function(live.__code__) if script else None
        if script is None or node is None:
            return None
        visible = {**live.__globals__, **(fallback or {}), **dict(_closure(live))}
        self._open[live] = function = LiveFunction(node, script.source, Scope(None, {}), {})
        function.bridge, function.original = self, live
        try:
            names = [each for each in defaults_of(node.args) if each not in (live.__kwdefaults__ or {})]
            given = dict(zip(names, reversed(live.__defaults__ or ()), strict=False)) | (live.__kwdefaults__ or {})
            function.defaults.update(self.lift_keywords(given))
            pending: list[ast.AST] = [node]
            while pending:
                for name in {each.id for each in ast.walk(pending.pop()) if isinstance(each, ast.Name)}:
                    if name in visible and name not in function.scope.names:
                        function.scope.names[name] = value = self.lift(visible[name])
                        if isinstance(value, Macro) and not value.hygienic:  # it reads its caller's names
                            pending.append(value.function.node)
        finally:
            del self._open[live]
        return function

    def attempt(self, action: Callable[..., object], *args: object, **keywords: object) -> object:
        """Lets Python itself work out what a kernel asks of one of the script's objects. MISSING if it cannot."""
        try:
            return self.lift(action(*map(self.lower, args), **self.lower(keywords)))
        except Exception:  # the reader then names the place as unknown
            return MISSING


def _closure(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            yield name, cell.cell_contents


def _or_unknown(value: object, name: str = "?") -> object:
    return Unknown(name) if value is MISSING else value


class LiveFunction(Function):
    """One of the script's functions. It is read, since it may build device code; failing that, it is run."""

    bridge: Bridge
    original: FunctionType

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        result = super().call(machine, args, keywords)
        if isinstance(result, Unknown) and is_known((tuple(args), keywords)):
            return _or_unknown(self.bridge.attempt(self.original, *args, **keywords), self.name)
        return result


class Live(Value):
    """Any other object of the script's, such as a module, a configuration or a tensor."""

    __slots__ = ("bridge", "original")

    def __init__(self, bridge: Bridge, original: Any) -> None:
        self.bridge, self.original = bridge, original

    @property
    def torch_name(self) -> str | None:
        """Of a dtype, as the readers' own model of one has it."""
        return str(self.original).removeprefix("torch.") if isinstance(self.original, torch.dtype) else None

    def attribute(self, machine: Machine, name: str) -> object:
        return _or_unknown(self.bridge.attempt(getattr, self, name), name)

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        result = self.bridge.attempt(self.original, *args, **keywords)
        return machine.call_unknown(self, args, keywords) if result is MISSING else result

    def item(self, machine: Machine, key: object) -> object:
        return _or_unknown(self.bridge.attempt(operator.getitem, self, key))

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        sides = (other, self) if reflected else (self, other)
        return _or_unknown(self.bridge.attempt(_FUNCTIONS[op], *sides)) if op in _FUNCTIONS else NotImplemented

    def truth(self) -> bool | None:
        answer = self.bridge.attempt(bool, self)
        return answer if isinstance(answer, bool) else None

    def length(self, machine: Machine) -> object:
        return _or_unknown(self.bridge.attempt(len, self))

    def elements(self, machine: Machine) -> Sequence[object] | None:
        found = self.bridge.attempt(tuple, self) if hasattr(self.original, "__len__") else None
        return found if isinstance(found, tuple) else None

    def identity(self) -> int:
        return id(self.original)

    def __eq__(self, other: object) -> bool:
        """For keys of a table, such as torch's dtypes."""
        return isinstance(other, Live) and self.original is other.original

    __hash__ = identity


class Proxy:
    """A value of the evaluator in the script's hands: `T.Tensor`, a symbolic size, `DataType("int8")`."""

    def __init__(self, bridge: Bridge, value: Any) -> None:
        self._bridge, self._value = bridge, value

    def __repr__(self) -> str:
        return render(self._value) if isinstance(self._value, Expr) else repr(self._value)

    def _ask(self, question: Callable[..., object], *args: object) -> Any:
        bridge = self._bridge
        bridge.locate()
        answer = question(*args)
        if isinstance(answer, Unknown) and not answer.derivation and not bridge.machine.parser:
            bridge.refuse(
                f"`{self._value.path.lstrip('_')}`" if isinstance(self._value, External) else "this expression"
            )
        return bridge.lower(answer)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        answer = self._bridge.machine.attribute(self._value, name)
        if isinstance(answer, Unknown):
            raise AttributeError(f"`{name}` of {self!r} is not modelled by tl-lint")
        return self._bridge.lower(answer)

    def __call__(self, *args: object, **keywords: object) -> Any:
        bridge = self._bridge
        result = self._ask(bridge.machine.call, self._value, bridge.lift(args), bridge.lift_keywords(keywords))
        return _Folded(result) if type(result) is int else result

    def __getitem__(self, key: object) -> Any:
        return self._ask(self._bridge.machine.item, self._value, self._bridge.lift(key))

    def __iter__(self) -> Iterator[object]:
        raise TypeError(f"{self!r} is not iterable")

    def __neg__(self) -> Any:
        return self._ask(operators.unary, self._bridge.machine, "neg", self._value)

    def __float__(self) -> float:
        if (number := constant_of(self._value)) is None:
            raise TypeError(f"`{self!r}` is not a number until the kernel runs")
        return number

    def __int__(self) -> int:
        return int(float(self))

    def __bool__(self) -> bool:
        answer = isinstance(self._value, External) or operators.truth(self._value)
        if answer is None:
            raise ValueError(f"Python cannot decide `{self!r}`: only the running kernel knows its value")
        return answer

    def __hash__(self) -> int:
        return hash(self._value)

    def __enter__(self) -> Any:
        return self._ask(self._value.enter, self._bridge.machine)

    def __exit__(self, *_: object) -> None:
        self._value.leave(self._bridge.machine)


class _Folded(int):
    """What `T.ceildiv(7, 2)` gives. TVM's is an `IntImm`, which has its number as `value`."""

    value = property(int)


class _TextProxy(str):
    """Of a value that is a string too, as mainline's `T.float32` is."""

    __slots__ = ("_proxy",)
    _proxy: Proxy

    def __new__(cls, proxy: Proxy) -> _TextProxy:
        text = super().__new__(cls, proxy._value)
        text._proxy = proxy
        return text

    def __getattr__(self, name: str) -> Any:
        return getattr(self._proxy, name)

    def __call__(self, *args: object) -> Any:
        return self._proxy(*args)


def _operator(op: str, reflected: bool) -> Callable[[Proxy, object], object]:
    def apply(self: Proxy, other: object) -> object:
        sides = (self._value, self._bridge.lift(other))
        if op in ("==", "!=") and isinstance(self._value, External):
            return _FUNCTIONS[op](*sides)
        return self._ask(self._bridge.machine.binary, op, *(reversed(sides) if reflected else sides))

    return apply


for _name, _op in (_BINARY | _TESTS).items():
    setattr(Proxy, f"__{_name}__", _operator(_op, False))
for _name, _op in _BINARY.items():
    setattr(Proxy, f"__r{_name}__", _operator(_op, True))
