"""Writes new files from existing ones. Each name is loaded on first use, because the fixers need libcst."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .common.delivery import guard_overwrite
    from .common.results import Generated, Refusal
    from .merge import merge_into_example, operator_of, regenerate_example
    from .sim import convert_for_simulator, parse_setting, regenerate_simulator_script

__all__ = [
    "Generated",
    "Refusal",
    "convert_for_simulator",
    "guard_overwrite",
    "merge_into_example",
    "operator_of",
    "parse_setting",
    "regenerate_example",
    "regenerate_simulator_script",
]

_HOMES = {
    "Generated": ".common.results",
    "Refusal": ".common.results",
    "convert_for_simulator": ".sim",
    "parse_setting": ".sim",
    "regenerate_simulator_script": ".sim",
    "guard_overwrite": ".common.delivery",
    "merge_into_example": ".merge",
    "operator_of": ".merge",
    "regenerate_example": ".merge",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
