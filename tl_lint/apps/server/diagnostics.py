"""Findings as the protocol's diagnostics."""

from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from tl_lint.apps.server.positions import Positions
from tl_lint.apps.server.session import Checked
from tl_lint.base.findings import Finding, Related, Severity
from tl_lint.base.intake import open_source
from tl_lint.base.workspace import Workspace, real_path
from tl_lint.engine.check import FAULT_CODE

_SOURCE = "tl-lint"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.ADVICE: types.DiagnosticSeverity.Information,
}


class View:
    """One checked file, as one client sees it."""

    def __init__(self, checked: Checked, codec: PositionCodec, uris: dict[Path, str]) -> None:
        self.checked = checked
        self.path = checked.document.path
        self.positions = Positions(checked.text, codec)
        self._codec = codec
        self._uris = uris

    def uri_of(self, path: Path) -> str:
        """The one that the editor has the file open under, if any."""
        linked = (uri for opened, uri in self._uris.items() if real_path(opened) == real_path(path))
        return self._uris.get(path) or next(linked, path.as_uri())

    def positions_in(self, path: Path, workspace: Workspace) -> Positions:
        """Of any file, open or on disk. Raises OSError."""
        if path == self.path:
            return self.positions
        text = workspace.unsaved(path)
        return Positions(open_source(path, workspace).text if text is None else text, self._codec)

    def diagnostics(self) -> list[types.Diagnostic]:
        start = types.Range(types.Position(0, 0), types.Position(0, 0))
        faults = [
            types.Diagnostic(start, fault, types.DiagnosticSeverity.Error, FAULT_CODE, source=_SOURCE)
            for fault in self.checked.outcome.faults
        ]
        return [*map(self.diagnostic, self.checked.outcome.findings), *faults]

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        return types.Diagnostic(
            range=self.positions.range(finding.span),
            message=finding.message,
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            source=_SOURCE,
            related_information=[link for link in map(self._link, finding.related) if link] or None,
        )

    def _link(self, note: Related) -> types.DiagnosticRelatedInformation | None:
        try:
            positions = self.positions_in(note.path, self.checked.document.workspace)
        except OSError:
            return None
        location = types.Location(self.uri_of(note.path), positions.range(note.span))
        return types.DiagnosticRelatedInformation(location, note.message)
