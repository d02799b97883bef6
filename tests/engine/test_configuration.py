import pytest

from tests.project import HEADER
from tests.toy_rules import toy_rule
from tl_lint.base.settings import Settings

TEXT = HEADER + "old\nrisky\n"


def test_the_nearest_file_with_a_table_wins(project):
    project.write("pyproject.toml", "[tool.tl-lint]\nignore = ['TL101']\n")
    project.write("other/pyproject.toml", "[project]\ndependencies = ['tl-lint']\n")
    project.write("own/tl-lint.toml", b"\xef\xbb\xbfignore = ['TL102']\r\n")
    project.write("own/pyproject.toml", "[tool.tl-lint]\nignore = ['ALL']\n")
    for name in ("a.py", "other/a.py", "own/deep/a.py"):
        project.write(name, TEXT)
    assert project.codes() == ["TL102", "TL102", "TL101"]
    assert project.codes("--config", "own/tl-lint.toml") == ["TL101"] * 3
    assert project.codes("--isolated", "a.py") == ["TL101", "TL102"]
    assert project.codes("--select", "TL101", "a.py") == ["TL101"]


def test_per_file_ignores(project):
    project.write("tl-lint.toml", "[per-file-ignores]\n'test_*.py' = ['TL101']\n'legacy/' = ['ALL']\n")
    for name in ("ops/test_a.py", "legacy/deep/a.py"):
        project.write(name, TEXT)
    assert [(each["path"], each["code"]) for each in project.findings()] == [("ops/test_a.py", "TL102")]


def test_settings_reach_the_rules_and_flags_win(project, catalogue):
    seen = []
    catalogue.append(toy_rule("TL301", "spy", lambda document: seen.append(document.settings) or ()))
    project.write("vendor/a.py", HEADER)
    project.write(
        "tl-lint.toml",
        "platform = 'A3'\ntarget = 'pto'\ngm-scalar-threshold = 0\ndma-threshold = 7\ntilelang-path = 'vendor'\n",
    )
    project.run("check", "--platform", "a5", "--require-sections")
    assert seen == [Settings("A5", "pto", 0, 7, True, project.root / "vendor")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("selct = []", "unknown key `selct`; did you mean `select`?"),
        ("extend_select = []", "did you mean `extend-select`?"),
        ("lower = true", "unknown key `lower`"),
        ("select = 'TL101'", "`select` should be a valid list"),
        ("select = ['TL777']", "unknown rule `TL777`"),
        ("per-file-ignores = {'a.py' = ['nope']}", "unknown rule `nope`"),
        ("platform = 'H100'", "`platform` should be 'A2', 'A3' or 'A5', not 'H100'"),
        ("gm-scalar-threshold = -1", "`gm-scalar-threshold` should be greater than or equal to 0"),
        ("tilelang-path = 'missing'", "missing, which is not a folder"),
        ("select = [\n= 1", "line 3"),
    ],
)
def test_mistakes_name_the_file_and_the_cause(project, text, cause):
    project.write("pyproject.toml", f"[tool.tl-lint]\n{text}\n")
    project.write("a.py", TEXT)
    result = project.run("check")
    assert (result.status, result.output) == (2, "")
    assert "pyproject.toml" in result.errors
    assert cause in result.errors


def test_missing_configuration_file(project):
    result = project.run("check", "--config", "gone.toml")
    assert result.status == 2
    assert "gone.toml: No such file" in result.errors


@pytest.mark.parametrize("table", ["tl_lint", "tllint", "TL-Lint"])
def test_the_table_is_read_however_the_name_is_spelled(project, table):
    project.write("a.py", TEXT)
    project.write("pyproject.toml", f"[tool.{table}]\nignore = ['TL101']\n[tool.tl-lint-other]\nkey = 1\n")
    assert project.codes() == ["TL102"]


@pytest.mark.parametrize(
    ("name", "text", "slip", "codes"),
    [
        ("pyproject.toml", "[tool.tl_lint]\n[tool.tl-lint]\nignore = ['TL101']", "[tool.tl_lint] is", ["TL102"]),
        ("pyproject.toml", "[tl-lint]\nignore = ['TL101']", "write [tool.tl-lint]", ["TL101", "TL102"]),
        ("tl_lint.toml", "ignore = ['TL101']", "name it tl-lint.toml", ["TL101", "TL102"]),
        ("tl-lint.toml", "select = []", "`select` is empty", []),
        ("tl-lint.toml", "select = []\nextend-select = ['TL101']", None, ["TL101"]),
    ],
)
def test_a_slip_is_named_and_stops_nothing(project, name, text, slip, codes):
    project.write("a.py", TEXT)
    project.write(name, text)
    errors = project.run("check", "--quiet").errors
    assert slip in errors if slip else not errors
    assert project.codes() == codes
