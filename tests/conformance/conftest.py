"""Tests here ask the real compilers in tests/oracle. A start is slow, so each call should carry many scripts."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TOOLS = HERE.parent / "oracle"


class Oracle:
    """Each method but `run` gives one result for each script, in order. tests/oracle/README.md describes them."""

    python = TOOLS / "python"

    def run(self, *arguments, seconds=None):
        """What the oracle's Python prints. `seconds` limits each script of a tool."""
        limit = {} if seconds is None else {"TL_ORACLE_SECONDS": str(seconds)}
        ran = subprocess.run([self.python, *arguments], capture_output=True, text=True, env={**os.environ, **limit})
        assert ran.returncode == 0, ran.stderr[-2000:]
        return ran.stdout

    def probe(self, scripts, *, sources=None, seconds=None):
        """With `sources`, a folder, also saves `<script stem>.<kernel number>.<target>.cpp` there."""
        return self._ask("probe.py", scripts, seconds, sources=sources)

    def run_example(self, scripts, *, device="cpu", seconds=None):
        return self._ask("run_example.py", scripts, seconds, device=device)

    def run_sim(self, scripts, *, device="cpu", sources=None, seconds=None):
        return self._ask("run_sim.py", scripts, seconds, device=device, sources=sources)

    def _ask(self, tool, scripts, seconds, **options):
        scripts = [str(script) for script in scripts]
        flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
        printed = self.run(TOOLS / tool, *flags, *scripts, seconds=seconds)
        results = [json.loads(line) for line in printed.splitlines() if line.startswith('{"script"')]
        assert [result["script"] for result in results] == scripts
        return results


class Mainline(Oracle):
    """Mainline TileLang, which only lowers."""

    def __init__(self, home):
        self.python = home / "bin/python"

    def probe(self, scripts, *, sources=None):
        """With `sources`, a folder, also saves `<script stem>.ascend.cpp` there."""
        return self._ask("probe_mainline.py", scripts, None, sources=sources)


def _installed(variable, default, script):
    home = Path(os.environ.get(variable, Path.home() / ".cache" / default))
    if not (home / "ready").exists():
        pytest.fail(f"the compiler is not installed: run tests/oracle/{script}", pytrace=False)
    return home


@pytest.fixture(scope="session")
def oracle():
    _installed("TL_ORACLE_HOME", "tl-oracle", "setup.sh")
    return Oracle()


@pytest.fixture(scope="session")
def mainline():
    return Mainline(_installed("TL_MAINLINE_HOME", "tl-mainline", "setup_mainline.sh"))


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if HERE in item.path.parents:
            item.add_marker(pytest.mark.conformance)
