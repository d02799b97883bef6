"""Words a workload's slow spots, for the rules on Python and on generated source alike."""

from tl_lint.analysis.cost.hotspots import Flood, ScalarLoop
from tl_lint.analysis.cost.thresholds import SHORT_DMA_BYTES
from tl_lint.base.findings import Report
from tl_lint.base.wording import listed
from tl_lint.ir.symbolic import bounds
from tl_lint.ir.workload import Transfer


def scalar_loop_report(loop: ScalarLoop, occasion: str = "", unit: str = "launch") -> Report:
    """`occasion` says for which arguments the count holds, and `unit` what it is the count of."""
    tensors = list(dict.fromkeys(f"`{access.tensor}`" for access in loop.accesses))
    stores = {access.is_store for access in loop.accesses}
    verb = " and ".join(word for word, is_store in (("read", False), ("written", True)) if is_store in stores)
    if isinstance(loop.number.most, int):
        amount = f"{loop.number} scalar accesses in one {unit}{occasion}"
    elif (formula := loop.number.formula) and len(formula) <= 60:
        amount = f"{loop.number} scalar accesses in one {unit}{occasion}, which grows with the tensor"
    else:
        amount = f"the number of scalar accesses grows with the tensor{occasion}"
    remedies = {
        (False,): "Load a block into UB with `T.copy` before the loop, and index that",
        (True,): "Collect the elements in UB, and store them with one `T.copy` after the loop",
        (False, True): "Move blocks between GM and UB with `T.copy`, and keep the loop on UB",
    }
    subject = f"{listed(tensors, 'and')} {'is' if len(tensors) == 1 else 'are'}"
    message = f"{subject} {verb} in GM one element at a time: {amount}. {remedies[tuple(sorted(stores))]}."
    return Report(loop.accesses[0].place, message, weight=loop.weight)


def flood_report(flood: Flood, occasion: str = "", unit: str = "launch") -> Report:
    (worst, count), *others = flood.transfers
    message = (
        f"One {unit} makes {flood.number} DMA transfers of at most {SHORT_DMA_BYTES} bytes{occasion}, "
        f"{count if others else 'all'} of them here: {_size(worst)} {'to' if worst.is_store else 'from'} "
        f"`{worst.tensor}`. Move many rows with one two-dimensional `T.copy`, and rearrange them in UB."
    )
    related = tuple((each.place, f"{number} more, {_size(each)}") for each, number in others[:3])
    return Report(worst.place, message, related=related, weight=int(bounds(flood.number.most)[1]))


def _size(transfer: Transfer) -> str:
    size = transfer.tile_bytes or 0
    return f"{size} bytes each" if isinstance(size, int) else f"up to {bounds(size)[1]} bytes each"
