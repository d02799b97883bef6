"""A run's result, as a status, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tl_lint.apps.output.plain import concise, finding_as_json
from tl_lint.apps.output.text import display_path
from tl_lint.apps.run import FAILED, FAULT, NOT_MODELLED
from tl_lint.base.findings import Severity
from tl_lint.base.source import Site, SourceFile
from tl_lint.base.wording import counted, printable
from tl_lint.runtime.host.mismatches import Explanation
from tl_lint.runtime.host.session import Result


def status_of(result: Result, script_exit: int) -> int:
    if result.unsupported:
        return NOT_MODELLED
    return FAILED if script_exit or result.has_errors else FAULT if result.faults else 0


def as_json(result: Result, script_exit: int) -> dict[str, Any]:
    return {
        "script_exit": script_exit,
        "launches": result.launches,
        "findings": [finding_as_json(each) for each in result.findings],
        "unsupported": [
            {"path": display_path(site.source.path), **site.span._asdict(), "message": reason}
            for site, reason in result.unsupported
        ],
    }


def as_text(result: Result, script_exit: int, on_terminal: bool) -> str:
    if on_terminal and result.findings:
        from tl_lint.apps.output.frames import frames

        found = frames(result.findings, lambda path: result.sources.get(path) or SourceFile(path, ""))
    else:
        found = concise(result.findings)
    lines = [line for each in result.mismatches for line in _mismatch_lines(each, on_terminal)]
    lines += [f"{_place(site)}: unsupported: {reason}" for site, reason in result.unsupported]
    lines += [f"tl-lint: error: {fault}" for fault in result.faults]
    return found + "".join(f"{printable(line)}\n" for line in [*lines, _summary(result, script_exit)])


def _place(site: Site) -> str:
    return f"{display_path(site.source.path)}:{site.line}:{site.span.column}"


def _mismatch_lines(mismatch: Explanation, on_terminal: bool) -> Iterator[str]:
    first, *rest = mismatch.sentences
    yield f"{_place(mismatch.site)}: mismatch: {first}"
    yield from (f"  {sentence}" for sentence in rest)
    yield from (f"  {_place(site)}: stored here: {site.text.splitlines()[0]}" for site in mismatch.stored_at)
    yield from (f"  {line}" for line in mismatch.picture if on_terminal)


def _summary(result: Result, script_exit: int) -> str:
    errors = sum(each.severity is Severity.ERROR for each in result.findings)
    parts = [f"{counted(result.launches, 'launch', 'launches')} on the CPU", counted(errors, "error")]
    if others := len(result.findings) - errors:
        parts.append(counted(others, "other finding"))
    if result.unsupported:
        parts.append(f"{len(result.unsupported):,} unsupported")
    return f"tl-lint: {', '.join(parts)}." + f" The script exited with {script_exit}." * bool(script_exit)
