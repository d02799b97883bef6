"""`pytest --tl-run`. pytest loads this for every project that has tl-lint installed, so it imports next to nothing."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tl-lint").addoption(
        "--tl-run", action="store_true", help="run TileLang kernels on the CPU, as `tl-lint run -m pytest` does"
    )


def _is_standing_in() -> bool:
    return any(type(each).__module__.startswith("tl_lint.runtime.") for each in sys.meta_path)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A `conftest.py` may import tilelang, so this is the last moment."""
    if early_config.known_args_namespace.tl_run and not _is_standing_in():
        early_config.pluginmanager.register(_Run(early_config))


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Iterator[None]:
    """Another process would have no stand-ins, or would keep its findings to itself."""
    if _is_standing_in():
        for name, value in {"numprocesses": 0, "forked": False}.items():
            if getattr(config.option, name, None):
                setattr(config.option, name, value)
    yield


class _Run:
    def __init__(self, config: pytest.Config) -> None:
        from tl_lint.apps.run import load_dependencies
        from tl_lint.base.errors import UsageError
        from tl_lint.engine.config import Configurations

        try:
            load_dependencies()
            from tl_lint.runtime.host.session import Session
            from tl_lint.runtime.stand_ins.environment import standing_in

            self._session = Session(Configurations())
        except UsageError as error:
            raise pytest.UsageError(f"--tl-run: {error}") from error
        self._text = ""
        stack = ExitStack()
        stack.enter_context(standing_in(self._session))
        config.add_cleanup(stack.close)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        from tl_lint.apps.run import results

        result = self._session.finish(script_failed=exitstatus == pytest.ExitCode.TESTS_FAILED)
        self._text = results.as_text(result, 0, sys.stdout.isatty())
        session.exitstatus = results.status_of(result, 0) or exitstatus

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("tl-lint")
        terminalreporter.write(self._text)
