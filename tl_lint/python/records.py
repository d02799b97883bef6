"""Instances that only hold fields: dataclasses, NamedTuples and parsed options."""

import ast
from typing import TypeGuard

from tl_lint.python.objects import Function, Instance
from tl_lint.python.scope import MISSING
from tl_lint.python.syntax.blocks import bare_call


def is_parsed_options(value: object) -> TypeGuard[Instance]:
    return isinstance(value, Instance) and value.of.name == "Namespace"


def arguments_for(instance: Instance) -> dict[str, object] | None:
    """The arguments that would make it again. None if other code stands between them and its members."""
    kind = instance.of
    fields = [field for each in reversed(kind.lineage()) for field in each.fields]
    derived = _stored_by(kind.find("__post_init__"))
    if kind.find("__init__") is not MISSING or derived is None or derived & {*fields}:
        return None
    if instance.members.keys() - {*fields, *derived}:
        return None
    return {field: instance.members[field] for field in fields if field in instance.members}


def _stored_by(method: object) -> set[str] | None:
    """The attributes that it assigns. None if it may change anything else."""
    if not isinstance(method, Function):
        return set() if method is MISSING else None
    nodes = list(ast.walk(method.node))
    targets = [each for each in nodes if isinstance(getattr(each, "ctx", None), (ast.Store, ast.Del))]
    # A call may be `object.__setattr__(self, ...)`.
    if any(map(bare_call, nodes)) or any(isinstance(each, ast.Subscript) for each in targets):
        return None
    return {each.attr for each in targets if isinstance(each, ast.Attribute)}
