"""What a check returns. These are plain values: every front end and the cache share them."""

from __future__ import annotations

from enum import Enum
from pathlib import Path

from tl_lint.source import Span
from tl_lint.tuples import NamedTuple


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
