"""Formats and checks a generated file with ruff, under the ruff configuration of the folder that will hold it."""

import json
import subprocess
from pathlib import Path
from typing import Any

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from tl_lint.base.provenance import Provenance, stamp

from .results import Refusal

_BROKEN = "F821,F823"  # a name that is undefined, or read before it is assigned


def finish(body: str, provenance: Provenance, path: Path) -> str:
    """The text to write: without unused imports, formatted and stamped. Raises Refusal if it could not run.

    Copied code stays as its author wrote it, so what ruff dislikes there is listed in a `ruff: noqa` line.
    """
    for fault in _faults(body, path, "--isolated", "--target-version=py313", f"--select={_BROKEN}"):
        line = "".join(body.split("\n")[fault["location"]["row"] - 1 :][:1]).strip()
        raise Refusal(f"the result would not run: {fault['message']} in `{line}`")
    body = _ruff(body, path, "check", "--fix-only", "--extend-select=F401", "--fixable=F401,I001")
    body = _ruff(body, path, "format")
    codes: set[str] = set()
    while True:
        exemption = f"# ruff: noqa: {', '.join(sorted(codes))}\n" if codes else ""
        text = stamp(f"{exemption}\n{body}", provenance)
        found = {fault["code"] for fault in _faults(text, path) if fault["code"]}
        if found <= codes:
            return text
        codes |= found


def _faults(text: str, path: Path, *options: str) -> list[dict[str, Any]]:
    report = _ruff(text, path, "check", "--no-fix", "--no-fix-only", "--output-format=json", *options)
    return list(json.loads(report))


def _ruff(text: str, path: Path, *arguments: str) -> str:
    folder = next(each for each in path.parents if each.is_dir())
    # The name only has to select the configuration, and ruff takes none that is not UTF-8.
    name = str(path.with_suffix(".py")).encode(errors="replace").decode()
    command = [find_ruff_bin(), *arguments, "--no-cache", "--no-force-exclude", f"--stdin-filename={name}", "-"]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", cwd=folder, check=False)
    if done.returncode not in (0, 1):
        raise Refusal(f"ruff failed: {' '.join(done.stderr.split())}")
    return done.stdout
