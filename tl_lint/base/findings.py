"""What a check returns. These are plain values: every front end and the cache share them."""

from collections.abc import Hashable
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import Place, Span


class Severity(str, Enum):
    ERROR = "error"  # proven to fail or compute wrongly
    WARNING = "warning"  # breaks a mandatory rule of the guides, or is proven slow
    ADVICE = "advice"  # house style or a heuristic; off until selected


class Safety(str, Enum):
    SAFE = "safe"
    UNSAFE = "unsafe"  # can change numerics, layout or comments


class Edit(NamedTuple):
    """Replaces a span of the finding's file. `text` uses `\\n`; the file's own line ends are restored on writing."""

    span: Span
    text: str


class Fix(NamedTuple):
    title: str
    safety: Safety
    edits: tuple[Edit, ...]


class Report(NamedTuple):
    """One problem, as a rule states it in whole sentences: what is wrong, with the numbers, and then what to do.

    Reports of one rule at one place become one finding: the heaviest, or else the first.
    A report that points into another file is left for that file's own check. An error also shows at its `cause`.
    """

    place: Place
    message: str
    fix: Fix | None = None
    related: tuple[tuple[Place, str], ...] = ()
    weight: int = 0
    severity: Severity | None = None  # when it differs from the rule's; advice shows only if the rule is selected
    cause: Place | None = None
    group: Hashable = None  # what reports with one cause share: they become one finding, at the first of them


class Related(NamedTuple):
    path: Path
    span: Span
    message: str


class Finding(NamedTuple):
    code: str
    name: str
    severity: Severity
    path: Path
    span: Span
    message: str
    fix: Fix | None = None
    related: tuple[Related, ...] = ()
