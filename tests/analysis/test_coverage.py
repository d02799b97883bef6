"""The symbolic sets of elements, against sets that are made by trying every counter value."""

from itertools import product
from random import Random

import pytest

from tests.harness import document_of
from tl_lint.analysis.coverage.cells import holes_in
from tl_lint.analysis.coverage.tensors import coverages
from tl_lint.readers.subjects import kernels
from tl_lint.rules._examples import in_kernel
from tl_lint.targets.swizzle import swizzle

TERMS = (
    "cid",
    "vid",
    "k",
    "(cid // 2)",
    "(cid % 2)",
    "(cid % 3)",
    "(cid // 2 % 2)",
    "((cid + k * 3) // 2)",
    "(k * vid)",
)
GUARDS = ("True", "True", "k < 2", "k >= 1", "vid == 0", "2 * k > 1", "cid * 2 + k < 7")


@pytest.mark.parametrize("seed", range(4))
def test_holes_are_those_that_enumeration_finds(seed):
    random = Random(seed)
    for _ in range(25):
        blocks, first, stop = random.randint(1, 8), random.randint(0, 1), random.randint(2, 4)
        shape, tile = [(random.randint(1, most), random.randint(1, most)) for most in (14, 4)]
        guard = random.choice(GUARDS)
        starts = ", ".join(
            " + ".join(f"{term} * {random.choice((1, 2, 4, 6, -2))}" for term in random.sample(TERMS, 2)) for _ in shape
        )
        body = (
            f"a = T.alloc_ub({tile}, 'int8')\nfor k in range({first}, {stop}):\n if {guard}:\n  T.copy(a, Y[{starts}])"
        )
        example = in_kernel(body, parameters=f"Y: T.Tensor({shape}, 'int8')", launch=str(blocks))
        [kernel] = kernels(document_of(example))
        [(_, writes)] = coverages(kernel)[0].tensors.values()

        missed = set(product(*map(range, shape)))
        for values in product(range(blocks), range(2), range(first, stop)):
            runs, row, column = eval(f"{guard}, {starts}", dict(zip(("cid", "vid", "k"), values, strict=True)))
            missed -= set(product(range(row, row + tile[0]), range(column, column + tile[1]))) if runs else set()
        if writes and not (writes[0].hidden or writes[0].masked):
            holes = holes_in(writes)
            assert (holes.missed if holes else 0) == len(missed), body
            assert not holes or min(missed) in set(product(*holes.first)) <= missed, body


@pytest.mark.parametrize("by_columns", [0, 1])
def test_a_swizzle_visits_every_tile_once(by_columns):
    assert sorted(swizzle(task, 70, 50, 1, 10, 10, 3, by_columns) for task in range(35)) == list(range(35))


def test_a_swizzle_snakes_through_bands_of_rows():
    assert [swizzle(task, 3, 2, 1, 1, 1, 2, 0) for task in range(7)] == [0, 2, 1, 3, 5, 4, 0]
