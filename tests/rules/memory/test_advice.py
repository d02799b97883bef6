"""TL401 counts what the compiler allocates, and names an argument that really shrinks it."""

import pytest

from tests.harness import SAMPLES, findings
from tl_lint.rules._examples import in_kernel

FAULTS = SAMPLES / "faults"
PIPELINE = """
    part = T.alloc_ub((64, 320), "float32")
    total = T.alloc_ub((64, 320), "float32")
    T.tile.fill(total, 0.0)
    for k in T.Pipelined(4, num_stages=2):
        T.copy(X[k * 64, 0], part)
        T.tile.add(total, total, part)
    {}
"""


@pytest.mark.parametrize(
    ("name", "line", "advice"),
    [
        ("spread", 16, "It fits with blocks=8."),
        ("huge_size", 12, "The largest aligned value that fits is width=49088."),
    ],
)
def test_the_advice(name, line, advice):
    (finding,) = findings("TL401", FAULTS / f"{name}.py")
    assert (finding.span.line, finding.message.endswith(advice)) == (line, True)


def test_an_accumulator_that_outlives_a_pipeline_across_cores_has_one_copy():
    assert findings("TL40", FAULTS / "running_sum.py") == []


@pytest.mark.parametrize(("after", "count"), [("pass", 1), ("T.tile.abs(part, total)", 0)])
def test_a_tile_has_copies_only_if_nothing_outside_the_pipeline_uses_it(after, count):
    example = in_kernel(PIPELINE.format(after), parameters='X: T.Tensor((256, 320), "float32")')
    assert len(findings("TL401", example)) == count
