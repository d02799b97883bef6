"""Reports mistakes in TileLang kernels and their host code."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from tl_lint.cli.common import add_settings_arguments, comma_separated, complain, configurations_from
from tl_lint.engine.check import check_document
from tl_lint.engine.discovery import Discovery
from tl_lint.engine.intake import open_source
from tl_lint.findings import Finding, Severity
from tl_lint.output import plain
from tl_lint.workspace import Document, Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."])
    for flag in ("--select", "--extend-select", "--ignore"):
        parser.add_argument(flag, type=comma_separated, action="extend")
    parser.add_argument("--output-format", choices=("concise", "json", "github"), default="concise")
    parser.add_argument("--require-sections", action="store_true", default=None)
    parser.add_argument("--no-cache", action="store_true")
    parser.add_argument("--jobs", type=int)
    add_settings_arguments(parser)


def run(options: Namespace) -> int:
    configurations, workspace = configurations_from(options), Workspace()
    findings: list[Finding] = []
    failed = False
    for path, named in Discovery(configurations).add(options.paths).files.items():
        configuration = configurations.for_file(path)
        document = Document(open_source(path, workspace), configuration.settings, workspace)
        outcome = check_document(document, configuration.selection_for(path), parse=named)
        findings += outcome.findings
        for fault in outcome.faults:
            failed = True
            complain(f"{path}: {fault}")
    formats = {"concise": plain.concise, "json": plain.json_array, "github": plain.github}
    sys.stdout.write(formats[options.output_format](findings))
    return 2 if failed else int(any(finding.severity is not Severity.ADVICE for finding in findings))
