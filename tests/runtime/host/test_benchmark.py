"""`tl-lint benchmark --run`, with made-up times."""

import pytest

from tl_lint.apps.benchmark.measure import Cost, Finished


@pytest.fixture
def runners(monkeypatch):
    """Ours takes 2 s. The other takes as many as a script's name says, and passes unless that is 0."""

    def timed(command, keeps_output=False):
        if command[0] == "other":
            seconds = int(command[-1].stem)
            return Finished(Cost(seconds, 0, 0), 0, "fine" if seconds else "crashed")
        command[-2].write_text('{"script_exit": 0}')
        return Finished(Cost(2, 0, 100), 0, "")

    monkeypatch.setattr("tl_lint.apps.benchmark.scripts.timed", timed)


def test_the_median_leaves_out_a_script_that_fails(project, runners):
    result = project.run(
        "benchmark", "--run", "2.py", "8.py", "0.py", "40.py", "--against", "other", "--success", "fine"
    )
    assert result.output.splitlines()[-4].split() == ["2.0", "100", "MB", "failed", "0.py"]
    assert result.output.endswith("Median speed-up over 3 scripts: 4.0. Target 3: met\n")


def test_it_needs_a_runner_to_compare_with(project):
    result = project.run("benchmark", "--run", "a.py")
    assert (result.status, "--against" in result.errors) == (2, True)
