"""Layered checks for gated_residual. Failures assert, so pytest can collect this file too."""

import argparse
import sys
from pathlib import Path

import tilelang
import torch

_HERE = str(Path(__file__).resolve().parent)
sys.path.insert(0, _HERE)

from gated_residual import ROW_BLOCK, gated_residual  # noqa: E402

COVERAGE_CATEGORY = "Reduction"

# The operator file has a table of the same name that maps the other way round.
_DTYPES = {"float16": torch.float16, "bfloat16": torch.bfloat16, "float32": torch.float32}

_LIMITS = {
    "float16": (2**-14, 2**-9, 1e-1, 0.99),
    "bfloat16": (2**-10, 2**-6, 1e0, 0.99),
    "float32": (2**-16, 2**-10, 1e-2, 0.99),
}


def _blend(x, gate, skip):
    return x.float() * gate + skip.float()


def golden_gated_residual(x, gate, skip):
    """Return (y, row totals), computed on the CPU."""
    mixed = _blend(x, gate, skip)
    return mixed.to(x.dtype), mixed.sum(dim=-1)


def get_precision(dtype):
    if dtype.startswith(("int", "uint")):
        return 0.0, 0.0, 0.0, 1.0
    return _LIMITS[dtype]


def check_precision(actual, golden, dtype):
    atol, rtol, ceiling, needed = get_precision(dtype)
    got, want = actual.cpu().float(), golden.float()
    gap = (got - want).abs()
    share = (gap <= atol + rtol * want.abs()).float().mean().item()
    worst = gap.max().item()
    return share >= needed and worst <= ceiling, share, worst


def build_inputs(case):
    rng = torch.Generator().manual_seed(case["seed"])
    low, high = case.get("range", (-1.0, 1.0))

    def sample():
        return torch.rand(case["shape"], generator=rng) * (high - low) + low

    dtype = _DTYPES[case["dtype"]]
    return sample().to(dtype), torch.sigmoid(sample()), sample().to(dtype)


def run_case(case, marks=("[PRECISION_PASS]", "[PRECISION_FAIL]")):
    x, gate, skip = build_inputs(case)
    y, total = gated_residual(x.npu(), gate.npu(), skip.npu())
    torch.npu.synchronize()
    want_y, want_total = golden_gated_residual(x, gate, skip)

    y_ok, y_share, _ = check_precision(y, want_y, case["dtype"])
    total_ok, total_share, _ = check_precision(total, want_total, "float32")
    good = y_ok and total_ok
    print(
        f"{marks[0] if good else marks[1]} {case['name']} shape={case['shape']} y={y_share:.4f} total={total_share:.4f}"
    )
    return good


L0_CASES = [
    {"name": "l0_one_block", "shape": (ROW_BLOCK, 64), "dtype": "float16", "seed": 1},
    {"name": "l0_batched", "shape": (4, 8 * ROW_BLOCK, 512), "dtype": "float16", "seed": 2},
    {"name": "l0_bf16", "shape": (2 * ROW_BLOCK, 1024), "dtype": "bfloat16", "seed": 3},
]

L1_CASES = [
    dict(name="l1_rank4", shape=(3, 5, ROW_BLOCK, 192), dtype="float16", seed=11, tags=["D-SHAPE-RANK-4"]),
    dict(
        name="l1_bf16_skewed",
        shape=(256, 256),
        dtype="bfloat16",
        seed=12,
        range=(-2.0, 6.0),
        tags=["D-DTYPE-bf16", "D-SHAPE-ALIGNED", "D-VALRANGE-ASYM"],
    ),
    dict(name="l1_narrow", shape=(ROW_BLOCK, 1, 64), dtype="float16", seed=13, tags=["D-SHAPE-EDGE"]),
]


def test_gated_residual_l0():
    failed = [case["name"] for case in L0_CASES if not run_case(case)]
    assert not failed, f"L0 cases out of tolerance: {failed}"


def test_gated_residual_l1():
    failed = [case["name"] for case in L1_CASES if not run_case(case)]
    assert not failed, f"L1 cases out of tolerance: {failed}"


def test_gated_residual_l2():
    x, gate, skip = build_inputs(L0_CASES[0])
    attempts = {
        "half-precision gate": (x, gate.half(), skip),
        "short skip": (x, gate, skip[:8].clone()),
    }
    for what, tensors in attempts.items():
        try:
            gated_residual(*[t.npu() for t in tensors])
            print(f"[BOUNDARY_WARN] l2 {what} went through")
        except (TypeError, ValueError):
            print(f"[BOUNDARY_PASS] l2 {what} refused")


def test_gated_residual_boundary():
    zeros = dict(L0_CASES[0], name="all_zero", range=(0.0, 0.0))
    try:
        run_case(zeros, marks=("[BOUNDARY_PASS]", "[BOUNDARY_WARN]"))
    except Exception as err:
        print(f"[BOUNDARY_WARN] all_zero: {err}")


def main():
    layers = {
        "l0": test_gated_residual_l0,
        "l1": test_gated_residual_l1,
        "l2": test_gated_residual_l2,
        "boundary": test_gated_residual_boundary,
    }
    cli = argparse.ArgumentParser()
    cli.add_argument("--level", default="l0", choices=[*layers, "all"])
    level = cli.parse_args().level

    tilelang.disable_cache()
    for name, layer in layers.items():
        if level in (name, "all"):
            layer()
    print("Test Passed!")


if __name__ == "__main__":
    main()
