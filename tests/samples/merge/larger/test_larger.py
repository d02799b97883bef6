"""L0 has its own body and rows of dicts. L1 has a runner and tuples. Integer and float cases are mixed."""

import argparse
import sys

import tilelang
import torch
from larger import larger


def golden_larger(a, b):
    return torch.maximum(a, b)


def check_precision(actual, golden):
    actual = actual.cpu()
    if not golden.is_floating_point():
        return torch.equal(actual, golden), 1.0
    if golden.dtype == torch.float16:
        atol, rtol, limit = 6.1e-5, 9.77e-4, 100
    else:
        atol, rtol, limit = 7.63e-6, 1.22e-4, 1
    error = (actual.float() - golden.float()).abs()
    ratio = (error <= atol + rtol * golden.float().abs()).float().mean().item()
    return ratio >= 0.99 and error.max().item() <= limit, ratio


L0_CONFIGS = [
    {"name": "l0_float", "shape": (16, 64), "dtype": "float32"},
    {"name": "l0_int", "shape": (32, 128), "dtype": "int32"},
]
L1_CASES = [
    ("float16", (32, 64), "nan", ["D-SPECIAL-NAN", "D-SHAPE-ALIGNED"]),
    ("float16", (48, 64), (-4, 4), ["D-SHAPE-ALIGNED"]),
]


def test_larger_l0():
    ok = True
    for config in L0_CONFIGS:
        shape, dtype = config["shape"], config["dtype"]
        try:
            kernel = larger(*shape, 16, dtype)
            a, b = (torch.randint(1, 2**30, shape).to(getattr(torch, dtype)) for _ in range(2))
            passed, ratio = check_precision(kernel(a.npu(), b.npu()), golden_larger(a, b))
            print(f"[PRECISION_{'PASS' if passed else 'FAIL'}] {config['name']} {ratio}")
            ok &= passed
        except Exception as error:
            print(f"[PRECISION_FAIL] {config['name']}: {error}")
            ok = False
    return ok


def run_case(dtype, shape, value_range, tags):
    kernel = larger(*shape, 16, dtype)
    low, high = (-1, 1) if value_range == "nan" else value_range
    a, b = (torch.empty(shape).uniform_(low, high).to(getattr(torch, dtype)) for _ in range(2))
    passed, ratio = check_precision(kernel(a.npu(), b.npu()), golden_larger(a, b))
    print(f"[PRECISION_{'PASS' if passed else 'FAIL'}] {tags} {ratio}")
    return passed


def test_larger_l1():
    return all(run_case(*case) for case in L1_CASES)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--level", default="l0", choices=["l0", "l1", "all"])
    level = parser.parse_args().level
    tilelang.disable_cache()
    torch.manual_seed(0)
    ok = True
    if level in ("l0", "all"):
        ok &= test_larger_l0()
    if level in ("l1", "all"):
        ok &= test_larger_l1()
    print("Test Passed!" if ok else "failed")
    sys.exit(0 if ok else 1)


if __name__ == "__main__":
    main()
