"""The audit blocks of upstream's `tilelang-op-develop` guide, with its field names."""

from __future__ import annotations

from collections.abc import Sequence

from tl_lint.analysis.cost.summary import Cost
from tl_lint.apps.audit.record import Audit
from tl_lint.apps.audit.wording import UNKNOWN, cost_phrases, location, title
from tl_lint.apps.output.text import display_path
from tl_lint.base.wording import printable
from tl_lint.ir.symbolic import Index, Kind, render, variables_of
from tl_lint.readers.host.audit import Row, WrapperAudit
from tl_lint.readers.torch.records import Effect

_TRUTH = {True: "true", False: "false", None: UNKNOWN}


def _block(heading: str, *records: dict[str, str]) -> str:
    paragraphs = ["".join(f"{name}: {printable(text)}\n" for name, text in fields.items()) for fields in records]
    return heading + "\n" + "\n".join(paragraphs)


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


def host_block(wrapper: WrapperAudit) -> str:
    """One record for each operation, after one for the wrapper as a whole."""
    call = f", called at line {wrapper.call_site.line}" if wrapper.call_site else ""
    assumption = ", with contiguous arguments" if wrapper.generic else ""
    whole = {
        "wrapper": f"{wrapper.name} at {display_path(wrapper.site.source.path)}:{wrapper.site.line}{call}{assumption}",
        "result": _verdict(wrapper.passes) if wrapper.rows else "allow (it only launches kernels)",
    }
    return _block("[HOST-METADATA-AUDIT]", whole, *(_host_record(wrapper, row) for row in wrapper.rows))


def no_wrapper_block(path: str) -> str:
    return _block("[HOST-METADATA-AUDIT]", {"wrapper": f"none found in {path}", "result": UNKNOWN})


def _host_record(wrapper: WrapperAudit, row: Row) -> dict[str, str]:
    elsewhere = "" if row.site.source is wrapper.site.source else f" of {row.site.source.path.name}"
    note = " (a transfer between devices)" if row.effect is Effect.TRANSFER else " (on the CPU)" * (row.device == "cpu")
    strides_in = _strides(row.strides_in) if row.has_input else "none"
    return {
        "operation": f"{row.operation} (line {row.site.line}{elsewhere})",
        "input_stride -> output_stride": f"{strides_in} -> {_strides(row.strides_out)}",
        "shares_storage / same_data_ptr": _TRUTH[row.shares_storage],
        "aclnn_or_physical_copy": _TRUTH[row.copies],
        "result": _verdict(wrapper._replace(rows=[row]).passes) + note,
    }


def _verdict(passes: bool | None) -> str:
    return {True: "allow", False: "reject", None: f"{UNKNOWN} (counts as reject until shown otherwise)"}[passes]


def _strides(strides: Sequence[Index] | None) -> str:
    if strides is None:
        return UNKNOWN
    return f"({', '.join(map(_stride, strides))}{',' * (len(strides) == 1)})"


def _stride(stride: Index) -> str:
    is_named = all(var.kind is not Kind.DATA and "?" not in var.name for var in variables_of(stride))
    return render(stride) if is_named else UNKNOWN
