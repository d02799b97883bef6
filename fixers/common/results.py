"""What a fixer gives back."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import Site


class Generated(NamedTuple):
    """A file that is ready to be written, and what the user should know about it."""

    path: Path
    text: str
    notes: tuple[str, ...] = ()


class Refusal(Exception):
    """The input cannot be converted faithfully. `flag` is the option that would help, such as `--set M=VALUE`."""

    def __init__(self, reason: str, path: Path | None = None, line: int | None = None, flag: str | None = None):
        super().__init__(reason)
        self.reason, self.path, self.line, self.flag = reason, path, line, flag

    @classmethod
    def at(cls, site: Site, reason: str, flag: str | None = None) -> Refusal:
        return cls(reason, site.source.path, site.line, flag)


def choosing_a_case(flag: str, request: str, names: Sequence[str], count: int) -> str:
    """The help of a refusal, ready to type, with the name that is most like the request."""
    if count == 1:
        return f"{flag} 1, or leave it out"
    by_spelling = {name.lower(): name for name in reversed(names)}
    nearest = [by_spelling[each] for each in get_close_matches(request.lower(), by_spelling)] or names
    return f"{flag} {shlex.quote(nearest[0]) if nearest else count}, or any position from 1 to {count}"
