import pytest

from tests.harness import findings
from tests.rules.cost import parallel_cases
from tl_lint.rules._examples import AUTOMATIC, in_kernel

RECORDS = 'X: T.Tensor((4096, 64, {0}), "float32"), Y: T.Tensor((64, 4096, {0}), "float32")'


def record_swap(length, records=4096):
    body = f"""
        record = T.alloc_ub(({length},), "float32")
        for r in T.serial({records}):
            T.copy(X[r, cid * 2 + vid, 0], record)
            T.copy(record, Y[cid * 2 + vid, r, 0])
    """
    return in_kernel(body, parameters=RECORDS.format(length), launch="32")


def test_a_flood_is_one_finding_with_its_numbers():
    (finding,) = findings("TL202", record_swap(8))
    assert "524,288 DMA transfers" in finding.message
    assert "262,144 of them here: 32 bytes each from `X`" in finding.message
    assert len(finding.related) == 1


@pytest.mark.parametrize("example", [record_swap(128), record_swap(8, records=64)], ids=["long", "few"])
def test_no_flood(example):
    assert findings("TL202", example) == []


def test_the_flood_threshold_is_configurable():
    assert [len(findings("TL202", record_swap(8, 64), dma_threshold=limit)) for limit in (8191, 8192)] == [1, 0]


def test_a_short_copy_beside_each_long_one_is_no_flood():
    body = """
        row = T.alloc_ub((4096,), "float32")
        peak = T.alloc_ub((1,), "float32")
        T.copy(X[cid * 2 + vid, 0], row)
        T.reduce_max(row, peak, dim=-1)
        T.copy(peak, Y[cid * 2 + vid])
    """
    tensors = 'X: T.Tensor((200000, 4096), "float32"), Y: T.Tensor((200000,), "float32")'
    assert findings("TL202", in_kernel(body, parameters=tensors, launch="100000")) == []


@pytest.mark.parametrize("name", parallel_cases.SCALAR)
def test_a_parallel_loop_that_goes_scalar(name):
    assert len(findings("TL203", parallel_cases.program(parallel_cases.SCALAR[name]))) == 1


@pytest.mark.parametrize("name", parallel_cases.VECTORISED)
def test_a_parallel_loop_that_is_vectorised(name):
    assert findings("TL203", parallel_cases.program(parallel_cases.VECTORISED[name])) == []


@pytest.mark.parametrize("loop", ["T.Parallel(8)", "T.serial(64)"])
def test_a_short_or_serial_loop_is_not_a_silent_fallback(loop):
    assert findings("TL203", parallel_cases.program(f"for i in {loop}:\n    y[i] = 1.0 - x[i]")) == []


def transpose(rows, columns, dtype):
    allocations = f'a = T.alloc_ub(({rows}, {columns}), "{dtype}")\nb = T.alloc_ub(({columns}, {rows}), "{dtype}")\n'
    return allocations + "T.tile.transpose(b, a)"


def reduction(rows, clear):
    allocations = f'a = T.alloc_ub(({rows}, 64), "float32")\nb = T.alloc_ub(({rows},), "float32")\n'
    return allocations + f"T.reduce_max(a, b, dim=-1, clear={clear})"


INDEXES = 'n = T.alloc_ub((64,), "int32")\n'


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        (transpose(64, 32, "float16"), "", "2,048 elements"),
        (transpose(16, 16, "float32"), "", "256 elements"),
        (transpose(24, 16, "float16"), "", "skips the rows"),
        (transpose(8, 64, "float32"), 'target="pto"', "multiple of 16"),
        (reduction(64, False), "", "`T.tile.max`"),
        (INDEXES + "for k in T.serial(4):\n    T.tile.createvecindex(n, k)", 'target="pto"', "before the loop"),
        (transpose(16, 16, "float16"), "", None),
        (transpose(64, 32, "float32"), 'target="pto"', None),
        (transpose(8, 64, "float32"), 'target="pto", platform="A5"', None),
        (transpose(64, 32, "float16"), "target=input()", None),
        (reduction(64, True), "", None),
        (reduction(8, False), "", None),
        (reduction(64, False), 'target="pto"', None),
        (INDEXES + "T.tile.createvecindex(n, 0)", 'target="pto"', None),
        (INDEXES + "for k in T.serial(4):\n    T.tile.createvecindex(n, k)", "", None),
    ],
)
def test_scalar_helpers(body, options, words):
    found = findings("TL204", in_kernel(body, options=f"pass_configs={AUTOMATIC}, {options}"))
    assert [words in finding.message for finding in found] == ([True] if words else [])


@pytest.mark.parametrize(
    "loop",
    [
        "for i, j in T.grid(8, 64):\n    b[i, j] = 1.0 - a[i, j]",
        "for i, j in T.Parallel(2, 4):\n    b[i, j] = 1.0 - a[i, j]",
        "for i in T.unroll(64):\n    y[i] = 0.0",
        "if 64 < 32:\n    for i in T.Parallel(64):\n        y[i] = 1.0 - x[i]",
    ],
)
def test_other_scalar_code_is_not_a_silent_fallback(loop):
    assert findings("TL203", parallel_cases.program(loop)) == []
