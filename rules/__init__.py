"""The rule catalogue: a folder a family, a file a rule."""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module
from typing import Any

from tl_lint.rule import Rule

__all__ = ["all_rules"]


@cache
def all_rules() -> tuple[Rule[Any], ...]:
    """Every rule, by code. In a family's folder, a file whose name starts with `_` is a helper."""
    families = [entry for entry in os.scandir(__path__[0]) if entry.is_dir() and not entry.name.startswith("_")]
    rules = [
        import_module(f".{family.name}.{file.removesuffix('.py')}", __name__).RULE
        for family in families
        for file in os.listdir(family)
        if file.endswith(".py") and not file.startswith("_")
    ]
    return tuple(sorted(rules, key=lambda rule: rule.code))
