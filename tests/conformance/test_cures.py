"""The kernels that `explain` offers in place of work on the NPU pass with the real compiler."""

from tests.rules.host.cures import CALLS, script


def test_each_cure_computes_the_same_result(oracle, tmp_path):
    paths = [tmp_path / f"{name}.py" for name in CALLS]
    for path in paths:
        path.write_text(script(path.stem, "after", rows=5))
    assert [each for each in oracle.run_example(paths, seconds=600) if each["exit"]] == []
