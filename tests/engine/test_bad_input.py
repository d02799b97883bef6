import os
import random
from pathlib import Path

import pytest

from tests.project import HEADER
from tests.toy_rules import toy_rule
from tl_lint.base.workspace import MAX_FILE_BYTES

START = HEADER.encode()


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        pytest.param(START + b"def f(:\n", "TL001", 2, id="syntax"),
        pytest.param(START + b"if x:\n", "TL001", 2, id="cut short"),
        pytest.param(START + b"x = '''\n", "TL001", 2, id="open string"),
        pytest.param(START + b"\n\n# " + "中文".encode("gbk"), "TL001", 4, id="undeclared encoding"),
        pytest.param(b"# coding: klingon\n" + START, "TL001", 1, id="unknown encoding"),
        pytest.param(b"# coding: hex\n" + START, "TL001", 1, id="not a text encoding"),
        pytest.param(HEADER.encode("utf-16"), "TL001", 1, id="utf-16"),
        pytest.param(START + b"x = 1\0\n", "TL001", 2, id="null byte"),
        pytest.param(b"\xff" + random.Random(0).randbytes(4096), "TL001", 1, id="binary"),
        pytest.param(START + b"#" * MAX_FILE_BYTES, "TL002", 1, id="size"),
        pytest.param(START + b"x = " + b"(" * 500 + b")" * 500, "TL002", 2, id="brackets"),
        pytest.param(START + b"x = " + b"-" * 100_000 + b"1", "TL002", 2, id="signs"),
        pytest.param(START + b"x = 1" + b" + 1" * 200_000, "TL002", 2, id="long sum"),
        pytest.param(START + b"x = (1" + b"\n + 1" * 200_000 + b")", "TL002", 2, id="long wrapped sum"),
        pytest.param(START + b"x = y" + b".z()" * 600, "TL002", 2, id="long chain"),
    ],
)
def test_a_bad_file_is_one_finding_and_the_rest_are_checked(project, data, code, line):
    project.write("bad.py", data)
    project.write("good.py", HEADER + "old\n")
    bad, good = project.findings()
    assert (bad["code"], good["code"]) == (code, "TL101")
    assert code == "TL002" or bad["line"] == line
    for name in ("full", "sarif", "github"):
        assert project.run("check", "--fix", "bad.py", "--output-format", name).status == 1
    assert Path("bad.py").read_bytes() == data


def test_long_flat_code_is_within_the_limits(project):
    project.write("a.py", HEADER + "x = [" + "-1.5 + y.z, " * 20_000 + "]\ny = 1" + " + 1" * 150 + "\nold\n")
    assert project.codes() == ["TL101"]


def test_syntax_error_columns_count_characters(project):
    project.write("a.py", "x = '中文' 1\n")
    project.write("b.py", "x = 'ab' 1\n")
    first, second = project.findings()
    assert first["column"] == second["column"]


def test_large_files_of_other_projects_are_passed_over(project):
    project.write("third_party/sqlite3.c", b"int x;\n" * MAX_FILE_BYTES)
    assert project.codes() == []


@pytest.mark.parametrize("victim", ["ops/secret.py", "ops"])
def test_unreadable_paths_are_named_and_the_rest_are_checked(project, monkeypatch, victim):
    def refusing(function):
        def guarded(path, *arguments):
            if path == project.root / victim:
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments)

        return guarded

    project.write("ops/secret.py", HEADER)
    project.write("open.py", HEADER + "old\n")
    monkeypatch.setattr(Path, "read_bytes", refusing(Path.read_bytes))  # modes mean nothing to root
    monkeypatch.setattr(os, "scandir", refusing(os.scandir))
    result = project.run("check")
    assert result.status == 2
    assert "open.py:2:1: TL101" in result.output
    assert f"{victim}: cannot read the" in result.errors


def test_a_fault_in_a_rule_is_named_and_loses_nothing(project, catalogue):
    catalogue.insert(0, toy_rule("TL301", "faulty", lambda document: [1 // 0]))
    project.write("a.py", HEADER + "old\nx = 1  # noqa: TL301\n")
    for _ in range(2):  # a fault is not cached
        result = project.run("check", "--exit-zero")
        assert result.status == 2
        assert result.output == "a.py:2:1: TL101 warning: found old\n"
        assert "a.py: rule TL301 failed with ZeroDivisionError" in result.errors
        assert "Traceback" not in result.errors


def test_a_fault_in_a_shared_model_is_told_once(project, catalogue):
    calls = []

    def model(document):
        calls.append(document)
        raise KeyError("{}")

    catalogue += [toy_rule(code, code.lower(), list, subjects=model) for code in ("TL301", "TL302")]
    project.write("a.py", HEADER)
    result = project.run("check")
    assert len(calls) == result.errors.count("\n") == 1
    assert "rule TL301, TL302 failed with KeyError: '{}'" in result.errors
