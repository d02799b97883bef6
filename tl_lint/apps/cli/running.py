"""What `check` and `baseline` share: the options that choose rules and files, and the run over those files."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from pathlib import Path

from tl_lint.apps.cli.common import add_settings_arguments, complain, warn, warn_unsupported
from tl_lint.apps.output.progress import progress_bar
from tl_lint.apps.output.text import display_path
from tl_lint.engine.cache import Cache, default_folder
from tl_lint.engine.check import Outcome
from tl_lint.engine.config import absolute, comma_separated
from tl_lint.engine.discovery import Discovery
from tl_lint.engine.run import Run

_MAX_DEFAULT_JOBS = 8


def add_selection_arguments(parser: ArgumentParser) -> None:
    rules = parser.add_argument_group(
        "rules", "RULES is a list of codes, prefixes, names, `advice` or ALL, with commas."
    )
    for flag, parse, summary in (
        ("--select", _some_rules, "run these rules alone, with their advice"),
        ("--extend-select", comma_separated, "run these rules too, with their advice"),
        ("--ignore", comma_separated, "leave these rules out"),
    ):
        rules.add_argument(flag, type=parse, action="extend", metavar="RULES", help=summary)
    rules.add_argument(
        "--require-sections",
        action="store_true",
        default=None,
        help="apply the section rules outside the two-file layout too",
    )


def add_run_arguments(parser: ArgumentParser) -> None:
    add_selection_arguments(parser)
    files = parser.add_argument_group("files")
    files.add_argument(
        "--exclude", type=comma_separated, action="extend", metavar="PATTERNS", help="skip these too, as in .gitignore"
    )
    files.add_argument("--force-exclude", action="store_true", help="apply excludes to the named paths too")
    add_settings_arguments(parser)
    speed = parser.add_argument_group("speed")
    speed.add_argument("-j", "--jobs", type=_job_count, default=0, metavar="N", help="processes to use; 0 is automatic")
    speed.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    speed.add_argument("--cache-dir", type=absolute, metavar="FOLDER", help="default: ~/.cache/tl-lint")
    parser.add_argument("-q", "--quiet", action="store_true", help="print no summary and no progress")


def _some_rules(text: str) -> list[str]:
    """An unset shell variable must not make every file pass."""
    if not (selectors := comma_separated(text)):
        raise ArgumentTypeError("it names no rule, so nothing would be checked")
    return selectors


def _job_count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a number of processes, not {text!r}")
    return int(text)


def find_paths(run: Run, options: Namespace) -> Discovery:
    found = Discovery(run.configurations, force_exclude=options.force_exclude).add(options.paths or ["."])
    warn_unsupported(found.unsupported)
    return found


def check_paths(run: Run, found: Discovery, options: Namespace) -> dict[Path, Outcome]:
    cache = (
        None if options.no_cache else Cache(options.cache_dir or default_folder(), run.workspace, run.configurations)
    )
    with progress_bar(enabled=not options.quiet) as progress:
        outcomes = run.check_files(found.files, cache=cache, jobs=options.jobs or _usable_cores(), progress=progress)
    for slip in run.configurations.slips:
        warn(slip)
    unreadable = {
        path: Outcome(faults=(f"cannot read the folder: {cause}",)) for path, cause in found.unreadable.items()
    }
    return outcomes | unreadable


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_JOBS)


def report_faults(outcomes: Mapping[Path, Outcome]) -> bool:
    for path, outcome in outcomes.items():
        for fault in outcome.faults:
            complain(f"{display_path(path)}: {fault}")
    return any(outcome.faults for outcome in outcomes.values())
