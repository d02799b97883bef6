"""Dtypes that a test checks, but that its table of tolerances does not list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.python.scope import MISSING
from tl_lint.python.values import Table
from tl_lint.readers.operator_folders.script import checking_scripts
from tl_lint.readers.program import program_of
from tl_lint.readers.torch.dtypes import Dtype
from tl_lint.targets.dtypes import canonical


class Miss(NamedTuple):
    dtype: str  # as the test spells it
    fallback: str | None  # the row or value that it gets instead; None if the lookup raises
    respelled: str | None  # the same dtype, under the spelling that the table has


class Lookup(NamedTuple):
    site: Site
    misses: list[Miss]


def precision_lookups(document: Document) -> Sequence[Lookup]:
    program = program_of(document) if document.model(checking_scripts) else None
    misses: dict[Site, dict[object, Miss]] = {}
    for table, key, site, default in program.machine.missed_keys if program else ():
        dtype = _dtype(key)
        if dtype is None or not _is_tolerance_table(table) or default is None:  # `get(key)` leaves it to the caller
            continue
        same = next((other for other in table if _dtype(other) == dtype), None)
        is_exact = isinstance(default, tuple | list) and not any(default[:2])
        if (same is not None and table[same] == default) or (is_exact and "int" in dtype):
            continue
        row = next((f"the row of {_spelling(other)}" for other in table if table[other] == default), "the default row")
        fallback = None if default is MISSING else row
        misses.setdefault(site, {})[key] = Miss(_spelling(key), fallback, same and _spelling(same))
    return [Lookup(site, list(found.values())) for site, found in misses.items()]


def _dtype(key: object) -> str | None:
    name = key.name if isinstance(key, Dtype) else key
    return canonical(name.removeprefix("torch.")) if isinstance(name, str) else None


def _spelling(key: object) -> str:
    return f"`{key!r}`"


def _is_tolerance_table(table: Table) -> bool:
    """Keyed by dtype, with small fractions in its rows; a table of sizes or ranges is something else."""
    rows = [
        row.values() if isinstance(row, dict) else row if isinstance(row, tuple | list) else [row]
        for row in table.values()
    ]
    numbers = [number for row in rows for number in row]
    is_numeric = all(isinstance(number, int | float) and number >= 0 for number in numbers)
    return any(map(_dtype, table)) and is_numeric and any(0 < number < 0.1 for number in numbers)
