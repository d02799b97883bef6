"""Versions of the compiler. `0.1.4.post1312` is 0.1.4 with its pull requests up to number 1312."""

import re

Version = tuple[int, ...]


def parse_version(text: str) -> Version | None:
    """A build's own suffix, as in `0.1.4+cann850` or `0.1.1.010`, is passed over."""
    found = re.fullmatch(r"v?(\d+)\.(\d+)\.(\d+)(?:\.post(\d+))?(?:[.+-]\S*|(?:a|b|rc)\d+)?", text.strip())
    return found and tuple(int(part) for part in found.groups() if part)


def version_text(version: Version) -> str:
    return ".".join([*map(str, version[:3]), *(f"post{part}" for part in version[3:])])
