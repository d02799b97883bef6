"""An audit as JSON data. What is unknown is null."""

from __future__ import annotations

from math import isfinite
from typing import Any

from tl_lint.analysis.cost.counting import Count
from tl_lint.analysis.cost.summary import Cost
from tl_lint.apps.audit.record import Audit
from tl_lint.apps.audit.sweep import Sweep
from tl_lint.apps.output.plain import finding_as_json
from tl_lint.apps.output.text import display_path
from tl_lint.ir.symbolic import Index, Kind, render
from tl_lint.targets.hardware import ON_CHIP


def as_data(audit: Audit, *, layout: bool = False) -> dict[str, Any]:
    fills = {memory.value: audit.usage.get(memory) for memory in ON_CHIP}
    return {
        "path": display_path(audit.path),
        "line": audit.line,
        "kernel": audit.name,
        "dialect": audit.dialect,
        "target": audit.target,
        "platform": audit.platform,
        "arguments": _plain(audit.arguments),
        "buffers": [{"name": each.name, "shape": _shape(each.shape), "dtype": each.dtype} for each in audit.tensors],
        "on_chip": [
            {
                "name": each.name,
                "memory": each.memory and each.memory.value,
                "bytes": each.size,
                "shape": _shape(each.shape),
                "dtype": each.dtype,
                "offset": each.offset,
            }
            for each in audit.on_chip
        ],
        "usage": {name: fill.needed if fill and fill.is_complete else None for name, fill in fills.items()},
        "capacity": {name: fill and fill.capacity for name, fill in fills.items()},
        "fits": audit.fits,
        "cost": _cost(audit.cost or Cost.unknown()),
        **({"layout": _layout(audit)} if layout else {}),
    }


def sweep_data(sweep: Sweep, *, layout: bool) -> list[dict[str, Any]]:
    """In the order of the values."""
    ranks = {id(trial): rank for rank, trial in enumerate(sweep.ranked(), 1)}
    return [
        {
            **as_data(trial.audit, layout=layout),
            "set": _plain(trial.values),
            "rank": ranks[id(trial)],
            "tail_share": (share := trial.audit.tail_share()) and round(share, 6),
            "findings": list(map(finding_as_json, trial.findings)),
            "not_built": trial.refusal,
        }
        for trial in sweep.trials
    ]


def _layout(audit: Audit) -> list[dict[str, Any]]:
    return [
        {
            "name": slot.name,
            "memory": memory.value,
            "offset": slot.start,
            "bytes": slot.size,
            "lines": slot.life and slot.life.lines,
            "at_peak": slot.counts,
        }
        for memory, layout in audit.layouts().items()
        for slot in layout.slots
    ]


def _cost(cost: Cost) -> dict[str, Any]:
    counts = {"gm_scalar_accesses": cost.gm_scalar_accesses, "dma_transactions": cost.dma_transactions}
    return {
        "gm_passes": cost.gm_passes,
        "gm_bytes": cost.gm_bytes,
        **{name: count.value for name, count in counts.items()},
        "average_dma_bytes": cost.average_dma_bytes,
        "div_mod_per_element": cost.divisions_per_element,
        "blocks": cost.blocks.value,
        "active_cores": cost.active_cores and {core.value.lower(): each for core, each in cost.active_cores.items()},
        "serial_tasks_per_core": cost.serial_tasks_per_core,
        "at_most": {name: _bound(count) for name, count in counts.items()},
    }


def _bound(count: Count) -> int | str | None:
    return count.most if isinstance(count.most, int) else count.formula


def _shape(shape: tuple[Index, ...] | None) -> list[int | str | None] | None:
    return None if shape is None else [_dimension(extent) for extent in shape]


def _dimension(extent: Index) -> int | str | None:
    if isinstance(extent, int):
        return extent
    return render(extent) if all(var.kind in (Kind.SIZE, Kind.SCALAR) for var in extent.variables) else None


def _plain(value: object) -> object:
    """JSON has no infinity, and no keys but strings."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    is_plain = value is None or isinstance(value, (int, str)) or (isinstance(value, float) and isfinite(value))
    return value if is_plain else repr(value)
