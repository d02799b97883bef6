"""Layered checks for softsign. Pick a layer with --level."""

import argparse
import os
import sys

import tilelang
import torch

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from softsign import softsign

COVERAGE_CATEGORY = "Activation"
COVERAGE_MANIFEST = {"D-SHAPE-ALIGNED": 3, "D-SHAPE-TAIL-1": 1, "D-SHAPE-EDGE": 1}
COVERAGE_NA = {}


def golden_softsign(x):
    """Softsign evaluated in float32.

    The result is rounded back to the input type so that it can be compared
    with what the kernel stores.
    """
    wide = x.float()
    return (wide / (1.0 + wide.abs())).to(x.dtype)


def get_precision(dtype):
    limits = {
        "float16": (2**-14, 2**-9, 1e-1, 0.99),
        "float32": (2**-16, 2**-10, 1e-2, 0.99),
    }
    return limits.get(dtype, limits["float16"])


def check_precision(actual, golden, dtype):
    atol, rtol, ceiling, needed = get_precision(dtype)
    got, want = actual.cpu().float(), golden.cpu().float()
    for probe in (torch.isnan, torch.isposinf, torch.isneginf):
        if not torch.equal(probe(got), probe(want)):
            return False, 0.0, float("inf")
    finite = torch.isfinite(want)
    gap = (got - want)[finite].abs()
    share = (gap <= atol + rtol * want[finite].abs()).float().mean().item()
    worst = gap.max().item()
    return share >= needed and worst <= ceiling, share, worst


def _draw(shape, dtype, span):
    data = torch.randn(shape) if span is None else torch.empty(shape).uniform_(*span)
    return data.to(getattr(torch, dtype))


def _run_case(label, shape, dtype, block, span=None):
    try:
        kernel = softsign(*shape, *block, dtype=dtype)
        x = _draw(shape, dtype, span)
        y = kernel(x.npu())
        torch.npu.synchronize()
        good, share, worst = check_precision(y, golden_softsign(x), dtype)
    except Exception as err:
        print(f"[PRECISION_FAIL] {label} shape={shape} dtype={dtype}: {err}")
        return False
    verdict = "PASS" if good else "FAIL"
    print(f"[PRECISION_{verdict}] {label} shape={shape} dtype={dtype} matched_ratio={share:.4f} max_abs={worst:.3e}")
    return good


def test_softsign_l0():
    test_configs = [
        # (name, dtype, shape, block)
        ("l0_single_tile", "float16", (64, 128), (64, 128)),
        ("l0_typical", "float16", (512, 1024), (64, 128)),
        ("l0_wide", "float32", (1024, 4096), (64, 128)),
    ]
    ok = True
    for name, dtype, shape, block in test_configs:
        ok &= _run_case(name, shape, dtype, block)
    return ok


# (shape, dtype, block, value range, tags)
L1_CASES = [
    ((257, 512), "float16", (64, 128), (-1, 1), ["D-DTYPE-fp16", "D-SHAPE-TAIL-1"]),
    ((256, 512), "float16", (64, 128), (-60000, 60000), ["D-SHAPE-ALIGNED", "D-VALRANGE-L"]),
    ((256, 512), "float16", (64, 128), (-8, 8), ["D-SHAPE-ALIGNED", "D-VALRANGE-M"]),
    ((256, 256), "float32", (64, 128), (-3, 9), ["D-DTYPE-fp32", "D-SHAPE-ALIGNED", "D-VALRANGE-ASYM"]),
    ((1, 384), "float32", (2, 128), (-1, 1), ["D-SHAPE-EDGE", "D-VALRANGE-S"]),
]


def test_softsign_l1():
    ok = True
    for shape, dtype, block, span, _tags in L1_CASES:
        ok &= _run_case("l1", shape, dtype, block, span)
    return ok


def test_softsign_l2():
    try:
        softsign(64, 128, 64, 128)(torch.ones(64, 128, dtype=torch.int32).npu())
    except Exception as err:
        print(f"[BOUNDARY_PASS] l2 integer input refused with {type(err).__name__}")
    else:
        print("[BOUNDARY_WARN] l2 integer input went through")


def test_softsign_boundary():
    x = _draw((64, 128), "float16", None)
    x[3, ::17] = float("nan")
    x[5] = 0.0
    try:
        good, _, _ = check_precision(softsign(64, 128, 64, 128)(x.npu()), golden_softsign(x), "float16")
        print(f"[BOUNDARY_{'PASS' if good else 'WARN'}] boundary sparse NaN and a zero row")
    except Exception as err:
        print(f"[BOUNDARY_WARN] boundary sparse NaN and a zero row: {err}")


def main():
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--level", default="l0", choices=["l0", "l1", "l2", "boundary", "all"])
    level = cli.parse_args().level

    tilelang.disable_cache()
    torch.manual_seed(0)

    ok = True
    if level in ("l0", "all"):
        ok &= test_softsign_l0()
    if level in ("l1", "all"):
        ok &= test_softsign_l1()
    if level in ("l2", "all"):
        test_softsign_l2()
    if level in ("boundary", "all"):
        test_softsign_boundary()

    if not ok:
        sys.exit(1)
    print("Test Passed!")
    sys.exit(0)


if __name__ == "__main__":
    main()
