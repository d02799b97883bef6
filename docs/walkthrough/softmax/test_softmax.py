"""Tests of softmax, in the four levels that tilelang-ascend asks for."""

import argparse
import sys

import tilelang
import torch
from softmax import softmax

# (name, shape, the largest input)
L0_CASES = [("l0_typical", (1536, 1024), 4.0)]
L1_CASES = [("l1_narrow", (256, 128), 4.0), ("l1_large_logits", (64, 256), 100.0)]


def golden_softmax(x):
    return torch.softmax(x, dim=-1)


def check_precision(actual, golden):
    return torch.allclose(actual, golden, rtol=1e-3, atol=1e-6)


def run_case(name, shape, largest):
    x = torch.empty(shape).uniform_(-largest, largest)
    passed = check_precision(softmax(x.npu()).cpu(), golden_softmax(x))
    print(f"[PRECISION_{'PASS' if passed else 'FAIL'}] {name}")
    return passed


def test_softmax_l0():
    results = [run_case(*case) for case in L0_CASES]
    return all(results)


def test_softmax_l1():
    results = [run_case(*case) for case in L1_CASES]
    return all(results)


def test_softmax_l2():
    try:
        softmax(torch.ones(64, 128, dtype=torch.int32).npu())
    except Exception:
        print("[BOUNDARY_PASS] integers are refused")
    else:
        print("[BOUNDARY_WARN] integers went through")


def test_softmax_boundary():
    x = torch.zeros(64, 128)
    passed = check_precision(softmax(x.npu()).cpu(), golden_softmax(x))
    print(f"[BOUNDARY_{'PASS' if passed else 'WARN'}] equal inputs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", default="all", choices=["l0", "l1", "l2", "boundary", "all"])
    level = parser.parse_args().level
    tilelang.disable_cache()
    torch.manual_seed(0)

    passed = True
    if level in ("l0", "all"):
        passed &= test_softmax_l0()
    if level in ("l1", "all"):
        passed &= test_softmax_l1()
    if level in ("l2", "all"):
        test_softmax_l2()
    if level in ("boundary", "all"):
        test_softmax_boundary()
    if not passed:
        sys.exit(1)
    print("Test Passed!")


if __name__ == "__main__":
    main()
