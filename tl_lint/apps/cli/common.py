"""What the subcommands share: options, documents and messages."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.intake import obstacles, open_source
from tl_lint.base.settings import Settings
from tl_lint.base.wording import printable
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.config import Configurations, Overrides, absolute
from tl_lint.engine.discovery import Discovery


def add_settings_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("configuration")
    group.add_argument("--platform", type=str.upper, choices=("A2", "A3", "A5"), help="for kernels that name none")
    group.add_argument("--target", type=str.lower, choices=("ascendc", "pto"), help="for kernels that name none")
    source = group.add_mutually_exclusive_group()
    source.add_argument("--config", type=absolute, metavar="FILE", help="use this file, not the nearest one")
    source.add_argument("--isolated", action="store_true", help="read no configuration file")


def configurations_from(options: Namespace) -> Configurations:
    """Reads whichever of the shared options the subcommand has."""
    try:
        os.getcwd()
    except FileNotFoundError:
        raise UsageError("the working folder no longer exists") from None
    given = {name: value for name, value in vars(options).items() if value is not None}
    overrides = {name: given[name] for name in Overrides._fields if name in given and name not in ("settings", "file")}
    settings = {name: given[name] for name in Settings._fields if name in given}
    return Configurations(Overrides(**overrides, settings=settings, file=given.get("config")))


def discover(paths: Iterable[str | Path], configurations: Configurations) -> list[Path]:
    """The Python, C++ and CMake files at or under the paths, with excludes and .gitignore applied."""
    found = Discovery(configurations).add(paths)
    for folder, cause in found.unreadable.items():
        raise UsageError(f"cannot read {display_path(folder)}: {cause}")
    warn_unsupported(found.unsupported)
    return list(found.files)


def warn_unsupported(paths: Iterable[Path]) -> None:
    for path in paths:
        warn(f"skipped {display_path(path)}: only Python, C++, CMakeLists.txt and design.md files are read")


def open_document(path: str | Path, configurations: Configurations, workspace: Workspace | None = None) -> Document:
    """A document with its settings. Raises UsageError if it is unreadable, over a limit or does not parse."""
    path, workspace = absolute(path), workspace or Workspace()
    if os.path.exists(path) and not workspace.is_file(path):  # reading a pipe would wait for ever
        raise UsageError(f"cannot read {display_path(path)}: it is not a regular file")
    try:
        document = Document(open_source(path, workspace), configurations.for_file(path).settings, workspace)
    except OSError as error:
        raise UsageError(f"cannot read {display_path(path)}: {error.strerror}") from error
    for place, detail, is_limit in document.model(obstacles):
        raise UsageError(
            f"{display_path(path)}:{place.span.line}: {'the file' if is_limit else 'syntax error:'} {detail}"
        )
    return document


def note(message: str) -> None:
    """A line for the user that is no part of the command's result."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    note(f"tl-lint: warning: {message}")


def complain(message: str) -> None:
    """An error after which the command carries on."""
    note(f"tl-lint: error: {message}")


def print_patch(patch: str) -> None:
    """Byte for byte into a pipe or file, and with escape characters spelled out on a terminal."""
    if sys.stdout.isatty():
        lines = patch.removesuffix("\n").split("\n")
        sys.stdout.writelines(printable(line.removesuffix("\r").expandtabs(4)) + "\n" for line in lines)
    else:
        print_bytes(patch.encode(errors="surrogateescape"))


def print_text(text: str) -> None:
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        print_bytes(text.encode(sys.stdout.encoding, "backslashreplace"))
    else:
        sys.stdout.write(text)


def print_bytes(data: bytes) -> None:
    """Under PYTHONUNBUFFERED a write can stop short with no error, as on a disk that fills. The next one raises it."""
    sys.stdout.flush()
    left = memoryview(data)
    while left:
        left = left[sys.stdout.buffer.write(left) or 0 :]
