"""Instances that only hold fields: dataclasses, NamedTuples and parsed options."""

from __future__ import annotations

import ast
from typing import TypeGuard

from tl_lint.python.objects import Function, Instance
from tl_lint.python.scope import MISSING


def is_parsed_options(value: object) -> TypeGuard[Instance]:
    return isinstance(value, Instance) and value.of.name == "Namespace"


def arguments_for(instance: Instance) -> dict[str, object] | None:
    """The arguments that would make it again. None if its class's own code stands between them and its fields."""
    kind = instance.of
    fields = [field for each in reversed(kind.lineage()) for field in each.fields]
    if kind.find("__init__") is not MISSING or _may_change(kind.find("__post_init__"), fields):
        return None
    return {field: instance.members[field] for field in fields if field in instance.members}


def _may_change(method: object, fields: list[str]) -> bool:
    if not isinstance(method, Function):
        return method is not MISSING
    for node in ast.walk(method.node):
        is_stored = isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load)
        if is_stored and (not isinstance(node, ast.Attribute) or node.attr in fields):
            return True
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):  # such as `object.__setattr__(self, ...)`
            return True
    return False
