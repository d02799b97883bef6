"""Show each kernel's buffers, on-chip memory and cost, for every specialisation and for generated C++."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tl_lint.apps.audit.blocks import cost_block, host_block, no_wrapper_block
from tl_lint.apps.audit.data import as_data
from tl_lint.apps.audit.record import Audit, audits_of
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
from tl_lint.base.wording import printable
from tl_lint.base.workspace import Document
from tl_lint.engine.run import Run
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.printer import ir_lines
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.host.audit import wrapper_audits
from tl_lint.readers.program import program_of
from tl_lint.readers.subjects import kernels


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
    add_settings_arguments(parser)


def run(options: Namespace) -> int:
    configurations = configurations_from(options)
    workspace = Run(configurations).workspace
    audits: dict[object, Audit] = {}  # a kernel is found from its own file, and again from a file that compiles it
    host_blocks: list[str] = []
    listings: list[tuple[str, str]] = []
    failed = False
    for path in discover(options.paths, configurations):
        try:
            document = open_document(path, configurations, workspace)
            if options.ir:
                listings += [(each.name, _listing(each)) for each in kernels(document)]
                continue
            found = audits_of(document)
            for audit in found:
                audits.setdefault(_identity(audit), audit)
            for damage in filter(None, (kernel.damage for kernel in document.model(generated_kernels))):
                where = f"{display_path(path)}:{damage.place.span.line}"
                warn(f"{where}: the generated source {damage.detail}, so its cost is unknown")
            if options.output_format == "blocks" and document.is_python:
                host_blocks += _host_blocks(document, found, options.kernel)
        except UsageError as error:
            complain(str(error))
            failed = True
        except Exception as error:
            complain(f"{display_path(path)}: the audit {describe_fault(error)}")
            failed = True
    names = dict.fromkeys([audit.name for audit in audits.values()] + [name for name, _ in listings])
    if names and options.kernel not in (None, *names):
        raise UsageError(f"no kernel is named `{options.kernel}`; there are: {', '.join(names)}")
    if options.ir:
        print_text("\n".join(dict.fromkeys(text for name, text in listings if options.kernel in (None, name))))
    else:
        shown = [audit for audit in audits.values() if options.kernel in (None, audit.name)]
        print_text(_rendered(shown, host_blocks, options.output_format))
    if not names and not host_blocks and not failed:
        note("No Ascend kernel was found.")
    return 2 if failed else 0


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


def _rendered(audits: list[Audit], host_blocks: list[str], output_format: str) -> str:
    if output_format == "json":
        return json.dumps([as_data(audit) for audit in audits], indent=2) + "\n"
    if output_format == "blocks":
        return "\n".join([*map(cost_block, audits), *host_blocks])
    from tl_lint.apps.audit.table import render_tables

    return render_tables(audits)
