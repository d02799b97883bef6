"""Each pair in samples/cases differs in one fault, which `# FAULT` marks."""

import pytest

from tests.harness import SAMPLES

CASES = sorted(path.stem.removesuffix("_bad") for path in (SAMPLES / "cases").glob("*_bad.py"))


@pytest.mark.parametrize("case", CASES)
def test_the_default_rules_tell_the_pair_apart(project, case):
    bad, good = (project.findings("--no-cache", SAMPLES / "cases" / f"{case}_{kind}.py") for kind in ("bad", "good"))
    assert good == []
    assert bad


@pytest.mark.parametrize("operator", sorted((SAMPLES / "operators").iterdir()), ids=lambda path: path.name)
def test_the_sample_operators_are_clean(project, operator):
    assert project.findings("--no-cache", operator) == []
