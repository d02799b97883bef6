import random
from pathlib import Path

import pytest

from tests.harness import SAMPLES
from tl_lint.apps.server.mending import mended
from tl_lint.base.source import SourceFile
from tl_lint.targets.fork.exports import FROM_TILELANG, FROM_TVM
from tl_lint.targets.toolchain import Toolchain
from tl_lint.targets.vocabulary import vocabulary

LINES = (SAMPLES / "operators/softsign/softsign.py").read_text().split("\n")
BODY = [number for number, line in enumerate(LINES, 1) if line.startswith(" " * 8) and "type: ignore" not in line]


@pytest.mark.parametrize("knows_the_edit", [True, False])
def test_any_cut_of_a_kernels_line_costs_that_line_alone(knows_the_edit):
    for number in BODY:
        line = LINES[number - 1]
        for length in random.Random(number).sample(range(line.index(line.strip()) + 1, len(line)), 8):
            typed = [*LINES[: number - 1], line[:length], *LINES[number:]]
            result = mended(SourceFile(Path("a.py"), "\n".join(typed)), number if knows_the_edit else None)
            changed = {at for at, (old, new) in enumerate(zip(LINES, result.lines, strict=True), 1) if old != new}
            assert (changed, bool(result.tree)) == ({number}, True), line[:length]


def test_several_faults_are_set_aside():
    text = "a = (\nb = 1\nif b\n    c = 2\nd = f(1,\n   2 +,\n   3)\ne = 'x\n"
    lines = mended(SourceFile(Path("a.py"), text)).lines
    assert (len(lines), lines[1], lines[3]) == (9, "b = 1", "    c = 2")


@pytest.mark.parametrize("text", ["def (\n" * 500, "(" * 5000 + "\n" + ")\n" * 500, "\0\n" * 100])
def test_a_file_that_is_all_faults_is_given_up(text):
    assert mended(SourceFile(Path("a.py"), text)) is None


def test_every_word_that_is_no_operation_exists_in_the_compiler():
    others = {name for name, word in vocabulary(Toolchain()).items() if not word.spec}
    assert others - FROM_TILELANG - FROM_TVM == set()
