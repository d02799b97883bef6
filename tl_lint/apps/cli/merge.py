"""Merges an operator's `{op}.py` and `test_{op}.py` into a standalone `example_{op}.py`."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path

from tl_lint.apps.cli.common import add_settings_arguments, configurations_from, discover
from tl_lint.apps.cli.generating import add_output_arguments, convert_each
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.config import Configurations, absolute
from tl_lint.fixers import merge_into_example, operator_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=absolute, metavar="PATH", help="an operator's folder, or either file")
    for level, name in (("L0", "l0_typical"), ("L1", "l1_tail")):
        parser.add_argument(
            f"--{level.lower()}",
            metavar="CASE",
            help=f"the {level} case: a name such as {name}, or a position such as 2",
        )
    add_output_arguments(parser)
    add_settings_arguments(parser)


def run(options: Namespace) -> int:
    configurations = configurations_from(options)
    found = [file for path in options.paths for file in _files_at(path, configurations)]
    files = list({_operator(file, configurations) or file: file for file in found}.values())
    return convert_each(
        files, lambda each: merge_into_example(each, options.l0, options.l1, options.output, options.force), options
    )


def _files_at(path: Path, configurations: Configurations) -> list[Path]:
    """A file, or the test of each pair at or under a folder."""
    if not path.is_dir():
        return [path]
    pairs: dict[Path, list[Path]] = defaultdict(list)
    for file in discover([path], configurations):
        if operator := _operator(file, configurations):
            pairs[operator].append(file)
    if not pairs:
        raise UsageError(f"{display_path(path)} holds no test_{{op}}.py with its {{op}}.py beside it or imported")
    # From the operator's side, the test beside it is preferred, and a choice between others is refused.
    return [tests[0] if len(tests) == 1 else operator for operator, tests in pairs.items()]


def _operator(file: Path, configurations: Configurations) -> Path | None:
    if not file.match("test_*.py"):
        return None
    # A test that cannot be read may still have its operator beside it; its conversion then names the fault.
    source = Workspace().usable(file) or SourceFile(file, "")
    return operator_of(Document(source, configurations.for_file(file).settings), file)
