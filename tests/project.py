"""Runs the command line in a scratch folder."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from tl_lint.apps.cli import main

TL_LINT = [sys.executable, "-m", "tl_lint"]

# The smallest start that makes a file Ascend's business.
HEADER = "import tilelang; tilelang.jit(target='ascendc'); is_npu=True\n"


class Result(NamedTuple):
    status: int
    data: bytes
    errors: str

    @property
    def output(self):
        return self.data.decode()


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *arguments, stdin=b""):
        """In this process."""
        output, errors, given = (io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (b"", b"", stdin))
        with redirect_stdout(output), redirect_stderr(errors), patch("sys.stdin", given):
            try:
                status = main(list(map(str, arguments)))
            except SystemExit as stop:
                status = stop.code
        output.flush()
        errors.flush()
        return Result(status, output.buffer.getvalue(), errors.buffer.getvalue().decode())

    def spawn(self, *arguments, command=TL_LINT, stdin=b"", **options):
        """In a process of its own."""
        done = subprocess.run([*command, *arguments], input=stdin, capture_output=True, timeout=300, **options)
        return Result(done.returncode, done.stdout, done.stderr.decode())

    def findings(self, *arguments, stdin=b""):
        result = self.run("check", "--output-format", "json", *arguments, stdin=stdin)
        assert result.status in (0, 1), result.errors
        return json.loads(result.output)

    def codes(self, *arguments):
        return [finding["code"] for finding in self.findings(*arguments)]

    def paths(self, *arguments):
        return [finding["path"] for finding in self.findings(*arguments)]
