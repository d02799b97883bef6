"""The ranked table of `audit --set`."""

from __future__ import annotations

from functools import partial

from rich.table import Table
from rich.text import Text

from tl_lint.analysis.cost.counting import Count
from tl_lint.apps.audit.record import Fill
from tl_lint.apps.audit.sweep import Sweep, Trial
from tl_lint.apps.audit.table import show_audit
from tl_lint.apps.audit.terminal import Cell, Page, remark, table
from tl_lint.apps.audit.wording import assigned, missing_sizes, percent, setting, title
from tl_lint.base.findings import Finding, Severity
from tl_lint.base.wording import printable
from tl_lint.targets.hardware import Memory

_BAR_LENGTH = 12
_UNKNOWN = "?"
_FITS = {True: Text("yes", "green"), False: Text("no", "bold red"), None: Text(_UNKNOWN)}
_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "yellow"}
_METHOD = (
    "Ranked by counts, not by device time: those that fit first, then by fewest findings, GM scalar accesses and DMA "
    "transactions for each core. Time the best few on a device."
)


def show_sweeps(page: Page, sweeps: list[Sweep], *, layout: bool) -> None:
    for sweep in sweeps:
        _show_sweep(page, sweep, layout=layout)
    if any(len(sweep.trials) > 1 for sweep in sweeps):
        page.paragraph(remark(_METHOD))


def _show_sweep(page: Page, sweep: Sweep, *, layout: bool) -> None:
    """One combination gets a whole audit."""
    ranked = sweep.ranked()
    best = ranked[0]
    if len(ranked) == 1 and not best.refusal:
        show_audit(page, best.audit, layout=layout)
    else:
        varied = [name for name in best.values if any(each.values[name] != best.values[name] for each in ranked)]
        shared = {
            name: value
            for name, value in (best.audit.arguments | best.values).items()
            if all((each.audit.arguments | each.values).get(name) == value for each in ranked)
        }
        page.heading(title(best.audit._replace(arguments=shared)), setting(best.audit))
        page.paragraph(page.widest_bars(_BAR_LENGTH, partial(_ranking, page, ranked, varied)))
    if notes := _notes(ranked):
        page.paragraph(notes)
    remarks = []
    if sweep.calls > 1 and best.audit.arguments.keys() - best.values.keys():
        remarks.append(
            f"The other arguments are from the most demanding of {sweep.calls} calls; --set changes them too."
        )
    if len(ranked) > 1 and (hint := missing_sizes(best.audit)):
        remarks.append(hint)
    if remarks:
        page.paragraph(*map(remark, remarks))
    if layout and len(ranked) > 1 and not best.refusal:
        show_audit(page, best.audit, layout=True)


def _ranking(page: Page, ranked: list[Trial], names: list[str], length: int) -> Table:
    usages = [trial.audit.usage for trial in ranked]
    used = [memory for usage in usages for memory, fill in usage.items() if fill.needed]
    memories = sorted(set(used), key=list(Memory).index)
    has_scalars = any(trial.audit.cost and trial.audit.cost.gm_scalar_accesses.most != 0 for trial in ranked)
    rows: list[list[Cell]] = []
    for rank, trial in enumerate(ranked, 1):
        audit, cost = trial.audit, trial.audit.cost
        row: list[Cell] = [str(rank), *(_value(trial.values[name]) for name in names)]
        row.append("" if trial.refusal else _FITS[audit.fits])
        row += [_fill(page, audit.usage[memory], length) if audit.usage else "" for memory in memories]
        if cost:
            row += [_tails(audit.tail_share()), _count(cost.dma_transactions)]
            row.append(_count(cost.gm_scalar_accesses) if has_scalars else "")
            row.append(str(sum(cost.active_cores.values())) if cost.active_cores else _UNKNOWN)
        else:
            row += [""] * 4
        rows.append([*row, _codes(trial)])
    headers = ["#", *names, "Fits", *(each.label for each in memories), "Tails", "DMA", "Scalar", "Cores", "Findings"]
    numeric = {*range(len(names) + 1), *range(len(headers) - 5, len(headers) - 1)}
    built = table(headers, rows, numeric)
    built.columns[-1].max_width = len("TL401 TL404")
    return built


def _value(value: object) -> str:
    return value if isinstance(value, str) and value else repr(value)


def _fill(page: Page, fill: Fill, length: int) -> Text:
    share = percent(fill) + "+" * (not fill.is_complete)
    style = "red" if fill.fits is False else ""
    bar = page.bar(fill, length)
    return Text.assemble(bar, (share.rjust(5), style)) if length or not bar else bar


def _count(count: Count) -> str:
    return str(count) if isinstance(count.most, int) else _UNKNOWN


def _tails(share: float | None) -> str:
    return _UNKNOWN if share is None else "none" if not share else f"{max(share, 0.01):.0%}"


def _codes(trial: Trial) -> Text:
    if trial.refusal:
        return Text("not built", "bold red")
    styles = {finding.code: _STYLES[finding.severity] for finding in _gravest_first(trial)}
    return Text(" ").join(Text(*each) for each in styles.items()) or Text("none")


def _gravest_first(trial: Trial) -> list[Finding]:
    return sorted(trial.findings, key=lambda finding: (finding.severity is not Severity.ERROR, finding.code))


def _notes(ranked: list[Trial]) -> Table | None:
    """Each kind of finding or refusal once, as the best combination with it has it."""
    notes: dict[object, tuple[Text, str]] = {}
    for rank, trial in enumerate(ranked, 1):
        row = f"In #{rank}, " if len(ranked) > 1 else "At "
        for finding in _gravest_first(trial):
            text = f"{row}line {finding.span.line}: {finding.severity.value}: {finding.message}"
            key = finding.code if len(ranked) > 1 else finding
            notes.setdefault(key, (Text(finding.code, _STYLES[finding.severity]), text))
        if trial.refusal:
            text = f"With {assigned(trial.values)}, {trial.refusal}"
            notes.setdefault(trial.refusal, (Text("not built", "bold red"), text))
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in notes.values():
        grid.add_row(label, Text(printable(text)))
    return grid if notes else None
