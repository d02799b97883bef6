import pytest

from tests.fixers.merge.styles import OPERATOR, STYLES
from tests.harness import SAMPLES

TEST = STYLES["and_assign"].test
EXAMPLE = "twice/example_twice.py"


@pytest.fixture
def pair(project):
    project.write("twice/twice.py", OPERATOR)
    project.write("twice/test_twice.py", TEST)
    return project


@pytest.mark.parametrize("paths", [["twice"], ["."], ["twice/twice.py"], ["twice/test_twice.py", "twice/twice.py"]])
def test_a_folder_or_either_file_gives_one_example(pair, paths):
    result = pair.run("merge", *paths)
    assert result.status == 0
    assert result.output.count(f"Wrote {EXAMPLE}\n  L0: case 2 (the largest shape, 4,096 elements)\n  L1: ") == 1
    first = pair.read(EXAMPLE)
    assert "is up to date" in pair.run("merge", *paths).output
    assert (pair.read(EXAMPLE), pair.read("twice/twice.py"), pair.read("twice/test_twice.py")) == (
        first,
        OPERATOR,
        TEST,
    )


def test_another_process_writes_the_same_bytes(project):
    for path in (SAMPLES / "merge/larger").glob("*.py"):
        project.write(path.name, path.read_bytes())
    patches = {project.spawn("merge", "--diff", ".", env={"PYTHONHASHSEED": seed}).data for seed in ("1", "2")}
    assert len(patches) == 1
    assert patches.pop().startswith(b"--- /dev/null\n+++ b/example_larger.py\n")
    assert not (project.root / "example_larger.py").exists()


def test_a_changed_source_updates_the_example_but_an_edit_is_kept(pair):
    pair.run("merge", "twice")
    pair.write("twice/twice.py", OPERATOR.replace("SCALE = 2", "SCALE = 2.0"))
    assert pair.run("merge", "twice").status == 0
    edited = pair.read(EXAMPLE).replace("SCALE = 2.0", "SCALE = 4")
    pair.write(EXAMPLE, edited)
    result = pair.run("merge", "twice")
    assert (result.status, pair.read(EXAMPLE)) == (1, edited)
    assert f"{EXAMPLE}:1: refused: example_twice.py was edited" in result.errors
    assert "--force" in result.errors
    assert pair.run("merge", "twice", "--force").status == 0
    assert "SCALE = 2.0" in pair.read(EXAMPLE)


def test_an_example_that_holds_the_kernel_is_never_replaced(project):
    project.write("example_twice.py", OPERATOR)
    project.write("test_twice.py", TEST.replace("from twice", "from example_twice"))
    result = project.run("merge", ".", "--force")
    assert (result.status, project.read("example_twice.py")) == (1, OPERATOR)
    assert "--output" in result.errors
    assert project.run("merge", ".", "--output", "merged.py").status == 0
    assert "def twice_kernel" in project.read("merged.py")


def test_the_output_may_be_a_folder(pair):
    assert pair.run("merge", "twice", "--output", ".").output.startswith("Wrote example_twice.py\n")


def test_one_refusal_does_not_stop_the_others(pair):
    pair.write("other/twice.py", OPERATOR)
    pair.write("other/test_twice.py", "import twice\n")
    result = pair.run("merge", ".")
    assert result.status == 1
    assert "other/test_twice.py:1: refused: no case runs the operator" in result.errors
    assert f"Wrote {EXAMPLE}" in result.output
    assert not (pair.root / "other/example_twice.py").exists()
    assert pair.run("merge", ".", "--output", "one.py").status == 2


@pytest.mark.parametrize(
    ("files", "path", "status", "message"),
    [
        ({}, "missing.py", 2, "cannot read missing.py"),
        ({"a.py": ""}, ".", 2, "holds no test_{op}.py with its {op}.py"),
        ({"a.py": OPERATOR}, "a.py", 1, "there is no test_a.py beside a.py"),
        ({"test_a.py": TEST}, "test_a.py", 1, "there is no a.py beside test_a.py"),
        ({"a.py": "x = 1\ndef (", "test_a.py": TEST}, ".", 1, "a.py:2: refused: syntax error"),
    ],
)
def test_bad_input_is_named(project, files, path, status, message):
    for name, text in files.items():
        project.write(name, text)
    result = project.run("merge", path)
    assert result.status == status
    assert message in result.errors


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: f"#!/usr/bin/env python\n# -*- coding: gbk -*-\n{text}".encode("gbk"),
    ],
)
def test_how_the_files_were_saved_makes_no_difference(project, saved):
    operator = OPERATOR.replace("SCALE = 2", "名 = '倍'; SCALE = 2  # 两倍")
    test = TEST.replace("    x = (torch", "    # 输入\n    x = (torch").replace("x + x", "x + x * len('一')")
    for folder, encode in (("clean", str.encode), ("saved", saved)):
        project.write(f"{folder}/twice.py", encode(operator))
        project.write(f"{folder}/test_twice.py", encode(test))
    assert project.run("merge", ".").status == 0
    assert project.read("saved/example_twice.py") == project.read("clean/example_twice.py")
    assert "# 输入" in project.read("saved/example_twice.py")


@pytest.mark.parametrize("name", ['a"b', "a'{b}\\", "a\nraise SystemExit", "算子 coding=gbk"])
def test_names_stay_text(project, name):
    loader = STYLES["loaded_at_top"].test.replace('"twice.py"', repr(f"{name}.py"))
    project.write(f"{name}/{name}.py", OPERATOR)
    project.write(f"{name}/test_{name}.py", loader)
    result = project.run("merge", name, "--output", "out.py")
    assert result.status == 0, result.errors
    text = project.read("out.py")
    compile(text.encode(), "out.py", "exec")
    assert "\nraise" not in text + result.output


def test_a_link_out_of_the_folder_is_not_written_through(pair):
    (pair.root / EXAMPLE).symlink_to("../target.txt")
    result = pair.run("merge", "twice", "--force")
    assert (result.status, (pair.root / "target.txt").exists()) == (1, False)
    assert "example_twice.py is a link to" in result.errors


@pytest.mark.parametrize("path", [".", "ops/twice.py", "ops/examples/test_twice.py"])
def test_the_test_may_be_in_a_subfolder(project, path):
    project.write("ops/twice.py", OPERATOR)
    project.write("ops/examples/test_twice.py", STYLES["equal"].test)
    assert project.run("merge", path).output.startswith("Wrote ops/example_twice.py")
    assert project.findings("ops/example_twice.py", "--select", "TL755") == []


def test_a_choice_between_two_tests_is_left_to_the_user(project):
    project.write("twice.py", OPERATOR)
    for folder in ("examples", "tests"):
        project.write(f"{folder}/test_twice.py", STYLES["equal"].test)
    assert "examples/test_twice.py and tests/test_twice.py each test twice.py" in project.run("merge", ".").errors
    assert project.run("merge", "tests/test_twice.py").status == 0
