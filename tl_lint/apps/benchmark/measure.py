"""The measurements. Each runs whole processes in turn, several times, and keeps the fastest of each."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryFile
from typing import NamedTuple

from tl_lint.apps.benchmark.client import Client
from tl_lint.apps.benchmark.kernels import kernel_of_length
from tl_lint.base.errors import UsageError
from tl_lint.engine.cache import package_folders

Command = Sequence[str | Path]

_CHECK = (sys.executable, "-m", "tl_lint", "check", "--isolated", "--output-format", "concise", "--jobs", "1")
_COLD = (*_CHECK, "--no-cache")
_PYFLAKES = (sys.executable, "-m", "pyflakes")
# flake8 has no switch that leaves out installed plugins, and tl-lint is one.
_BARE_FLAKE8 = (
    sys.executable,
    "-c",
    "import importlib.metadata as m, sys; own = m.distribution('flake8'); m.distributions = lambda: [own]\n"
    "from flake8.main.cli import main; sys.exit(main())",
    "--isolated",
)
_SCALE = 10


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


class Row(NamedTuple):
    work: str
    seconds: float
    reference: str
    reference_seconds: float
    target: float  # the highest ratio that meets it
    megabytes: float | None = None

    @property
    def ratio(self) -> float:
        return self.seconds / self.reference_seconds


class Benchmark:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self._scratch = scratch
        self._repeats = repeats

    def rows(self, folder: Path, files: Sequence[Path], other_tree: Sequence[Path]) -> Iterator[Row]:
        for folder_of_code in package_folders():  # as pip does; an editable install may have no bytecode
            compileall.compile_dir(folder_of_code, quiet=2)
        warm = (*_CHECK, "--cache-dir", self._scratch / "cache", folder)
        _cost(warm)
        pyflakes, cold, cached = self._fastest((*_PYFLAKES, folder), (*_COLD, folder), warm)
        yield Row("the folder, cold", cold.cpu, "pyflakes", pyflakes.cpu, 2.5, cold.megabytes)
        yield Row("the folder, warm cache", cached.cpu, "pyflakes", pyflakes.cpu, 0.25, cached.megabytes)

        short, lines = self._kernel_near(100, files)
        flake8, ours = self._fastest((*_BARE_FLAKE8, short), (*_COLD, short), times=3)
        yield Row(f"one kernel of {lines} lines", ours.cpu, "flake8", flake8.cpu, 1.25, ours.megabytes)

        pyflakes, ours = self._fastest((*_PYFLAKES, *other_tree), (*_COLD, *other_tree))
        yield Row("a tree with no Ascend kernels", ours.cpu, "pyflakes", pyflakes.cpu, 0.5, ours.megabytes)

        # A long run meets the machine's slow spells, which the fastest of several short ones escapes. So it is held
        # against the mean of the runs around it.
        around = [_cost((*_COLD, folder)).cpu for _ in range(self._repeats)]
        many = _cost((*_COLD, self._copies(folder, files)))
        around += [_cost((*_COLD, folder)).cpu for _ in range(self._repeats)]
        yield Row("ten times the files", many.cpu, "the folder", fmean(around), 12, many.megabytes)
        once, tenfold = self._fastest(*((*_COLD, self._written(500 * factor)) for factor in (1, _SCALE)))
        yield Row("a kernel ten times as long", tenfold.cpu, "500 lines", once.cpu, 12, tenfold.megabytes)

        long, lines = self._kernel_near(500, files)
        (command,) = self._fastest((*_COLD, long))
        yield Row(
            f"an edit to {lines} lines, in the server", self._edit_seconds(long), "the command", command.wall, 0.5
        )

    def _fastest(self, *commands: Command, times: int = 1) -> list[Cost]:
        rounds = [[_cost(command) for command in commands] for _ in range(self._repeats * times)]
        return [Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]

    def _kernel_near(self, lines: int, files: Sequence[Path]) -> tuple[Path, int]:
        """The folder's kernel of about this length or, if it has none, a generated one."""
        texts = {file: file.read_bytes() for file in files if file.suffix == ".py"}
        lengths = {file: text.count(b"\n") for file, text in texts.items() if b"is_npu=True" in text}
        nearest = min(lengths, key=lambda file: abs(lengths[file] - lines), default=None)
        if nearest and abs(lengths[nearest] - lines) <= lines // 5:
            return nearest, lengths[nearest]
        return self._written(lines), lines

    def _written(self, lines: int) -> Path:
        path = self._scratch / f"chain_{lines}.py"
        path.write_text(kernel_of_length(lines))
        return path

    def _copies(self, folder: Path, files: Sequence[Path]) -> Path:
        for number in range(_SCALE):
            for file in files:
                copy = self._scratch / "copies" / str(number) / file.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        return self._scratch / "copies"

    def _edit_seconds(self, path: Path) -> float:
        text = path.read_text("utf-8", "replace")
        client = Client(self._scratch, "--isolated", initializationOptions={"debounceMilliseconds": 0})
        try:
            client.open(path, text)
            client.published(path)
            seconds = []
            for number in range(self._repeats):
                start = time.perf_counter()
                client.change(path, f"{text}\nedit = {number}\n")
                client.published(path)
                seconds.append(time.perf_counter() - start)
            return min(seconds)
        finally:
            client.close()


class Finished(NamedTuple):
    cost: Cost
    status: int
    output: str  # standard error, and standard output if it was kept


def timed(command: Command, keeps_output: bool = False) -> Finished:
    with TemporaryFile() as log:
        start = time.perf_counter()
        output = log if keeps_output else subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        printed = log.read().decode(errors="replace")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Finished(Cost(usage.ru_utime + usage.ru_stime, wall, megabytes), process.returncode, printed)


def _cost(command: Command) -> Cost:
    cost, status, printed = timed(command)
    if status not in (0, 1) or "Traceback (most recent call last)" in printed:
        raise UsageError(f"a timed command failed, so its time would mean nothing: {printed.strip()[-500:]}")
    return cost
