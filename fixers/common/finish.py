"""Formats and checks a generated file with ruff, under the ruff configuration of the folder that will hold it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from tl_lint.base.provenance import Provenance, stamp

from .results import Refusal

_BROKEN = "F821,F823"  # a name that is undefined, or read before it is assigned
_DEFAULTS = ("--isolated",)


class _RuffFailed(Exception):
    pass


def finish(body: str, provenance: Provenance, path: Path) -> tuple[str, list[str]]:
    """The text to write, and notes: without unused imports, formatted and stamped. Raises Refusal if it could not run.

    Copied code stays as its author wrote it, so what ruff dislikes there is listed in a `ruff: noqa` line.
    """
    try:
        for fault in _faults(body, path, *_DEFAULTS, "--target-version=py313", f"--select={_BROKEN}"):
            line = "".join(body.split("\n")[fault["location"]["row"] - 1 :][:1]).strip()
            raise Refusal(f"the result would not run: {fault['message']} in `{line}`")
        try:
            return _tidied(body, provenance, path), []
        except _RuffFailed as error:
            note = f"warning: formatted with Ruff's defaults, as this folder's settings could not be used: {error}"
            return _tidied(body, provenance, path, *_DEFAULTS), [note]
    except _RuffFailed as error:
        raise Refusal(f"ruff failed: {error}") from None


def _tidied(body: str, provenance: Provenance, path: Path, *options: str) -> str:
    # Only these two rules are selected: the settings could make others fixable, and so edit the kernel.
    sorts = any(fault["code"] == "I001" for fault in _faults(body, path, *options))
    rules = "F401,I001" if sorts else "F401"
    body = _ruff(body, path, "check", "--fix-only", f"--select={rules}", f"--fixable={rules}", *options)
    body = _ruff(body, path, "format", *options)
    codes: set[str] = set()
    while True:
        exemption = f"# ruff: noqa: {', '.join(sorted(codes))}\n" if codes else ""
        text = stamp(f"{exemption}\n{body}", provenance)
        found = {fault["code"] for fault in _faults(text, path, *options) if fault["code"]}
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
    # Ruff's own variables would redirect or reshape what it prints.
    variables = {key: value for key, value in os.environ.items() if not key.startswith("RUFF_")}
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", cwd=folder, env=variables)
    if done.returncode not in (0, 1) or not done.stdout:
        raise _RuffFailed(" ".join(done.stderr.replace("ruff failed", "").split()))
    return done.stdout
