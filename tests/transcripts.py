"""Reads the commands and edits out of a Markdown page, and does them as a reader at a terminal would."""

import io
import os
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from tests.project import Project
from tl_lint.apps.cli import main

COLUMNS = 100


class Command(NamedTuple):
    words: list[str]
    shown: str  # the output on the page


class Change(NamedTuple):
    old: str
    new: str


def blocks(page, kinds="console|diff"):
    return re.findall(rf"^```({kinds})\n(.*?)^```$", page.read_text("utf-8"), re.S | re.M)


def steps(page):
    for kind, text in blocks(page):
        if kind == "diff":
            lines = text.splitlines(keepends=True)
            yield Change(*("".join(line[1:] for line in lines if line[0] != other) for other in "+-"))
        else:
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                yield Command(shlex.split(command, comments=True), shown)


def matches(shown, output):
    """A line of `...` stands for any lines, and `...` in a line for any part of it."""
    lines = (
        r"(?:.*\n)*?" if each == "..." else re.escape(each).replace(r"\.\.\.", ".*") + "\n"
        for each in shown.splitlines()
    )
    return bool(re.fullmatch("".join(lines), output))


class _Screen(io.StringIO):
    encoding = "utf-8"

    def isatty(self):
        return True


def perform(step):
    """In the working folder. Returns what is printed."""
    if isinstance(step, Change):
        (path,) = [each for each in Path().glob("*.py") if step.old in each.read_text("utf-8")]
        path.write_text(path.read_text("utf-8").replace(step.old, step.new), "utf-8")
        return ""
    program, *arguments = step.words
    if program == "cp":
        shutil.copytree(*arguments[-2:])
    elif program == "cd":
        os.chdir(*arguments)
    elif arguments[0] == "run":  # it replaces modules, so it gets a process
        result = Project(Path.cwd()).spawn(*arguments)
        return result.output + result.errors
    else:
        return _on_a_terminal(arguments)
    return ""


def _on_a_terminal(arguments):
    screen, errors = _Screen(), io.StringIO()
    with redirect_stdout(screen), redirect_stderr(errors), patch.dict(os.environ, NO_COLOR="1", COLUMNS=str(COLUMNS)):
        main(arguments)
    return screen.getvalue() + errors.getvalue()
