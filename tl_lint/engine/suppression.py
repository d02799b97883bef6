"""Holds findings against a file's suppression comments."""

from collections.abc import Iterable, Sequence

from tl_lint.base.findings import Finding
from tl_lint.base.suppression import Suppression
from tl_lint.rules import codes_of


class Suppressions:
    """A file's comments, by the line that they cover."""

    def __init__(self, comments: Sequence[Suppression]) -> None:
        self._comments = comments
        self._used: set[Suppression] = set()
        self._by_line: dict[int | None, list[Suppression]] = {}
        for comment in comments:
            self._by_line.setdefault(comment.line, []).append(comment)

    def unsuppressed(self, findings: Iterable[Finding]) -> list[Finding]:
        kept = []
        for finding in findings:
            if covering := self.covering(finding):
                self._used.update(covering)
            else:
                kept.append(finding._replace(fix=None) if self._forbid_fix(finding) else finding)
        return kept

    def mark_unused(self, checked_codes: set[str]) -> None:
        for comment in self._comments:
            codes = codes_of(comment.selector or "")
            comment.unused = bool(codes) and codes <= checked_codes and comment not in self._used

    def covering(self, finding: Finding) -> list[Suppression]:
        # Formatters move a trailing comment to the last line of the statement that they wrap.
        on_last_line = [comment for comment in self._on(finding.span.end_line, finding.code) if comment.selector]
        return [*self._on(None, finding.code), *self._on(finding.span.line, finding.code), *on_last_line]

    def _forbid_fix(self, finding: Finding) -> bool:
        """Whether a finding's fix would rewrite another line, on which its rule is suppressed."""
        return any(
            comment.selector or span.line == span.end_line  # a bare `noqa` does not stand in the way of a whole block
            for span, _ in (finding.fix.edits if finding.fix else ())
            if span[:2] != span[2:]
            for line in range(span.line, span.end_line + (span.end_column > 1))
            for comment in self._on(line, finding.code)
        )

    def _on(self, line: int | None, code: str) -> list[Suppression]:
        comments = self._by_line.get(line, ())
        return [comment for comment in comments if comment.selector is None or code in codes_of(comment.selector)]
