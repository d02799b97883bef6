"""Dtypes that a test checks, but that its table of tolerances does not list."""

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
    dtype: object  # the key that the test looks up
    raises: bool
    fallback: object  # the key of the row that it gets instead, if the default is one
    respelled: object  # the table's own key for the same dtype, if it has one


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
        fallback = next((other for other in table if table[other] == default), None)
        misses.setdefault(site, {})[key] = Miss(key, default is MISSING, fallback, same)
    return [Lookup(site, list(found.values())) for site, found in misses.items()]


def _dtype(key: object) -> str | None:
    name = key.name if isinstance(key, Dtype) else key
    return canonical(name.removeprefix("torch.")) if isinstance(name, str) else None


def _is_tolerance_table(table: Table) -> bool:
    """Keyed by dtype, with small fractions in its rows; a table of sizes or ranges is something else."""
    rows = [
        row.values() if isinstance(row, dict) else row if isinstance(row, tuple | list) else [row]
        for row in table.values()
    ]
    numbers = [number for row in rows for number in row]
    is_numeric = all(isinstance(number, int | float) and number >= 0 for number in numbers)
    return any(map(_dtype, table)) and is_numeric and any(0 < number < 0.1 for number in numbers)
