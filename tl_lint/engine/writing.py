"""Writes files without ever leaving half of one, and shows what a write would change."""

import errno
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from tl_lint.base.errors import UsageError


def write_atomically(path: Path, data: bytes) -> None:
    """Creates or replaces a file, keeping its mode and owner, and writing through a symlink.

    On any failure the old file is untouched, and UsageError names the cause.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".tl-lint-{os.urandom(6).hex()}.tmp")
    try:
        old = target.stat() if target.exists() else None
        if old and not stat.S_ISREG(old.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        if old and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise OSError(errno.EACCES, "the file is read-only")
        try:
            with temporary.open("xb") as file:
                if old:
                    _copy_attributes(old, temporary)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def _copy_attributes(old: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root can give a file away, and in a container it must
            os.chown(path, old.st_uid, old.st_gid)
    path.chmod(stat.S_IMODE(old.st_mode))


def unified_diff(name: str, old: str | None, new: str) -> str:
    """A patch that `git apply` and `patch -p1` accept. `old` is None for a new file."""
    from difflib import unified_diff as compare

    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old or "", new))
    name = name.lstrip("/")
    lines = compare(before, after, "/dev/null" if old is None else _patch_name(f"a/{name}"), _patch_name(f"b/{name}"))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _patch_name(name: str) -> str:
    if name.isprintable() and not set(name) & set('"\\'):
        return f"{name}\t" if " " in name else name
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name))
    return f'"{"".join(escaped)}"'
