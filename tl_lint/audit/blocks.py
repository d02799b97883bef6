"""The audit blocks of upstream's `tilelang-op-develop` guide, with its field names."""

from __future__ import annotations

from tl_lint.audit.record import Audit
from tl_lint.audit.wording import UNKNOWN, cost_phrases, location, title
from tl_lint.cost.summary import Cost
from tl_lint.output.text import printable


def _block(heading: str, fields: dict[str, str]) -> str:
    return "".join(f"{printable(line)}\n" for line in (heading, *(f"{name}: {text}" for name, text in fields.items())))


def cost_block(audit: Audit) -> str:
    """The gate includes a measured time-out, so no static result is a pass."""
    phrases = cost_phrases(audit.cost or Cost.unknown())
    result = f"fail ({'; '.join(audit.faults)})" if audit.faults else f"{UNKNOWN} (until the largest case is timed)"
    fields = {
        "path": f"{title(audit)} at {location(audit)}",
        "gm_passes": phrases.gm_passes,
        "dma_transactions": phrases.dma_transactions,
        "average_dma_bytes": phrases.average_dma_bytes,
        "gm_scalar_accesses": phrases.gm_scalar_accesses,
        "address_div_mod_per_element": phrases.div_mod_per_element,
        "active_cores / serial_tasks_per_core": f"{phrases.active_cores} / {phrases.serial_tasks_per_core}",
        "largest_case_timeout_gate": f"{UNKNOWN} (measure it on the device)",
        "result": result,
    }
    return _block("[REORDER-COST-AUDIT]", fields)
