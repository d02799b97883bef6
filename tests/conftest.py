import pytest

from tests.project import Project


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    """Keeps tests out of the user's cache, and the user's colour settings out of tests."""
    monkeypatch.setenv("TL_LINT_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:asyncio -p no:pytest-lsp")  # for the pytests that tests start
    for name in ("NO_COLOR", "FORCE_COLOR", "TL_LINT_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder in which to run `tl-lint`."""
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("TL_LINT_CACHE_DIR", str(tmp_path / "cache"))
    return Project(root)
