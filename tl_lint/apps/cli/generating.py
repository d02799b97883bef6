"""What the commands that write a new file share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tl_lint.apps.cli.common import note, print_patch
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.wording import printable
from tl_lint.engine.config import absolute
from tl_lint.engine.writing import unified_diff, write_atomically
from tl_lint.fixers import Generated, Refusal


def add_output_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--output", "-o", type=absolute, metavar="FILE", help="write here, not beside the input")
    group.add_argument("--diff", action="store_true", help="print what would change, and write nothing")
    group.add_argument("--force", action="store_true", help="replace a file that was written or edited by hand")


def deliver(generated: Generated, options: Namespace) -> int:
    """Writes the file, or with `--diff` prints the patch. The notes go to the output unless a patch does."""
    name, data = display_path(generated.path), generated.text.encode()
    old = _existing(generated.path)
    if old and old.count(b"\r\n") == old.count(b"\n") > 0:  # a checkout with CRLF line ends
        data = data.replace(b"\n", b"\r\n")
    if options.diff:
        print_patch(unified_diff(name, None if old is None else old.decode(errors="surrogateescape"), data.decode()))
        for line in generated.notes:
            note(line)
        return 0
    if data != old:
        write_atomically(generated.path, data)
    print(printable(f"{name} is up to date" if data == old else f"Wrote {name}"))
    for line in generated.notes:
        print(f"  {printable(line)}")
    return 0


def report(refusal: Refusal, subject: Path | None = None) -> int:
    """`subject` is the input, for a refusal that names no file."""
    path = refusal.path or subject
    place = f"{display_path(path)}:{f'{refusal.line}:' if refusal.line else ''}" if path else "tl-lint:"
    note(f"{place} refused: {refusal.reason}")
    if refusal.flag:
        note(f"  help: use {refusal.flag}")
    return 1


def _existing(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise UsageError(f"cannot read {display_path(path)}: {error.strerror}") from error
