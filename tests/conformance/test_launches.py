"""A launch with the wrong shape, which the launcher lets through, does fail."""

from tests.harness import SAMPLES


def test_short_rows_fail(oracle):
    bad, good = oracle.run_example([SAMPLES / "cases" / f"launch_shape_{side}.py" for side in ("bad", "good")])
    assert good["exit"] == 0
    assert bad["compiled"] == good["compiled"]
    assert bad["exit"] != 0
