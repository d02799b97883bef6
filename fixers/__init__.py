"""Writes new files from existing ones. Each name is loaded on first use, because the fixers need libcst."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .common.results import Generated, Refusal

__all__ = ["Generated", "Refusal"]

_HOMES = {
    "Generated": ".common.results",
    "Refusal": ".common.results",
    "convert_for_simulator": ".sim",
    "merge_into_example": ".merge",
    "regenerate_example": ".merge",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
