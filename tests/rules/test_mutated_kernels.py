"""Properties of the whole check, with every rule on. Set TL_LINT_FUZZ_ROUNDS for a longer run."""

import os
from collections import Counter
from random import Random

import pytest

from tests.harness import SAMPLES
from tests.rules.mutations import SAME_MEANING, damaged

SCRIPTS = sorted((SAMPLES / "cases").glob("*_bad.py"))
ROUNDS = int(os.environ.get("TL_LINT_FUZZ_ROUNDS", "1"))
EVERYTHING = ("--select", "ALL", "--no-cache", "--jobs", "1")


def codes_by_file(project, *paths):
    return Counter((os.path.basename(each["path"]), each["code"]) for each in project.findings(*EVERYTHING, *paths))


@pytest.mark.parametrize("rewrite", SAME_MEANING.values(), ids=SAME_MEANING)
def test_findings_follow_meaning_not_spelling(project, rewrite):
    for script in SCRIPTS:
        project.write(f"rewritten/{script.name}", rewrite(script.read_text("utf-8")))
    assert codes_by_file(project, "rewritten") == codes_by_file(project, *SCRIPTS)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damaged_kernels_are_checked_and_fixed_without_a_fault(project, seed):
    random = Random(seed)
    for script in SCRIPTS:
        for number in range(6):
            project.write(f"{script.stem}_{number}.py", damaged(script.read_text("utf-8"), random))
    fixed = project.run("check", *EVERYTHING, "--fix", "--unsafe-fixes")
    assert fixed.status == 1, fixed.errors
    left = project.findings(*EVERYTHING)
    assert [each for each in left if each["fix"] or each["code"] == "TL001"] == []
