"""Times `check` on a folder, or `run` on scripts. Each figure is a ratio to another tool or workload in that run."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tl_lint.apps.benchmark.measure import Benchmark, Row
from tl_lint.apps.benchmark.scripts import races
from tl_lint.apps.cli.common import discover
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.wording import counted, printable
from tl_lint.engine.config import Configurations, Overrides, absolute

_MEMORY_TARGET_MEGABYTES = 300
_SPEED_UP_TARGET = 3
_LIBRARIES = ("libcst", "pydantic", "rich")


def add_arguments(parser: ArgumentParser) -> None:
    work = parser.add_mutually_exclusive_group(required=True)
    work.add_argument("folder", nargs="?", type=absolute, metavar="FOLDER", help="a folder of Ascend kernels")
    work.add_argument("--run", nargs="+", type=absolute, metavar="SCRIPT", help="time `tl-lint run` on these instead")
    parser.add_argument("--against", metavar="COMMAND", help="with --run: another runner, which is given each script")
    parser.add_argument("--success", default="", metavar="TEXT", help="what that runner prints when a script passes")
    parser.add_argument(
        "--other-tree",
        type=absolute,
        metavar="FOLDER",
        help=f"a large tree with no Ascend kernels (default: the installed {', '.join(_LIBRARIES)})",
    )
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="the fastest of N runs counts (default: 3)")


def run(options: Namespace) -> int:
    if not hasattr(os, "wait4"):
        raise UsageError("the benchmark needs Linux or macOS")
    if options.run:
        return _time_scripts(options)
    if not find_spec("flake8"):
        raise UsageError("the benchmark compares with flake8 and pyflakes; install flake8 first")
    for folder in filter(None, (options.folder, options.other_tree)):
        if not folder.is_dir():
            raise UsageError(f"{display_path(folder)} is not a folder")
    files = discover([options.folder], Configurations(Overrides(isolated=True)))
    if not files:
        raise UsageError(f"{display_path(options.folder)} holds no files to check")
    libraries = [Path(spec.origin).parent for spec in map(find_spec, _LIBRARIES) if spec and spec.origin]
    other_tree = [options.other_tree] if options.other_tree else libraries

    print(printable(f"{display_path(options.folder)}: {counted(len(files), 'file')}, default rules, one job."))
    print("Times are CPU seconds of whole processes; the last row is wall time.\n")
    print(f"{'Work':<38}{'Time':>7}  {'Against':<12}{'Time':>7}{'Ratio':>8}{'Target':>8}{'Memory':>9}")
    with TemporaryDirectory() as scratch:
        for row in Benchmark(Path(scratch), max(options.repeats, 1)).rows(options.folder, files, other_tree):
            print(_line(row), flush=True)
    return 0


def _time_scripts(options: Namespace) -> int:
    try:
        other = shlex.split(options.against or "")
    except ValueError as error:
        raise UsageError(f"--against: {error}") from error
    if not other:
        raise UsageError("--run needs --against COMMAND, the runner to compare with")
    print("Times are CPU seconds of whole processes, each run once.\n")
    print(f"{'tl-lint run':>11}{'Memory':>10}{'The other':>11}{'Speed-up':>10}  Script")
    speed_ups = []
    with TemporaryDirectory() as scratch:
        for race in races(options.run, other, options.success, Path(scratch)):
            ours, theirs = (f"{each.cpu:.1f}" if each else "failed" for each in (race.ours, race.theirs))
            memory = f"{race.ours.megabytes:.0f} MB" if race.ours else ""
            speed_ups += [race.speed_up] if race.speed_up else []
            ratio = f"{race.speed_up:.1f}" if race.speed_up else ""
            print(f"{ours:>11}{memory:>10}{theirs:>11}{ratio:>10}  {printable(display_path(race.script))}", flush=True)
    if not speed_ups:
        raise UsageError("no script passed under both runners")
    verdict = "met" if median(speed_ups) >= _SPEED_UP_TARGET else "MISSED"
    scripts = counted(len(speed_ups), "script")
    print(f"\nMedian speed-up over {scripts}: {median(speed_ups):.1f}. Target {_SPEED_UP_TARGET}: {verdict}")
    return 0


def _line(row: Row) -> str:
    is_met = row.ratio <= row.target and (row.megabytes or 0) < _MEMORY_TARGET_MEGABYTES
    memory = f"{row.megabytes:.0f} MB" if row.megabytes else ""
    return (
        f"{row.work:<38}{row.seconds:>7.3f}  {row.reference:<12}{row.reference_seconds:>7.3f}"
        f"{row.ratio:>8.2f}{row.target:>8g}{memory:>9}  {'met' if is_met else 'MISSED'}"
    )
