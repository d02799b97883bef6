"""Write <name>_sim.py, which runs a script's kernel on the A5 camodel simulator with no NPU."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from tl_lint.apps.cli.common import configurations_from, discover
from tl_lint.apps.cli.generating import add_output_arguments, convert_each
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.provenance import read_provenance
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.config import Configurations, absolute
from tl_lint.fixers import Generated, convert_for_simulator, parse_setting
from tl_lint.readers.relevance import declares_ascend_kernels


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scripts",
        nargs="+",
        type=absolute,
        metavar="PATH",
        help="a Python file that defines or launches a kernel, or a folder of kernel files",
    )
    parser.add_argument(
        "--kernel", metavar="NAME", help="the factory to simulate, such as matmul (default: the first that is launched)"
    )
    parser.add_argument(
        "--case", help="the case to run: a name such as l0_typical, or a position such as 2 (default: 1)"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="NAME=VALUE",
        help="supply or change a size in the kernel, its inputs and the reference, as in M=128; may be repeated",
    )
    add_output_arguments(parser)


def _setting(text: str) -> tuple[str, object]:
    try:
        return parse_setting(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def run(options: Namespace) -> int:
    configurations = configurations_from(options)
    scripts = [file for path in options.scripts for file in _scripts_at(path, configurations)]

    def convert(document: Document) -> Generated:
        if not document.is_python:
            raise UsageError(f"{display_path(document.path)} is not a Python file")
        return convert_for_simulator(
            document,
            kernel=options.kernel,
            case=options.case,
            values=dict(options.set),
            output=options.output,
            force=options.force,
        )

    return convert_each(scripts, convert, options)


def _scripts_at(path: Path, configurations: Configurations) -> list[Path]:
    """A file, or those under a folder that define a kernel and were not generated."""
    if not path.is_dir():
        return [path]
    sources = (Workspace().usable(file) for file in discover([path], configurations) if file.suffix == ".py")
    scripts = [each.path for each in sources if each and _is_script(each)]
    if not scripts:
        raise UsageError(f"{display_path(path)} holds no Python file that defines an Ascend kernel")
    return scripts


def _is_script(source: SourceFile) -> bool:
    is_generated = read_provenance(source.text) or source.path.stem.endswith("_sim")
    return "Kernel(" in source.text and declares_ascend_kernels(source) and not is_generated
