"""Ids into a shared table, lists of tensors, seeds from case names, and a check by relative error."""

import argparse
import sys
import zlib

import tilelang
import torch
from row_total import row_total_host

CASES = [
    dict(id=1, name="one", shapes=[(16, 64)], tags=["D-SHAPE-EDGE"]),
    dict(id=2, name="pair", shapes=[(32, 64)] * 2, tags=[]),
    dict(id=3, name="wide", shapes=[(16, 256)], tags=["D-SHAPE-ALIGNED"]),
]
BY_ID = {case["id"]: case for case in CASES}
L0_IDS = [1, 2]


def golden_row_total(tensors):
    return [each.double().sum(-1) for each in tensors]


def get_precision():
    return 2**-13, 2**-10


def check_precision(actual, golden):
    mean_limit, max_limit = get_precision()
    relative = (actual.cpu().double() - golden).abs() / (golden.abs() + 1e-7)
    return {"passed": bool(relative.mean() < mean_limit and relative.max() < max_limit), "worst": relative.max()}


def run_case(case):
    generator = torch.Generator().manual_seed(zlib.crc32(case["name"].encode()))
    tensors = [torch.rand(shape, generator=generator) + 1 for shape in case["shapes"]]
    totals = row_total_host([each.npu() for each in tensors])
    case_ok = True
    for got, want in zip(totals, golden_row_total(tensors), strict=True):
        result = check_precision(got, want)
        if not result["passed"]:
            case_ok = False
    print(f"[PRECISION_{'PASS' if case_ok else 'FAIL'}] {case['name']}")
    return case_ok


def test_row_total_l0():
    return not [key for key in L0_IDS if not run_case(BY_ID[key])]


def test_row_total_l1():
    failed = []
    for number, case in enumerate(CASES, 1):
        if not run_case(case):
            failed.append(number)
    return not failed


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--level", default="l0", choices=["l0", "l1", "all"])
    level = parser.parse_args().level
    tilelang.disable_cache()
    torch.manual_seed(0)
    ok = True
    if level in ("l0", "all"):
        ok &= test_row_total_l0()
    if level in ("l1", "all"):
        ok &= test_row_total_l1()
    print("Test Passed!" if ok else "failed")
    sys.exit(0 if ok else 1)


if __name__ == "__main__":
    main()
