"""The variants of an xLLM kernel class: its build calls `generate_source` with the fields of each."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import pairwise
from typing import TYPE_CHECKING

from tl_lint.base.source import Site
from tl_lint.python.containers import few_elements
from tl_lint.python.objects import Class, Instance
from tl_lint.python.trace import Activation
from tl_lint.python.values import External, Keywords, Table, identity_of

if TYPE_CHECKING:
    from tl_lint.python.machine import Machine

_RESERVED_KEYS = frozenset(
    {"variant_key", "compile_definitions", "kernel_name", "target", "entry_name", "source_entry_symbol"}
)


def is_registered_kernel(definition: Class) -> bool:
    """Whether it is decorated with xLLM's `register_kernel`."""
    names = [each.path if isinstance(each, External) else getattr(each, "name", "") for each in definition.decorators]
    return any(name.rpartition(".")[2] == "register_kernel" for name in names)


def shipping_call(activation: Activation) -> Site | None:
    """The call in a registered class's `generate_source` that leads to this one."""
    for callee, caller in pairwise(activation.stack()):
        owner = caller.function.owner if caller.function and caller.name == "generate_source" else None
        if isinstance(owner, Class) and is_registered_kernel(owner):
            return callee.call_site
    return None


def variant_fields(machine: Machine, variants: object) -> list[Keywords]:
    """Those that bring a new value of some field come first, in case a budget cuts the list short."""
    novel: list[Keywords] = []
    others: list[Keywords] = []
    seen: set[Hashable] = set()
    listed = variants if isinstance(variants, list) else few_elements(machine, variants)  # a vague list too
    for variant in listed or ():
        members = variant.members if isinstance(variant, Instance) else variant
        if isinstance(members, dict):
            nested = members.get("specialization")
            given = nested if isinstance(nested, Table) else members
            fields = {name: given[name] for name in given if isinstance(name, str) and name not in _RESERVED_KEYS}
            values = {(name, identity_of(value)) for name, value in fields.items()}
            (others if values <= seen else novel).append(fields)
            seen |= values
    return novel + others
