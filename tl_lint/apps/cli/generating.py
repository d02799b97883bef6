"""What the commands that write a new file share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from tl_lint.apps.cli.common import complain, configurations_from, note, open_document, print_patch
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.wording import printable
from tl_lint.base.workspace import Document
from tl_lint.engine.config import absolute
from tl_lint.engine.writing import unified_diff, write_atomically
from tl_lint.fixers import Generated, Refusal


def add_output_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--output",
        "-o",
        type=_output,
        metavar="PATH",
        help="write this file, or into this folder, not beside the input",
    )
    group.add_argument("--diff", action="store_true", help="print what would change, and write nothing")
    group.add_argument("--force", action="store_true", help="replace a file that was written or edited by hand")


def _output(text: str) -> Path:
    if text.endswith(("/", os.sep)) and not os.path.isdir(text):
        raise ArgumentTypeError(f"there is no folder {printable(text)}; create it first")
    return absolute(text)


def convert_each(paths: Sequence[str | Path], convert: Callable[[Document], Generated], options: Namespace) -> int:
    """A file that fails does not stop the others."""
    if options.output and len(paths) > 1 and not os.path.isdir(options.output):
        raise UsageError(f"--output names one file, but there are {len(paths)} to write; name a folder that exists")
    configurations, status = configurations_from(options), 0
    origins: dict[Path, Path] = {}
    for path in paths:
        try:
            generated = convert(open_document(path, configurations))
            if (origin := origins.setdefault(generated.path, absolute(path))) != absolute(path):
                taken = f"{display_path(generated.path)} has just been made from {display_path(origin)}"
                raise Refusal(taken, flag="another --output for this file")
            _deliver(generated, options)
        except Refusal as refusal:
            line = f"{refusal.line}:" if refusal.line else ""
            note(f"{display_path(refusal.path or absolute(path))}:{line} refused: {refusal.reason}")
            if refusal.flag:
                note(f"  help: use {refusal.flag}")
            status = max(status, 1)
        except UsageError as error:
            complain(str(error))
            status = 2
    return status


def _deliver(generated: Generated, options: Namespace) -> None:
    """Writes the file, or with `--diff` prints the patch. The notes go to the output unless a patch does."""
    name, data = display_path(generated.path), generated.text.encode()
    old = _existing(generated.path)
    if old and old.count(b"\r\n") == old.count(b"\n") > 0:  # a checkout with CRLF line ends
        data = data.replace(b"\n", b"\r\n")
    if options.diff:
        print_patch(unified_diff(name, None if old is None else old.decode(errors="surrogateescape"), data.decode()))
        for line in generated.notes:
            note(line)
        return
    if data != old:
        write_atomically(generated.path, data)
    print(printable(f"{name} is up to date" if data == old else f"Wrote {name}"))
    for line in generated.notes:
        print(f"  {printable(line)}")


def _existing(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise UsageError(f"cannot read {display_path(path)}: {error.strerror}") from error
