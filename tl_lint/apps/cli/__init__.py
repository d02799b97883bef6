"""The `tl-lint` command.

A subcommand is a module of this package with `add_arguments(parser)` and `run(options) -> int`. Its docstring is its
help text, and it is imported only when it is the one asked for.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tl_lint.base.errors import UsageError, describe_fault
from tl_lint.base.version import VERSION
from tl_lint.base.wording import printable

_COMMANDS = {
    "check": "report mistakes in kernels and their host code, and fix what is mechanical",
    "run": "run a script or its tests on the CPU, and name the first bad line of each kernel",
    "audit": "show each kernel's buffers, on-chip memory and cost",
    "sim": "convert a script for the A5 simulator",
    "merge": "merge an operator and its test into one example",
    "explain": "describe a rule, or list them all",
    "baseline": "record today's findings, so that only new ones fail",
    "server": "run the language server on standard input and output",
    "benchmark": "time `check` against pyflakes and flake8, or `run` against another runner",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def console_main() -> int:
    """`main`, for a process that does nothing else."""
    # Trees and models are many small objects, which the default threshold rescans as they are built. A command
    # collects after about 250 MB of them; the server, which stays around, does so sooner.
    if sys.argv[1:2] == ["run"]:  # the user's script gets Python's own collector
        return main()
    gc.set_threshold(200_000 if sys.argv[1:2] == ["server"] else 2_400_000, 10, 10)
    status = main()
    gc.freeze()  # spares the collections that the interpreter makes as it exits
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        print("tl-lint: error: standard output is closed", file=sys.stderr)
        return 2
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except UsageError as error:
        print(f"tl-lint: error: {printable(str(error))}", file=sys.stderr)
    except OSError as error:
        print(f"tl-lint: error: {printable(str(error))}", file=sys.stderr)
        if error.filename is None:  # the output itself, such as a file on a full disk
            _discard_output()
    except Exception as error:
        print(f"tl-lint: error: the command {printable(describe_fault(error))}", file=sys.stderr)
    return 2


def _discard_output() -> None:
    """Keeps the interpreter from failing again when it flushes on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(arguments: list[str]) -> int:
    if not arguments:
        _overview().print_help(sys.stderr)
        return 2
    if arguments[0] not in _COMMANDS:
        _overview().parse_args(arguments)  # prints help, the version or a usage error, and exits
        raise UsageError("the command must come first")
    command = import_module(f"{__name__}.{arguments[0]}")
    parser = argparse.ArgumentParser(prog=f"tl-lint {arguments[0]}", description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    # Intermixed parsing mishandles `--` in older Pythons, so it is kept for paths on both sides of an option.
    options, left_over = parser.parse_known_args(arguments[1:])
    if left_over and arguments[0] == "run":  # all that follows the script is the script's own
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    return int(command.run(parser.parse_intermixed_args(arguments[1:]) if left_over else options))


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tl-lint",
        description="A static analyser for TileLang kernels on Huawei Ascend NPUs and the host code around them.",
        epilog="`tl-lint COMMAND --help` lists a command's options.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"tl-lint {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
