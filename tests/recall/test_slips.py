"""The benchmark's slips, and one small measurement."""

import ast
import shutil

from tests.harness import SAMPLES
from tests.recall import labels
from tests.recall.__main__ import main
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


def test_a_measurement_counts_the_slips_with_wrong_results(tmp_path, monkeypatch, capsys):
    """Labels are given here, since running each mutant would take seconds."""
    given = {"4-0": labels.WRONG}
    monkeypatch.setattr(labels, "_label", lambda script, _: given.get(script.parent.name, labels.RIGHT))
    (tmp_path / "scripts").mkdir()
    shutil.copy(SCRIPT, tmp_path / "scripts")
    main([str(tmp_path / "scripts"), "--work", str(tmp_path)])
    table = capsys.readouterr().out
    assert "| dropped index term | 1 | 1 (100%) |" in table
    assert "| all | 1 | 1 (100%) |" in table
    assert "dropped index term TL57" in (tmp_path / "reported.txt").read_text("utf-8")
