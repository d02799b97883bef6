"""Reports mistakes in TileLang kernels and their host code, and fixes what is mechanical.

Exit status: 0 nothing to report; 1 an error or warning; 2 bad usage, configuration or I/O.
"""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from functools import partial
from pathlib import Path

from tl_lint.apps.cli.common import (
    configurations_from,
    note,
    print_bytes,
    print_patch,
    print_text,
    warn,
    warn_unsupported,
)
from tl_lint.apps.cli.running import add_run_arguments, check_paths, find_paths, report_faults
from tl_lint.apps.output import plain, summary
from tl_lint.apps.output.text import STDIN_STEM, display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.findings import Finding, Severity
from tl_lint.base.intake import RefusedSource, is_checked_kind, source_from_bytes
from tl_lint.base.wording import counted
from tl_lint.base.workspace import Workspace, real_path
from tl_lint.engine.baseline import DEFAULT_NAME, Baselines
from tl_lint.engine.check import Outcome
from tl_lint.engine.config import absolute
from tl_lint.engine.discovery import Discovery
from tl_lint.engine.fixing import Draft, Fixer
from tl_lint.engine.run import Run
from tl_lint.engine.writing import unified_diff
from tl_lint.readers.cpp.generated import LoweringWorkspace

_FORMATS = ("full", "concise", "json", "sarif", "github")
_LONGEST_TIMEOUT = 86_400
_FLAKE8_SKIP = r"(?im)^[ \t]*# flake8[:=][ \t]*noqa"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .), or - for stdin")
    parser.add_argument("--stdin-filename", type=absolute, metavar="PATH", help="check stdin as if it were this file")
    output = parser.add_argument_group("output")
    output.add_argument("--output-format", choices=_FORMATS, help="default: full on a terminal, otherwise concise")
    output.add_argument("--statistics", action="store_true", help="count the findings of each rule")
    output.add_argument("--exit-zero", action="store_true", help="exit with 0 even if there are findings")
    baseline = output.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", type=absolute, metavar="FILE", help=f"default: the nearest {DEFAULT_NAME}")
    baseline.add_argument("--no-baseline", action="store_true", help="report accepted findings too")
    fixes = parser.add_argument_group("fixes")
    fixes.add_argument("--fix", action="store_true", help="apply the safe fixes, and report what is left")
    fixes.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    fixes.add_argument("--unsafe-fixes", action="store_true", help="include fixes that can change numerics or comments")
    add_run_arguments(parser)
    lowering = parser.add_argument_group("lowering")
    lowering.add_argument(
        "--lower",
        action="store_true",
        help="also compile each kernel with tilelang and check the generated source. This RUNS the checked code, so "
        "use it only on files that you trust. No configuration file can turn it on",
    )
    lowering.add_argument("--python", metavar="EXE", help="the interpreter that has tilelang (default: this one)")
    lowering.add_argument("--lower-timeout", type=_seconds, metavar="SECONDS", help="for each kernel (default: 120)")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= _LONGEST_TIMEOUT:
            return float(text)
    raise ArgumentTypeError(f"expected more than 0 and at most {_LONGEST_TIMEOUT} seconds, not {text!r}")


def run(options: Namespace) -> int:
    configurations = configurations_from(options)
    baselines = None if options.no_baseline else Baselines(configurations, options.baseline)
    if baselines and options.baseline:
        baselines.for_folder(Path.cwd())  # a wrong name is an error even when there are no findings
    options.output_format = options.output_format or ("full" if sys.stdout.isatty() else "concise")
    with ExitStack() as stack:
        checker = Run(configurations, baselines, open_workspace=_workspace_opener(options, stack))
        if "-" in options.paths or options.stdin_filename:
            return _check_stdin(checker, options)
        found = find_paths(checker, options)
        outcomes = check_paths(checker, found, options)
        if not (options.fix or options.diff):
            return _report(checker, outcomes, options)
        fixer = Fixer(checker, outcomes, unsafe=options.unsafe_fixes)
        for link in filter(fixer.spare, found.linked_outside):
            warn(f"{display_path(link)} links to {real_path(link)}, outside the named paths. Name it to have it fixed")
        fixer.fix()
        if not options.diff:
            fixer.save()
        return _report_fixes(fixer, options)


def _workspace_opener(options: Namespace, stack: ExitStack) -> Callable[[Mapping[Path, str]], Workspace]:
    if not options.lower:
        if options.python or options.lower_timeout is not None:
            raise UsageError("--python and --lower-timeout need --lower")
        return Workspace
    from tl_lint.readers.cpp.generated.compiler import Compiler
    from tl_lint.readers.cpp.generated.lowering import lower_kernels

    options.no_cache, options.jobs = True, 1  # results rest on the compiler, and one start of it serves every file
    compiler = stack.enter_context(Compiler(options.python, options.lower_timeout))
    compiler.start()
    return partial(LoweringWorkspace, partial(lower_kernels, compiler))


def _check_stdin(checker: Run, options: Namespace) -> int:
    if options.paths not in ([], ["-"]):
        raise UsageError("stdin cannot be checked together with other paths")
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    data = sys.stdin.buffer.read()
    is_cpp = re.match(rb'(?:\xef\xbb\xbf)?\s*(?://|/\*|#include\s*[<"]|#pragma |#define [A-Z_]{2})', data)
    path = options.stdin_filename or absolute(STDIN_STEM + (".cpp" if is_cpp else ".py"))
    source = source_from_bytes(path, data)
    is_excluded = options.force_exclude and Discovery(checker.configurations).is_excluded(path)
    if not isinstance(source, RefusedSource):
        checker = checker.over({path: source.text})
    outcomes = {} if is_excluded else {path: checker.check(checker.document(source))}
    if not is_checked_kind(path.name):
        warn_unsupported(path for outcome in outcomes.values() if not outcome.relevant)
    if not (options.fix or options.diff):
        return _report(checker, outcomes, options)
    try:
        drafts = [Draft.from_bytes(path, data)]
    except (SyntaxError, ValueError, LookupError):
        drafts = []
    fixer = Fixer(checker, outcomes, unsafe=options.unsafe_fixes, drafts=drafts)
    if drafts:
        fixer.fix()
    if options.diff:
        return _report_fixes(fixer, options)
    print_bytes(drafts[0].data if drafts else data)
    with redirect_stdout(sys.stderr):
        return _report_fixes(fixer, options)


def _report_fixes(fixer: Fixer, options: Namespace) -> int:
    outcomes, fixed = fixer.results(), [finding for draft in fixer.changed for finding in draft.fixed]
    if not options.diff:
        return _report(fixer.run, outcomes, options, fixed)
    for draft in fixer.changed:
        # As bytes, so that the patch applies to a file in any encoding.
        old, new = (
            text.encode(draft.encoding).decode(errors="surrogateescape") for text in (draft.original, draft.text)
        )
        print_patch(unified_diff(display_path(draft.path), old, new))
    left = [finding for outcome in outcomes.values() for finding in outcome.findings]
    if not options.quiet:
        files = counted(len(fixer.changed), "file")
        note(f"Would fix {counted(len(fixed), 'finding')} in {files}, leaving {len(left):,}.")
    return _status(report_faults(outcomes), bool(fixed) or _fails(left), options)


def _report(checker: Run, outcomes: Mapping[Path, Outcome], options: Namespace, fixed: Sequence[Finding] = ()) -> int:
    findings = [finding for path in sorted(outcomes, key=str) for finding in outcomes[path].findings]
    is_for_people = options.output_format in ("full", "concise")
    if options.statistics and options.output_format in ("full", "concise", "json"):
        print_text(summary.statistics(findings, as_json=not is_for_people))
    else:
        print_text(_formatted(findings, outcomes, checker, options.output_format))
        if options.statistics:
            sys.stderr.write(summary.statistics(findings, as_json=False))
    has_faults = report_faults(outcomes)
    coverage = [outcome.coverage for outcome in outcomes.values()]
    if not options.quiet:
        for path in sorted({Path(path) for each in coverage for path in each.unreadable} - outcomes.keys()):
            warn(f"{display_path(path)} cannot be parsed, so the code that uses it was checked only in part")
        _note_flake8_skips([path for path in outcomes if outcomes[path].findings and path.suffix == ".py"], checker)
    if is_for_people and not options.quiet and (findings or fixed or not has_faults):
        baselined = sum(outcome.baselined for outcome in outcomes.values())
        for line in summary.closing_lines(findings, coverage, fixed=fixed, baselined=baselined):
            note(line)
        if findings and options.output_format == "full":
            note(f"`tl-lint explain {findings[-1].code}` gives the reason for a rule, and shows how to mend the code.")
    return _status(has_faults, _fails(findings), options)


def _note_flake8_skips(paths: Sequence[Path], checker: Run) -> None:
    """The comment is meant for style checks, so `check` goes on, but flake8 then runs no plugin on the file."""
    for path in paths:
        if re.search(_FLAKE8_SKIP, checker.source(path).text):
            warn(f"flake8 skips {display_path(path)} for its `# flake8: noqa` comment, and misses these findings")


def _formatted(findings: Sequence[Finding], outcomes: Mapping[Path, Outcome], checker: Run, name: str) -> str:
    if name == "sarif":
        from tl_lint.apps.output.sarif import sarif

        return sarif(findings, {path: outcome.faults for path, outcome in outcomes.items()}, checker.source)
    if name == "full" and findings:
        from tl_lint.apps.output.frames import frames

        return frames(findings, checker.source)
    return {"json": plain.json_array, "github": plain.github}.get(name, plain.concise)(findings)


def _fails(findings: Sequence[Finding]) -> bool:
    return any(finding.severity is not Severity.ADVICE for finding in findings)


def _status(has_faults: bool, fails: bool, options: Namespace) -> int:
    return 2 if has_faults else int(fails and not options.exit_zero)
