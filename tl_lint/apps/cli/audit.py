"""Show each kernel's buffers, on-chip memory and cost, for every specialisation and for generated C++."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tl_lint.apps.audit.blocks import cost_block, host_block, no_wrapper_block
from tl_lint.apps.audit.choices import check_choices, parse_choices
from tl_lint.apps.audit.data import as_data, sweep_data
from tl_lint.apps.audit.record import Audit, audits_of
from tl_lint.apps.audit.sweep import Sweep, Tunable, tunables
from tl_lint.apps.cli.common import (
    add_settings_arguments,
    complain,
    configurations_from,
    discover,
    note,
    open_document,
    print_text,
    warn,
)
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError, describe_fault
from tl_lint.base.wording import listed, printable
from tl_lint.base.workspace import Document
from tl_lint.engine.run import Run
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.printer import ir_lines
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.host.audit import wrapper_audits
from tl_lint.readers.program import program_of
from tl_lint.readers.subjects import kernels

Result = TypeVar("Result")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="Python files, generated C++ files, or folders")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--ir", action="store_true", help="print each Python kernel as tl-lint has read it")
    form.add_argument(
        "--output-format",
        choices=("full", "json", "blocks"),
        default="full",
        help="tables (default), JSON, or the [REORDER-COST-AUDIT] and [HOST-METADATA-AUDIT] blocks",
    )
    parser.add_argument("--kernel", metavar="NAME", help="show only the kernels of this name")
    parser.add_argument(
        "--set",
        action="append",
        metavar="NAME=V1,V2",
        help="try these values for a factory's parameter or a constant, as in block_M=64,128, and rank every "
        "combination; may be repeated. One value gives a size to a factory that nothing calls",
    )
    parser.add_argument("--layout", action="store_true", help="draw each buffer's place in memory, and its lifetime")
    add_settings_arguments(parser)


def run(options: Namespace) -> int:
    if options.layout and (options.ir or options.output_format == "blocks"):
        raise UsageError("--layout goes with the tables or JSON, not with --ir or the blocks")
    if options.set and options.ir:
        raise UsageError("--set does not go with --ir")
    files = _Files(options)
    text = (_sweeps if options.set else _listings if options.ir else _audits)(files, options)
    if files.kernel_names and options.kernel not in (None, *files.kernel_names):
        raise UsageError(f"no kernel is named `{options.kernel}`; there are: {', '.join(files.kernel_names)}")
    print_text(text)
    if not files.kernel_names and text in ("", "[]\n") and not files.failed:
        note("No Ascend kernel was found.")
    return 2 if files.failed else 0


class _Files:
    """Those at the paths. One that fails is named, and the others are still read."""

    def __init__(self, options: Namespace) -> None:
        self.configurations = configurations_from(options)
        self.kernel_names: dict[str, None] = {}
        self.failed = False
        self._paths, self._kernel = discover(options.paths, self.configurations), options.kernel

    def read(self, reader: Callable[[Document], Iterable[Result]]) -> list[Result]:
        workspace = Run(self.configurations).workspace
        results: list[Result] = []
        for path in self._paths:
            with self.guarding(path):
                results += reader(open_document(path, self.configurations, workspace))
        return results

    @contextmanager
    def guarding(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_ours = not isinstance(error, UsageError)
            complain(f"{display_path(path)}: the audit {describe_fault(error)}" if is_ours else str(error))
            self.failed = True

    def wants(self, kernel_name: str) -> bool:
        self.kernel_names[kernel_name] = None
        return self._kernel in (None, kernel_name)


def _listings(files: _Files, options: Namespace) -> str:
    found = files.read(lambda document: [_listing(each) for each in kernels(document) if files.wants(each.name)])
    return "\n".join(dict.fromkeys(found))


def _audits(files: _Files, options: Namespace) -> str:
    host_blocks: list[str] = []

    def read(document: Document) -> list[tuple[object, Audit]]:
        found = audits_of(document)
        for damage in filter(None, (kernel.damage for kernel in document.model(generated_kernels))):
            where = f"{display_path(document.path)}:{damage.place.span.line}"
            warn(f"{where}: the generated source {damage.detail}, so its cost is unknown")
        if options.output_format == "blocks" and document.is_python:
            host_blocks.extend(_host_blocks(document, found, options.kernel))
        return [(_identity(audit), audit) for audit in found if files.wants(audit.name)]

    audits = _first_of_each(files.read(read))
    if options.output_format == "json":
        return _json([as_data(audit, layout=options.layout) for audit in audits])
    if options.output_format == "blocks":
        return "\n".join([*map(cost_block, audits), *host_blocks])
    from tl_lint.apps.audit.table import show_audit
    from tl_lint.apps.audit.terminal import Page

    page = Page()
    for audit in audits:
        show_audit(page, audit, layout=options.layout)
    return str(page)


def _sweeps(files: _Files, options: Namespace) -> str:
    choices = parse_choices(options.set)

    def read(document: Document) -> list[tuple[object, Tunable]]:
        if document.model(generated_kernels):
            warn(f"skipped {display_path(document.path)}: --set needs the Python, since generated source has its sizes")
        return [(each.definition, each) for each in tunables(document) if files.wants(each.name)]

    found = _first_of_each(files.read(read))
    if found:
        check_choices(choices, found)
    sweeps: list[Sweep] = []
    for kernel in found:
        if not any(map(kernel.takes, choices)):
            note(f"{kernel.name} is left out: it has no {listed(choices)}.")
            continue
        with files.guarding(kernel.path):
            sweeps.append(kernel.sweep(choices, files.configurations.selection_for(kernel.path)))
    if options.output_format == "json":
        return _json([each for sweep in sweeps for each in sweep_data(sweep, layout=options.layout)])
    if options.output_format == "blocks":
        return "\n".join(cost_block(trial.audit) for sweep in sweeps for trial in sweep.trials)
    from tl_lint.apps.audit.ranking import show_sweeps
    from tl_lint.apps.audit.terminal import Page

    page = Page()
    show_sweeps(page, sweeps, layout=options.layout)
    return str(page)


def _first_of_each(found: Iterable[tuple[object, Result]]) -> list[Result]:
    """A kernel is found from its own file, and again from a file that compiles it."""
    distinct: dict[object, Result] = {}
    for identity, each in found:
        distinct.setdefault(identity, each)
    return list(distinct.values())


def _json(objects: list[dict[str, Any]]) -> str:
    return json.dumps(objects, indent=2) + "\n"


def _listing(kernel: Kernel) -> str:
    lines = [f"# {display_path(kernel.site.source.path)}:{kernel.site.line}", *ir_lines(kernel)]
    return "".join(f"{printable(line)}\n" for line in lines)


def _identity(audit: Audit) -> tuple[Path, int, str]:
    return audit.path, audit.line, json.dumps(as_data(audit))


def _host_blocks(document: Document, audits: list[Audit], kernel: str | None) -> list[str]:
    program = program_of(document)
    wrappers = wrapper_audits(program) if program else []
    if kernel:
        wrappers = [each for each in wrappers if any(launch.kernel.name == kernel for launch in each.launches)]
    if not wrappers and any(audit.path == document.path and kernel in (None, audit.name) for audit in audits):
        return [no_wrapper_block(display_path(document.path))]
    return list(dict.fromkeys(map(host_block, wrappers)))
