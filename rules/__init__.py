"""The rule catalogue: a folder a family, a file a rule.

A family's `may_apply(document)` is a cheap test that is true wherever one of its rules could report. Its rules are
imported only once a file passes it, because imports are most of a short run. A family that sets `IS_ADVICE` is imported
only when some advice is selected.
"""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from tl_lint.base.workspace import Document

from ._rule import Example, Rule

__all__ = ["Example", "Rule", "all_rules", "codes_of", "rules_for"]

Rules = tuple[Rule[Any], ...]


def all_rules() -> Rules:
    """Every rule, by code."""
    return _rules_of(_families())


def rules_for(document: Document, *, with_advice: bool = True) -> Rules:
    """The rules that could report on a document, by code."""
    wanted = (family for family in _families() if with_advice or not getattr(family, "IS_ADVICE", False))
    return _rules_of(tuple(family for family in wanted if family.may_apply(document)))


@cache
def codes_of(selector: str) -> frozenset[str]:
    """The codes that a selector stands for; none if it is unknown."""
    prefix = "TL" if selector.upper() in ("ALL", "ADVICE") else selector.upper()
    if prefix.startswith("TL"):
        return frozenset(rule.code for rule in all_rules() if rule.code.startswith(prefix))
    return frozenset(rule.code for rule in all_rules() if rule.name == selector)


@cache
def _families() -> tuple[ModuleType, ...]:
    folders = [entry.name for entry in os.scandir(__path__[0]) if entry.is_dir() and not entry.name.startswith("_")]
    return tuple(import_module(f".{folder}", __name__) for folder in sorted(folders))


@cache
def _rules_of(families: tuple[ModuleType, ...]) -> Rules:
    """In a family's folder, a file whose name starts with `_` is a helper."""
    rules = [
        import_module(f".{file.removesuffix('.py')}", family.__name__).RULE
        for family in families
        for file in os.listdir(family.__path__[0])
        if file.endswith(".py") and not file.startswith("_")
    ]
    return tuple(sorted(rules, key=lambda rule: rule.code))
