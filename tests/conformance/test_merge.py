"""Merged examples pass when their kernels really run, and fail when the operator is wrong."""

import json

import pytest

from tests.fixers.merge.styles import OPERATOR, STYLES
from tests.harness import SAMPLES, document_of
from tl_lint.fixers import merge_into_example
from tl_lint.rules import Example

FOLDERS = sorted([*(SAMPLES / "operators").iterdir(), *(SAMPLES / "merge").iterdir()])
NAMES = [folder.name for folder in FOLDERS]
DRIVER = """
import contextlib, io, json, pathlib, runpy
import no_npu

root, results = pathlib.Path(__file__).parent, {}
for path in [*root.glob("*.right"), *root.glob("*.wrong")]:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = no_npu.exit_status(lambda: runpy.run_path(str(path), run_name="__main__"))
    results[path.name] = {"exit": status, "output": output.getvalue().splitlines()}
(root / "results.json").write_text(json.dumps(results))
"""


def standalone_example(operator, destination):
    """In a folder of its own, so that it cannot import its sources."""
    generated = merge_into_example(document_of(operator))
    destination.mkdir(parents=True)
    path = destination / generated.path.name
    path.write_text(generated.text)
    return path


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    root = tmp_path_factory.mktemp("examples")
    return {each.name: standalone_example(each / f"{each.name}.py", root / each.name) for each in FOLDERS}


@pytest.fixture(scope="module")
def styled(oracle, tmp_path_factory):
    """Each style's results with the right operator and with a wrong one. One process runs them all."""
    root = tmp_path_factory.mktemp("styles")
    for name, style in STYLES.items():
        text = merge_into_example(document_of(Example(OPERATOR, "twice.py", {"test_twice.py": style.test}))).text
        (root / f"{name}.right").write_text(text)
        (root / f"{name}.wrong").write_text(text.replace("SCALE = 2\n", "SCALE = 3\n"))
    (root / "driver.py").write_text(DRIVER)
    (result,) = oracle.run_example([root / "driver.py"], seconds=1200)
    assert result["exit"] == 0, result
    return json.loads((root / "results.json").read_text())


@pytest.fixture(scope="module")
def running(oracle, examples):
    return dict(zip(examples, oracle.run_example(examples.values(), seconds=600), strict=True))


@pytest.fixture(scope="module")
def idle(oracle, examples):
    return dict(zip(examples, oracle.run_example(examples.values(), device="idle", seconds=600), strict=True))


def assert_passed(result):
    assert result["exit"] == 0, result
    assert result["output"][-2].startswith("Test pass!")
    assert result["output"][-1] == "Kernel Output Match!"


def assert_failed_its_check(result):
    assert str(result["exit"]).startswith("AssertionError"), result
    assert result["output"][-1] == "Init successful!"


@pytest.mark.parametrize("name", NAMES)
def test_an_example_passes_when_its_kernel_runs(running, name):
    assert_passed(running[name])
    assert len(running[name]["compiled"]) >= 2


@pytest.mark.parametrize("name", NAMES)
def test_an_example_fails_when_its_kernel_computes_nothing(idle, name):
    assert_failed_its_check(idle[name])


@pytest.mark.parametrize("name", STYLES)
def test_a_style_of_test_keeps_its_verdict(styled, name):
    assert_passed(styled[f"{name}.right"])
    assert_failed_its_check(styled[f"{name}.wrong"])
