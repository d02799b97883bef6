"""Merged examples pass when their kernels really run, and fail when the operator is wrong."""

import shutil

import pytest

from tests.fixers.merge_styles import OPERATOR, STYLES, WRONG
from tests.harness import SAMPLES, document_of
from tl_lint.fixers import merge_into_example

FOLDERS = sorted([*(SAMPLES / "operators").iterdir(), *(SAMPLES / "merge").iterdir()])
NAMES = [folder.name for folder in FOLDERS]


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
def styled(tmp_path_factory):
    """Each style with the right operator and with the wrong one."""
    root, paths = tmp_path_factory.mktemp("styles"), {}
    for name, style in STYLES.items():
        for kind, operator in (("right", OPERATOR), ("wrong", WRONG)):
            pair = root / "pair"
            pair.mkdir()
            (pair / "twice.py").write_text(operator)
            (pair / "test_twice.py").write_text(style.test)
            paths[name, kind] = standalone_example(pair / "twice.py", root / name / kind)
            shutil.rmtree(pair)
    return paths


@pytest.fixture(scope="module")
def running(oracle, examples, styled):
    paths = examples | styled
    return dict(zip(paths, oracle.run_example(paths.values(), seconds=600), strict=True))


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
def test_a_style_of_test_keeps_its_verdict(running, name):
    assert_passed(running[name, "right"])
    assert_failed_its_check(running[name, "wrong"])
