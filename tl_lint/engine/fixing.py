"""Fixes files in memory, pass after pass, until no fix is left. Nothing here writes until `Draft.save`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from tokenize import detect_encoding

from tl_lint.base.errors import UsageError
from tl_lint.base.findings import Finding
from tl_lint.base.source import PYTHON_SUFFIXES
from tl_lint.engine.check import Outcome
from tl_lint.engine.editing import checked_edit, disjoint, fixable
from tl_lint.engine.run import Run
from tl_lint.engine.writing import write_atomically

MAX_PASSES = 50


class Draft:
    """A file's text as it was saved, line ends included, and what the fixes have made of it."""

    def __init__(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self.path = path
        self.original = self.text = text
        self.encoding = encoding
        self.fixed: list[Finding] = []  # each at its place in the text of its own pass
        self.faults: list[str] = []
        self._abandoned_codes: set[str] = set()

    @classmethod
    def from_bytes(cls, path: Path, data: bytes) -> Draft:
        """Raises ValueError or SyntaxError unless the text encodes back to the same bytes."""
        encoding = "utf-8"
        if path.suffix in PYTHON_SUFFIXES:
            encoding = detect_encoding(BytesIO(data).readline)[0].removesuffix("-sig")  # a BOM stays in the text
        text = data.decode(encoding)
        if text.encode(encoding) != data:
            raise ValueError(f"it would not survive being saved as {encoding}")
        return cls(path, text, encoding)

    @property
    def is_changed(self) -> bool:
        return self.text != self.original

    @property
    def data(self) -> bytes:
        return self.text.encode(self.encoding)

    def apply(self, findings: Sequence[Finding]) -> bool:
        """One pass. A rule whose fix breaks the file is named and left out from then on."""
        while chosen := disjoint(finding for finding in findings if finding.code not in self._abandoned_codes):
            try:
                text = self._edited(chosen)
            except ValueError:
                self._abandon_culprit(chosen)
                continue
            changed, self.text = text != self.text, text
            self.fixed += chosen * changed
            return changed
        return False

    def revert(self, reason: str) -> None:
        self.text, self.fixed = self.original, []
        self.faults.append(reason)

    def save(self) -> None:
        try:
            if self.path.read_bytes() != self.original.encode(self.encoding):
                raise UsageError("the file changed while it was being fixed")
            write_atomically(self.path, self.data)
        except (OSError, UsageError) as error:
            self.revert(f"not fixed: {error}")

    def _edited(self, findings: Sequence[Finding]) -> str:
        text = checked_edit(self.path, self.text, findings)
        text.encode(self.encoding)
        return text

    def _abandon_culprit(self, findings: Sequence[Finding]) -> None:
        for count, finding in enumerate(findings, 1):
            try:
                self._edited(findings[:count])
            except ValueError as error:
                reason = f"{self.encoding} cannot hold its text" if isinstance(error, UnicodeError) else error
                self._abandoned_codes.add(finding.code)
                self.faults.append(f"the fix of {finding.code} at line {finding.span.line} was not applied: {reason}")
                return


class Fixer:
    """`outcomes` follows the drafts: a file is checked again when it changes, or when one that it read does."""

    def __init__(self, run: Run, outcomes: Mapping[Path, Outcome], *, unsafe: bool, drafts: Iterable[Draft] = ()):
        self.run = run
        self.outcomes = dict(outcomes)
        self.drafts = {draft.path: draft for draft in drafts}
        self._unsafe = unsafe
        self._given_up: set[Path] = set()

    @property
    def changed(self) -> list[Draft]:
        return [draft for draft in self.drafts.values() if draft.is_changed]

    def spare(self, path: Path) -> bool:
        """Keeps a file from being fixed, and says whether it would have been."""
        self._given_up.add(path)
        return bool(self._fixable(path))

    def fix(self) -> None:
        changed: list[Path] = []
        for _ in range(MAX_PASSES):
            # Edits are only ever computed from a draft's own text, never taken from the cache.
            self._recheck([path for path in self._fixable_paths() if path not in self.drafts and self._open(path)])
            changed = [path for path in self._fixable_paths() if self._apply(path)]
            if not changed:
                break
            self._recheck(changed)
        for path in changed:
            codes = ", ".join(sorted({finding.code for finding in self._fixable(path)}))
            self.drafts[path].revert(f"not fixed: the fixes of {codes} do not settle. This is a bug in tl-lint")
        self._recheck(changed)

    def save(self) -> None:
        drafts = self.changed
        for draft in drafts:
            draft.save()
        self._recheck([draft.path for draft in drafts if not draft.is_changed])

    def results(self) -> dict[Path, Outcome]:
        faults = {path: draft.faults for path, draft in self.drafts.items()}
        return {
            path: outcome._replace(faults=(*outcome.faults, *faults.get(path, ())))
            for path, outcome in self.outcomes.items()
        }

    def _fixable(self, path: Path) -> list[Finding]:
        return fixable(self.outcomes[path].findings, unsafe=self._unsafe)

    def _fixable_paths(self) -> list[Path]:
        return [path for path in self.outcomes if path not in self._given_up and self._fixable(path)]

    def _apply(self, path: Path) -> bool:
        return path in self.drafts and self.drafts[path].apply(self._fixable(path))

    def _open(self, path: Path) -> bool:
        try:
            self.drafts[path] = Draft.from_bytes(path, path.read_bytes())
        except (OSError, SyntaxError, ValueError, LookupError) as error:
            self._given_up.add(path)
            self.outcomes[path] = self.outcomes[path]._replace(faults=(f"not fixed: {error}",))
        return path in self.drafts

    def _recheck(self, paths: Sequence[Path]) -> None:
        if not paths:
            return
        self.run = self.run.over({path: self.drafts[path].text for path in paths})
        names = set(map(str, paths))
        for path, outcome in self.outcomes.items():
            if outcome.dependencies and path not in self._given_up and names & outcome.dependencies.texts.keys():
                self.outcomes[path] = self.run.check(self.run.document(self.run.source(path)))
