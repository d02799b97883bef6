"""Records today's findings, so that `check` fails only on new ones.

`write` accepts every finding in the given paths. `prune` drops the entries that have been mended, and adds none.
Both leave alone the entries of files and rules that they did not check.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from tl_lint.apps.cli.common import configurations_from, note, warn
from tl_lint.apps.cli.running import add_run_arguments, check_paths, find_paths, report_faults
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.wording import counted
from tl_lint.engine.baseline import DEFAULT_NAME, Baseline, Baselines, Key
from tl_lint.engine.check import Outcome
from tl_lint.engine.config import absolute
from tl_lint.engine.run import Run
from tl_lint.engine.selection import UNCHECKED_FILE_CODES
from tl_lint.rules import codes_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("write", "prune"))
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    parser.add_argument("--baseline", type=absolute, metavar="FILE", help=f"default: the nearest {DEFAULT_NAME}")
    add_run_arguments(parser)


def run(options: Namespace) -> int:
    checker = Run(configurations_from(options))
    baselines = Baselines(checker.configurations, options.baseline)
    outcomes = check_paths(checker, find_paths(checker, options), options)
    if report_faults(outcomes):
        raise UsageError("the baseline is unchanged, because some files could not be checked")

    # Each file's entries go where `check` will look for them.
    default = baselines.file_for(Path.cwd()) or absolute(DEFAULT_NAME)
    files = {folder: baselines.file_for(folder) or default for folder in {path.parent for path in outcomes}}
    named = [absolute(path) for path in options.paths or ["."]]
    for folder, file in files.items() or [(Path.cwd(), default)]:
        baselines.guard_write(file, folder if baselines.file_for(folder) else Path.cwd(), named)
    for file in sorted(set(files.values())) or [default]:
        baseline = Baseline.load(file) if options.action == "prune" or file.exists() else Baseline(file)
        members = {path: outcome for path, outcome in outcomes.items() if files[path.parent] == file}
        # A file that is gone loses its entries, so look for it in the whole project, and not only in the named paths.
        checker.follow_moves(baseline, members, everywhere=True)
        before = baseline.counts
        found, unchecked = _compare(baseline, members, checker)
        kept = unchecked | (found if options.action == "write" else found & before)
        after = baseline.counts = kept | (before & _still_present(baseline, before - kept, members, checker))
        baseline.save()
        if not options.quiet:
            changes = f"{(after - before).total():,} added, {(before - after).total():,} removed"
            note(f"{display_path(file)} holds {counted(after.total(), 'finding')} ({changes}).")
        accepted = (path for path, outcome in members.items() if outcome.findings and options.action == "write")
        if stray := next((path for path in accepted if baselines.file_for(path.parent) != file), None):
            warn(f"`check` will not use this baseline for {display_path(stray)} without --baseline")
    return 0


def _compare(baseline: Baseline, outcomes: Mapping[Path, Outcome], checker: Run) -> tuple[Counter[Key], Counter[Key]]:
    """Today's findings, and the entries on which this run has nothing to say."""
    found: Counter[Key] = Counter()
    checked_codes: dict[str, frozenset[str]] = {}
    for path, outcome in outcomes.items():
        if outcome.findings:
            found.update(baseline.keys_of(outcome.findings, checker.source(path)))
        is_blocked = any(finding.code in UNCHECKED_FILE_CODES for finding in outcome.findings)
        selection = checker.configurations.selection_for(path)
        checked_codes[baseline.name_of(path)] = UNCHECKED_FILE_CODES if is_blocked else selection.running_codes()
    unchecked = {
        key: count
        for key, count in baseline.counts.items()
        if key.code not in checked_codes.get(key.path, ())
        and codes_of(key.code)
        and (baseline.file.parent / key.path).exists()
    }
    return found, Counter(unchecked)


def _still_present(baseline: Baseline, missed: Counter[Key], paths: Iterable[Path], checker: Run) -> Counter[Key]:
    """What every rule finds in the files of the missed entries.

    A rule that ran may have kept quiet: about its advice, or about an unused comment for a rule that did not run.
    """
    names = {key.path for key in missed}
    present: Counter[Key] = Counter()
    for path in paths if names else ():
        if baseline.name_of(path) in names:
            source = checker.source(path)
            present.update(baseline.keys_of(checker.every_finding(source), source))
    return present
