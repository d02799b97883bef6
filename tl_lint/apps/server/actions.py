"""Code actions that edit the open file: quick fixes, suppression comments and fix-all."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from tl_lint.apps.server.diagnostics import View
from tl_lint.apps.server.suppressing import suppressing_edit
from tl_lint.base.findings import Finding, Safety
from tl_lint.engine.editing import checked_edit, fixable
from tl_lint.engine.fixing import Draft, Fixer
from tl_lint.engine.run import Run

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.tl-lint"


def quick_fixes(view: View, selected: types.Range) -> Iterator[types.CodeAction]:
    """For every finding on the selected lines, since a cursor is seldom on the very characters."""
    first, last = selected.start.line + 1, selected.end.line + 1
    findings = [
        each for each in view.checked.outcome.findings if each.span.line <= last and first <= each.span.end_line
    ]
    for finding in findings:
        if finding.fix and _applies(view, finding):
            is_safe = finding.fix.safety is Safety.SAFE
            title = f"{finding.fix.title} ({finding.code}{'' if is_safe else ', unsafe'})"
            edit = _edit(view, map(view.positions.text_edit, finding.fix.edits))
            yield types.CodeAction(title, QUICK_FIX, [view.diagnostic(finding)], is_preferred=is_safe, edit=edit)
    for finding in {(finding.code, finding.span.line): finding for finding in findings}.values():
        if comment := suppressing_edit(finding, view.checked.document.source):
            title = f"Suppress {finding.code} on this line"
            edit = _edit(view, [view.positions.text_edit(comment)])
            yield types.CodeAction(title, QUICK_FIX, [view.diagnostic(finding)], edit=edit)


def has_safe_fixes(view: View) -> bool:
    return bool(fixable(view.checked.outcome.findings, unsafe=False))


def fix_all_edit(view: View, run: Run) -> types.WorkspaceEdit:
    draft = Draft(view.path, view.checked.text)
    Fixer(run, {view.path: view.checked.outcome}, unsafe=False, drafts=[draft]).fix()
    return _edit(view, [view.positions.replacement(draft.text)] if draft.is_changed else [])


def _applies(view: View, finding: Finding) -> bool:
    try:
        return checked_edit(view.path, view.checked.text, [finding]) != view.checked.text
    except ValueError:
        return False


def _edit(view: View, edits: Iterable[types.TextEdit]) -> types.WorkspaceEdit:
    return types.WorkspaceEdit(changes={view.uri_of(view.path): list(edits)})
