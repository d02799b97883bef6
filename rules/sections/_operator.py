"""A small operator folder that has every part. Each rule's examples change one thing in it."""

from .._rule import Example

OPERATOR = """\
import tilelang
import tilelang.language as T

PASS_CONFIGS = {"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}


@tilelang.jit(out_idx=[1], pass_configs=PASS_CONFIGS)
def relu(rows, dtype):
    @T.prim_func
    def main(
        X: T.Tensor((rows, 128), dtype),  # type: ignore
        Y: T.Tensor((rows, 128), dtype),  # type: ignore
    ):
        with T.Kernel(rows // 16, is_npu=True) as (cid, vid):
            tile = T.alloc_ub((8, 128), dtype)
            T.copy(X[cid * 16 + vid * 8, 0], tile)
            T.tile.relu(tile, tile)
            T.copy(tile, Y[cid * 16 + vid * 8, 0])

    return main
"""

TEST = """\
import argparse
import os
import sys

import tilelang
import torch

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from relu import relu

COVERAGE_MANIFEST = {"D-SHAPE-ALIGNED": 2}


def golden_relu(x):
    return torch.relu(x)


def get_precision(dtype):
    limits = {"float16": (2**-14, 2**-9, 0.1, 0.99), "float32": (2**-16, 2**-10, 0.01, 0.99)}
    return limits.get(dtype, limits["float16"])


def check_precision(actual, golden, dtype):
    atol, rtol, limit, required = get_precision(dtype)
    for mask in (torch.isnan, torch.isposinf, torch.isneginf):
        if not torch.equal(mask(actual), mask(golden)):
            return False, 0.0, float("inf")
    finite = torch.isfinite(golden)
    error = (actual - golden)[finite].abs()
    ratio = (error <= atol + rtol * golden[finite].abs()).float().mean().item()
    return ratio >= required and error.max() <= limit, ratio, error.max()


def run_case(rows, dtype):
    x = torch.randn(rows, 128).to(getattr(torch, dtype))
    y = relu(rows, dtype)(x.npu()).cpu()
    passed, _, _ = check_precision(y, golden_relu(x), dtype)
    print("[PRECISION_PASS]" if passed else "[PRECISION_FAIL]", rows, dtype)
    return passed


def test_relu_l0():
    return all([run_case(64, "float16"), run_case(64, "float32")])


def test_relu_l1():
    return run_case(4096, "float16")


def test_relu_l2():
    print("[L2] no cases yet")


def test_relu_boundary():
    print("[BOUNDARY] no cases yet")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--level", default="l0", choices=["l0", "l1", "l2", "boundary", "all"])
    level = parser.parse_args().level
    tilelang.disable_cache()
    torch.manual_seed(0)
    ok = True
    if level in ("l0", "all"):
        ok &= test_relu_l0()
    if level in ("l1", "all"):
        ok &= test_relu_l1()
    if level in ("l2", "all"):
        test_relu_l2()
    if level in ("boundary", "all"):
        test_relu_boundary()
    if not ok:
        sys.exit(1)
    print("Test Passed!")


if __name__ == "__main__":
    main()
"""

MERGED = (
    OPERATOR.replace("as T\n", "as T\nimport torch\n\ntilelang.cache.clear_cache()\n")
    + """

def golden_relu(x):
    return torch.relu(x)


if __name__ == "__main__":
    torch.manual_seed(0)
    test_configs = [(64, "L0"), (4096, "L1")]
    for rows, level in test_configs:
        print(f"Testing relu {level} with rows={rows}")
        kernel = relu(rows, "float32")
        print("Init successful!")
        x = torch.randn(rows, 128)
        y, ref = kernel(x.npu()).cpu(), golden_relu(x)
        error = (y - ref).abs()
        assert (error <= 2**-16 + 2**-10 * ref.abs()).float().mean() >= 0.99 and error.max() <= 0.01
        print("Test pass!")
    print("Kernel Output Match!")
"""
)

DESIGN = """\
# relu

- **Formula**: y = max(x, 0)
- **Algorithm**: each vector unit loads 8 rows, clamps them and stores them.
- **API mapping**: `T.copy`, `T.tile.relu`, `T.copy`
- **Pseudocode**: `tile = X[block]; Y[block] = relu(tile)`
- **Inputs and outputs**: (rows, 128), float16 or float32
- **Tiling**: 16 rows a block
- **Synchronisation**: automatic
- **Golden**: `torch.relu`
- **L0 tests**: 64 rows in each dtype
- **Precision**: the standard table
- **Performance**: one pass over GM, two transfers a vector unit
"""

FOLDER = {"relu.py": OPERATOR, "test_relu.py": TEST, "design.md": DESIGN}


def changed(path: str, old: str = "", new: str = "", shown: str | None = None) -> Example:
    """The folder, with `old` replaced in one file. The example shows `new`, unless `shown` is given."""
    files = {**FOLDER, "example_relu.py": MERGED} if path == "example_relu.py" else dict(FOLDER)
    text = files.pop(path)
    assert old in text, old
    return Example(text.replace(old, new) if old else text + new, path, files, shown or new)


def pair(path: str, good: str, bad: str, shown: str | None = None) -> tuple[Example, Example]:
    """The bad example, in which `good` has become `bad`, and the good one."""
    return changed(path, good, bad, shown), changed(path, good, good)
