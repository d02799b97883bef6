"""Path patterns, written as in .gitignore."""

from collections.abc import Iterable
from pathlib import Path


class Patterns:
    """Patterns that are relative to one folder. Raises ValueError for a malformed one."""

    def __init__(self, root: Path, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = root.as_posix().rstrip("/") + "/"
        self._spec = GitIgnoreSpec.from_lines(lines)

    def verdict(self, path: Path, *, is_folder: bool = False) -> bool | None:
        """True if a pattern matches, False if a `!` pattern takes that back, and None if none speaks of the path."""
        text = path.as_posix()
        if not text.startswith(self._prefix):
            return None
        return self._spec.check_file(text[len(self._prefix) :] + "/" * is_folder).include
