"""Write <name>_sim.py, which runs a script's kernel on the A5 camodel simulator with no NPU."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from tl_lint.apps.cli.generating import add_output_arguments, convert_each
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.workspace import Document
from tl_lint.fixers import Generated, convert_for_simulator, parse_setting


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

    def convert(document: Document) -> Generated:
        if not document.is_python:
            raise UsageError(f"{display_path(document.path)} is not a Python file")
        return convert_for_simulator(
            document, kernel=options.kernel, values=dict(options.set), output=options.output, force=options.force
        )

    return convert_each(options.scripts, convert, options)
