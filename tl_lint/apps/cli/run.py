"""Run a script, or `-m pytest ...`, as `python` would, with its kernels executed and checked on the CPU."""

from __future__ import annotations

import json
import os
import re
import sys
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tl_lint.apps.cli.common import add_settings_arguments, configurations_from, warn
from tl_lint.apps.output.progress import estimating_bar
from tl_lint.apps.output.text import display_path
from tl_lint.apps.run import load_dependencies
from tl_lint.base.errors import UsageError
from tl_lint.engine.config import absolute
from tl_lint.runtime.script import INTERRUPTED, run_module, run_script


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] SCRIPT [ARG...]\n       %(prog)s [options] -m MODULE [ARG...]"
    parser.add_argument("command", nargs=REMAINDER, metavar="SCRIPT", help="a Python file, and then its own arguments")
    parser.add_argument("-m", dest="module", nargs=REMAINDER, help="a module such as pytest, and then its arguments")
    parser.add_argument("--report", type=absolute, metavar="FILE", help="write the result as JSON, whatever it is")
    parser.add_argument(
        "--show",
        action="append",
        default=[],
        type=_request,
        metavar="BUFFER:LINE[:BLOCK]",
        help="print an on-chip buffer each time that a line has run in one block (default: 0); may be repeated",
    )
    add_settings_arguments(parser)


def _request(text: str) -> tuple[str, int, int]:
    if not (parts := re.fullmatch(r"(\w+):([0-9]+)(?::([0-9]+))?", text)):
        raise ArgumentTypeError(f"expected BUFFER:LINE or BUFFER:LINE:BLOCK, such as acc:42, not {text!r}")
    return parts[1], int(parts[2]), int(parts[3] or 0)


def run(options: Namespace) -> int:
    is_module = options.module is not None
    command = [*options.module, *options.command] if is_module else options.command
    command = command[1:] if command[:1] == ["--"] else command
    if options.report and options.report.suffix == ".py":
        raise UsageError(f"--report would overwrite {display_path(options.report)}: it takes a file for JSON")
    # So that no earlier report is taken for this run's, and a bad path shows before a long run.
    _write(options.report, {"script_exit": None, "launches": 0, "findings": [], "unsupported": []})
    if not command:
        raise UsageError("name a script, or a module after -m")
    if not is_module and not os.path.exists(command[0]):
        raise UsageError(f"cannot run {command[0]}: there is no such file")
    configurations = configurations_from(options)
    configurations.for_file(absolute(command[0]))  # a fault in it is ours to report, not the script's to meet
    load_dependencies()

    from tl_lint.apps.run import results
    from tl_lint.apps.run.showing import Shown
    from tl_lint.runtime.host.session import Session
    from tl_lint.runtime.stand_ins.environment import standing_in

    shown = [Shown(*request) for request in options.show]
    session = Session(configurations, [each.watch for each in shown], estimating_bar)
    with standing_in(session):
        script_exit = (run_module if is_module else run_script)(command[0], command[1:])
    result = session.finish(script_failed=script_exit not in (0, INTERRUPTED))
    _write(options.report, results.as_json(result, script_exit))
    for buffer, line, block, _ in (each.watch for each in shown if not each.was_reached):
        warn(f"--show printed nothing: block {block} ran no statement at line {line} in a kernel with `{buffer}`")
    sys.stdout.flush()
    sys.stderr.write(results.as_text(result, script_exit, sys.stderr.isatty()))
    return INTERRUPTED if script_exit == INTERRUPTED else results.status_of(result, script_exit)


def _write(file: Path | None, report: object) -> None:
    if file:
        file.write_text(json.dumps(report, indent=2) + "\n")
