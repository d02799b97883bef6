"""Write <name>_sim.py, which runs a script's kernel on the A5 camodel simulator with no NPU."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from tl_lint.apps.cli.common import complain, configurations_from, open_document
from tl_lint.apps.cli.generating import add_output_arguments, deliver, report
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.fixers import Refusal, convert_for_simulator, parse_setting


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scripts", nargs="+", metavar="SCRIPT", help="a Python file that defines or launches a kernel")
    parser.add_argument(
        "--kernel", metavar="NAME", help="the factory to simulate (default: the first that is launched)"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="NAME=VALUE",
        help="supply or change a size, in the kernel, its inputs and the reference; may be repeated",
    )
    add_output_arguments(parser)


def _setting(text: str) -> tuple[str, object]:
    try:
        return parse_setting(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def run(options: Namespace) -> int:
    if options.output and len(options.scripts) > 1:
        raise UsageError("--output names one file, so give one script")
    configurations, status = configurations_from(options), 0
    for script in options.scripts:
        try:
            document = open_document(script, configurations)
            if not document.is_python:
                raise UsageError(f"{display_path(document.path)} is not a Python file")
            generated = convert_for_simulator(
                document, kernel=options.kernel, values=dict(options.set), output=options.output, force=options.force
            )
            status = max(status, deliver(generated, options))
        except Refusal as refusal:
            status = max(status, report(refusal, document.path))
        except UsageError as error:
            complain(str(error))
            status = 2
    return status
