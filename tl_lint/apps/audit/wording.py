"""The phrases that the table and the blocks share."""

from collections.abc import Mapping
from typing import NamedTuple

from tl_lint.analysis.cost.summary import Cost, Traffic
from tl_lint.apps.audit.record import Audit, Fill
from tl_lint.apps.output.text import display_path
from tl_lint.base.wording import listed

UNKNOWN = "unknown"


class CostPhrases(NamedTuple):
    gm_passes: str
    dma_transactions: str
    average_dma_bytes: str
    gm_scalar_accesses: str
    div_mod_per_element: str
    active_cores: str
    serial_tasks_per_core: str


def title(audit: Audit) -> str:
    return f"{audit.name}({assigned(audit.arguments)})" if audit.dialect != "generated" else audit.name


def assigned(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def setting(audit: Audit) -> str:
    parts = [location(audit)]
    if call := audit.called_at:
        place = (
            f"line {call.line}" if call.source.path == audit.path else f"{display_path(call.source.path)}:{call.line}"
        )
        parts.append(f"called at {place}")
    if audit.target or audit.platform or audit.cost:
        parts.append(f"{audit.target or 'any target'} on {audit.platform or 'any platform'}")
    else:
        parts.append(f"{audit.dialect}, whose memory and cost are not modelled")
    return ", ".join(parts)


def missing_sizes(audit: Audit) -> str | None:
    """For a kernel whose figures are unknown for want of its arguments."""
    if not audit.missing or (audit.fits is not None and audit.cost and audit.cost.dma_transactions.value is not None):
        return None
    example = next((f"{name}=128" for name in audit.missing if "type" not in name), f"{audit.missing[0]}=float16")
    return f"No call in view gives {listed(audit.missing)} a value. Give one with --set, as in --set {example}."


def location(audit: Audit) -> str:
    return f"{display_path(audit.path)}:{audit.line}"


def percent(fill: Fill) -> str:
    """What does not fit never reads as 100%."""
    share = fill.needed / fill.capacity
    return f"{max(share, 1.01) if fill.fits is False else share:.0%}"


def number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round(value, 2):,}".removesuffix(".0")


def cost_phrases(cost: Cost) -> CostPhrases:
    passes = number(cost.gm_passes)
    if details := "; ".join(filter(None, map(_passes_over, cost.traffic))):
        passes += f" ({details})"
    divisions = number(cost.divisions_per_element)
    if cost.divisions_per_element:
        divisions += f" ({cost.address_divisions} in all)"
    cores = " + ".join(f"{count} {core.value}" for core, count in (cost.active_cores or {}).items() if count)
    return CostPhrases(
        gm_passes=passes,
        dma_transactions=str(cost.dma_transactions),
        average_dma_bytes="none" if cost.dma_transactions.value == 0 else number(cost.average_dma_bytes),
        gm_scalar_accesses=str(cost.gm_scalar_accesses),
        div_mod_per_element=divisions,
        active_cores=UNKNOWN if cost.active_cores is None else cores or "0",
        serial_tasks_per_core=number(cost.serial_tasks_per_core),
    )


def _passes_over(traffic: Traffic) -> str | None:
    if not traffic.size or traffic.read is None or traffic.written is None:
        return None
    sides = {"read": traffic.read, "written": traffic.written}
    parts = [f"{verb} {number(max(moved / traffic.size, 0.01))}x" for verb, moved in sides.items() if moved]
    return f"{traffic.tensor} {', '.join(parts)}" if parts else None
