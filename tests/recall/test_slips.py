"""The benchmark's slips, and one small measurement from end to end."""

import ast
import shutil
import subprocess
import sys

import pytest

from tests.harness import SAMPLES
from tests.recall.slips import KINDS, slips_in

SCRIPT = SAMPLES / "faults" / "grid_split_swapped_good.py"
TEXT = SCRIPT.read_text("utf-8")


def test_each_slip_changes_one_line_and_still_parses():
    slips = slips_in(TEXT)
    assert {slip.kind for slip in slips} == set(KINDS)
    for slip in slips:
        ast.parse(slip.text)
        pairs = enumerate(zip(TEXT.split("\n"), slip.text.split("\n"), strict=True), 1)
        assert [number for number, (old, new) in pairs if old != new] == [slip.line]


def test_a_term_leaves_both_ends_of_a_slice():
    text = "@T.prim_func\ndef main(X, a):\n    for i in range(4):\n        T.copy(X[i * 8 + 1 : i * 8 + 9], a)\n"
    [slip] = [each for each in slips_in(text) if each.kind == "dropped index term"]
    assert "X[1 : 9]" in slip.text


def test_a_measurement_counts_the_slips_with_wrong_results(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "scripts").mkdir()
    shutil.copy(SCRIPT, tmp_path / "scripts")
    command = [sys.executable, "-m", "tests.recall", tmp_path / "scripts", "--work", tmp_path, "--seconds", "20"]
    table = subprocess.run(command, cwd=SAMPLES.parents[1], capture_output=True, text=True, check=True).stdout
    assert "| dropped index term | 1 | 1 (100%) |" in table
    assert "dropped index term TL57" in (tmp_path / "reported.txt").read_text("utf-8")
