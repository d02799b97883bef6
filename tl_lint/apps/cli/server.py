"""Runs the language server on standard input and output. An editor starts it."""

import os
import sys
from argparse import ArgumentParser, Namespace

from tl_lint.apps.cli.common import add_settings_arguments, configurations_from
from tl_lint.apps.cli.running import add_selection_arguments
from tl_lint.apps.server.app import create_server


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it; it is the only mode")
    add_selection_arguments(parser)
    add_settings_arguments(parser)


def run(options: Namespace) -> int:
    server = create_server(configurations_from(options).overrides)
    # The protocol gets a stream of its own: it closes it on exit, and nothing else may print into it.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as protocol:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        server.start_io(stdout=protocol)
    return 0 if server.was_shut_down else 1
