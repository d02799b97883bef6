"""The flake8 plugin. It reads tl-lint's own configuration and baseline; flake8's options then filter the result."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from tl_lint.base.errors import UsageError
from tl_lint.base.wording import printable
from tl_lint.engine.baseline import Baselines
from tl_lint.engine.check import FAULT_CODE
from tl_lint.engine.config import Configurations, absolute
from tl_lint.engine.discovery import Discovery
from tl_lint.engine.run import Run


@cache
def _shared_run() -> Run:
    configurations = Configurations()
    return Run(configurations, Baselines(configurations))


class Plugin:
    def __init__(self, tree: ast.Module, filename: str, lines: list[str]) -> None:
        self._filename = filename
        self._text = "".join(lines)

    def run(self) -> Iterator[tuple[int, int, str, type[Plugin]]]:
        path = absolute(self._filename)
        if path.suffix != ".py":  # flake8 calls unnamed input `stdin`, and checks scripts that have no suffix
            path = path.with_name(f"{path.name}.py")
        try:
            run = _shared_run().over({path: self._text})
            if Discovery(run.configurations).is_excluded(path):
                return
            findings, faults, *_ = run.check(run.document(run.source(path)))
        except UsageError as error:
            findings, faults = (), (str(error),)
        for finding in findings:
            # flake8 counts columns from 0 here, and adds 1 when it prints them.
            yield finding.span.line, finding.span.column - 1, printable(f"{finding.code} {finding.message}"), Plugin
        for fault in faults:
            yield 1, 0, printable(f"{FAULT_CODE} {fault}"), Plugin
