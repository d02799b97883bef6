"""Writes the evaluator's values back as source."""

from __future__ import annotations

import ast
import copy
import math

from tl_lint.python.objects import Function, Instance, Module
from tl_lint.python.values import SCALARS, External, Value
from tl_lint.readers.torch.dtypes import Dtype

from ..common.records import arguments_for
from .trees import load

LIBRARY = "lib:"  # marks a name of the generated code's own, such as `torch`, whatever the test calls it


def literal(value: object, module: Module) -> ast.expr | None:
    """An expression that gives the value in `module`, or None if there is none."""
    if isinstance(value, float) and not math.isfinite(value):
        return ast.Call(load(f"{LIBRARY}float"), [ast.Constant(repr(value))], [])
    if type(value) in SCALARS:
        return ast.Constant(value)  # type: ignore[arg-type]
    if getattr(value, "vague", False):
        return None
    if isinstance(value, (tuple, list, dict, frozenset)):
        return _container(value, module)
    return _named(value, module) if isinstance(value, Value) else None


def dtype_name(value: object) -> str | None:
    """The `float16` of `torch.float16`."""
    return value.torch_name if isinstance(value, Dtype) else None


def number(value: float) -> str:
    """A threshold as people write it."""
    if not math.isfinite(value):
        return f'float("{value}")'
    mantissa, exponent = math.frexp(value)
    return f"2**{exponent - 1}" if mantissa == 0.5 and exponent < -1 else repr(value)


def _container(
    value: tuple[object, ...] | list[object] | dict[object, object] | frozenset[object], module: Module
) -> ast.expr | None:
    members = sorted(value, key=repr) if isinstance(value, frozenset) else [*value]
    parts = _literals([*members, *(value.values() if isinstance(value, dict) else ())], module)
    if parts is None:
        return None
    if isinstance(value, dict):
        return ast.Dict([*parts[: len(value)]], parts[len(value) :])
    if isinstance(value, frozenset):
        return ast.Set(parts)
    return ast.Tuple(parts, ast.Load()) if isinstance(value, tuple) else ast.List(parts, ast.Load())


def _literals(values: list[object], module: Module) -> list[ast.expr] | None:
    parts = [part for value in values if (part := literal(value, module))]
    return parts if len(parts) == len(values) else None


def _named(value: Value, module: Module) -> ast.expr | None:
    if isinstance(value, (External, Dtype)) and repr(value).startswith("torch."):
        node: ast.expr = load(f"{LIBRARY}torch")
        for part in repr(value).split(".")[1:]:
            node = ast.Attribute(node, part, ast.Load())
        return node
    if isinstance(value, Instance):
        return _record(value, module)
    if isinstance(value, Function) and isinstance(value.node, ast.Lambda) and value.scope is module.scope:
        return copy.deepcopy(value.node)
    is_definition = isinstance(value, (Function, External)) or hasattr(value, "options")
    names = (name for name, each in module.scope.names.items() if each is value and is_definition)
    return next(map(load, names), None)


def _record(value: Instance, module: Module) -> ast.expr | None:
    """A dataclass, a NamedTuple or a member of an Enum."""
    kind = value.of
    if module.scope.names.get(kind.name) is not kind:
        return None
    if kind.extends(".Enum"):
        return ast.Attribute(load(kind.name), value.members["name"], ast.Load())
    fields = arguments_for(value) or {}
    parts = _literals([*fields.values()], module)
    if not parts:
        return None
    return ast.Call(load(kind.name), [], [ast.keyword(*pair) for pair in zip(fields, parts, strict=True)])
