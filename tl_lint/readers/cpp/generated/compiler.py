"""The process that runs tilelang for `check --lower`."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tl_lint.base.errors import UsageError

DEFAULT_SECONDS = 120

_WORKER = Path(__file__).with_name("worker.py")
_START_SECONDS = 300  # importing torch and TVM from a cold disk
_GRACE_SECONDS = 10


class CompilerUnavailable(UsageError):
    """The interpreter cannot run, or has no tilelang for Ascend."""


class Answer(NamedTuple):
    stage: str  # where it ended: "script", "parse", "lower" or "done"
    source: str = ""
    error: str | None = None
    signal: str | None = None
    output: str = ""  # the end of what was printed

    @property
    def timed_out(self) -> bool:
        return self.signal == "SIGALRM"


class Compiler:
    """One start serves every kernel of a run. `seconds` limits each."""

    def __init__(self, python: str | os.PathLike[str] | None = None, seconds: float | None = None) -> None:
        self.python = os.fspath(python or sys.executable)
        self.seconds = seconds or DEFAULT_SECONDS
        self.is_mainline = False  # known once it has started
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Compiler:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._process:
            return
        if not hasattr(os, "fork"):
            raise CompilerUnavailable("--lower needs Linux, as tilelang-ascend does")
        with tempfile.TemporaryFile() as errors:
            try:
                self._process = subprocess.Popen(
                    [self.python, _WORKER],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                raise CompilerUnavailable(f"--lower cannot run {self.python}: {error.strerror}") from error
            greeting = self._receive(_START_SECONDS)
            if greeting is not None and not greeting.get("error"):
                self.is_mainline = greeting["is_mainline"]
                return
            self.stop()
            errors.seek(0)
            last_words = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        reason = greeting["error"] if greeting else last_words or "it gave no answer"
        raise CompilerUnavailable(
            f"--lower needs tilelang-ascend, or tilelang 0.1.16 for the Ascend 950, and {self.python} cannot import "
            f"it ({reason}). Install it there, or name another interpreter with --python"
        )

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever the checked code started
            with suppress(BrokenPipeError), process:  # closes the pipes and waits
                pass

    def lower(self, request: dict[str, Any]) -> Answer:
        self.start()
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps({**request, "seconds": self.seconds}).encode() + b"\n")
            self._process.stdin.flush()
        answer = self._receive(self.seconds + _GRACE_SECONDS)
        if answer is None:
            self.stop()
            return Answer("script", error="the compiler's process ended or stopped answering")
        return Answer(**answer)

    def _receive(self, seconds: float) -> dict[str, Any] | None:
        assert self._process and self._process.stdout
        if not select.select([self._process.stdout], [], [], seconds)[0]:
            return None
        try:
            answer = json.loads(self._process.stdout.readline())
        except ValueError:
            return None
        return answer if isinstance(answer, dict) else None
