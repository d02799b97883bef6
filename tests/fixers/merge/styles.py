"""Ways in which people write `test_twice.py`, each with what its merged example must say.

The operator works in PyTorch, so that running an example costs no kernel build.
"""

from textwrap import dedent
from typing import NamedTuple

OPERATOR = """\
import tilelang
import tilelang.language as T
import torch

SCALE = 2


@tilelang.jit(out_idx=[1])
def twice_kernel(rows, block_rows=16):
    @T.prim_func
    def main(X: T.Tensor((rows, 64), "float32"), Y: T.Tensor((rows, 64), "float32")):
        with T.Kernel(rows // block_rows, is_npu=True) as (cid, vid):
            tile = T.alloc_ub((block_rows // 2, 64), "float32")
            T.copy(X[cid * block_rows + vid * block_rows // 2, 0], tile)
            T.tile.mul(tile, tile, SCALE)
            T.copy(tile, Y[cid * block_rows + vid * block_rows // 2, 0])

    return main


def twice(x):
    if x.dim() > 8:
        return twice_kernel(x.shape[0])(x)
    return x * SCALE


def twice_and_sign(x):
    return twice(x), (x > 0).to(torch.int8)


def twice_into(x, out):
    out.copy_(twice(x))
"""

HEAD = """\
import torch
from twice import twice, twice_and_sign, twice_into


def golden_twice(x):
    return x + x

"""
CHECKER = """
def get_precision(dtype):
    if dtype.startswith("int"):
        return 0.0, 0.0, 0.0, 1.0
    return {"float16": (2**-14, 2**-9, 100, 0.99), "float32": (2**-16, 2**-10, 0.01, 0.98)}[dtype]


def check_precision(actual, golden, dtype):
    atol, rtol, limit, needed = get_precision(dtype)
    a, g = actual.cpu().float(), golden.cpu().float()
    error = (a - g).abs()
    ratio = (error <= atol + rtol * g.abs()).float().mean().item()
    return ratio >= needed and error.max().item() <= limit, ratio, error.max().item()


def run(rows, dtype="float32"):
    x = (torch.randn(rows, 64) * 50).to(getattr(torch, dtype))
    ok, ratio, _ = check_precision(twice(x.npu()), golden_twice(x), dtype)
    print(f"[PRECISION_{'PASS' if ok else 'FAIL'}] {ratio}")
    return ok

"""
FLOAT16 = "atol 2**-14, rtol 2**-9, ratio 0.99, max error 100"
FLOAT32 = "atol 2**-16, rtol 2**-10, ratio 0.98, max error 0.01"
CLOSE = "atol 0.001, rtol 0.01, ratio 1.0"
KEPT = "kept as written"


class Style(NamedTuple):
    test: str
    notes: tuple[str, ...]  # each is part of a note


def style(text, *notes, head=HEAD):
    return Style(head + dedent(text), notes)


def levels(body, *notes):
    """Two levels that call `run` in the same way."""
    text = "".join(
        f"\ndef test_twice_{level}():\n    cases = {cases}\n" + "".join(f"    {line}\n" for line in body.split("\n"))
        for level, cases in (("l0", "[(16,), (64,)]"), ("l1", '[(32, "float16")]'))
    )
    return Style(HEAD + CHECKER + text, ("L0: case 2", FLOAT32, FLOAT16, *notes))


def comparing(lines, *notes):
    """One list of cases, with `y` and `ref` compared by `lines`."""
    lines = f"x = torch.randn(rows, 64)\ny = twice(x.npu()).cpu()\nref = golden_twice(x)\n{lines}"
    return Style(HEAD + "\nfor rows in (16, 32):\n" + "".join(f"    {line}\n" for line in lines.split("\n")), notes)


STYLES = {
    # How a level notes a failure
    "and_assign": levels("ok = True\nfor case in cases:\n    ok &= run(*case)\nreturn ok"),
    "conjunction": levels("ok = True\nfor case in cases:\n    ok = run(*case) and ok\nreturn ok"),
    "flag": levels("ok = True\nfor case in cases:\n    if not run(*case):\n        ok = False\nreturn ok"),
    "early_return": levels("for case in cases:\n    if not run(*case):\n        return False\nreturn True"),
    "all": levels("return all(run(*case) for case in cases)"),
    "results": levels("results = [run(*case) for case in cases]\nassert all(results)"),
    "by_name": levels("results = {}\nfor case in cases:\n    results[case] = run(*case)\nreturn results"),
    "sum": levels("return sum(not run(*case) for case in cases)"),
    "failures": levels("bad = []\nfor at, case in enumerate(cases):\n    if not run(*case):\n        bad.append(at)"),
    "passes": levels("passed = 0\nfor case in cases:\n    if run(*case):\n        passed += 1\nreturn passed == 2"),
    "counts": levels("n = failed = 0\nfor c in cases:\n    n += 1\n    if run(*c):\n        continue\n    failed += 1"),
    "ignored": levels("for case in cases:\n    run(*case)"),
    "asserted": levels("for case in cases:\n    assert run(*case), f'{case} failed'"),
    "exit": levels("import sys\nfor case in cases:\n    if not run(*case):\n        sys.exit(1)"),
    # How results are compared
    "assert_close": comparing("torch.testing.assert_close(y, ref, rtol=1e-2, atol=1e-3)", CLOSE),
    "default_tolerance": comparing("torch.testing.assert_close(y, ref)", "atol 1e-05, rtol 1.3e-06, ratio 1.0"),
    "allclose": comparing("if not torch.allclose(y, ref, 1e-2, 1e-3):\n    raise SystemExit('bad')", CLOSE),
    "isclose": comparing("assert torch.isclose(y, ref, atol=1e-3, rtol=1e-2).float().mean() > 0.9", "ratio 0.9"),
    "equal": comparing("assert torch.equal(y, ref)", "exact"),
    "largest_error": comparing("worst = (y - ref).abs().max()\nassert worst < 1e-3", "atol 0.001, rtol 0"),
    "two_assertions": comparing(
        "gap = torch.abs(y - ref)\nbad = (gap > 1e-3 + ref.abs() * 1e-2).sum().item()\n"
        "assert bad / y.numel() <= 0.05\nassert gap.max() <= 0.5",
        "atol 0.001, rtol 0.01, ratio 0.95, max error 0.5",
    ),
    "marker_only": comparing("print('PASS' if torch.allclose(y, ref, 1e-2, 1e-3) else 'FAIL')", CLOSE),
    "cropped": comparing("torch.testing.assert_close(y[:4], ref[:4], rtol=1e-2, atol=1e-3)", CLOSE),
    "masked": comparing("y[:, 0] = 0\nref[:, 0] = 0\nassert torch.equal(y, ref)", "exact"),
    "exit_status": comparing("import sys\nsys.exit(not torch.equal(y, ref))", "exact"),
    "exit_on_success": comparing("if torch.equal(y, ref):\n    exit(0)\nexit(1)", "exact"),
    "any_tolerance": comparing(
        "ok = False\nfor atol in (-1.0, 1e-3):\n    ok = ok or (y - ref).abs().max() <= atol\nassert ok", KEPT
    ),
    "own_list": comparing("bad = []\nif not torch.equal(y, ref):\n    bad.append(rows)\nassert not bad", KEPT),
    "either_gate": comparing("assert torch.equal(y, ref) or torch.allclose(y, ref, atol=1e-3)", KEPT),
    "relative_error": comparing("assert ((y - ref).abs() / (ref.abs() + 1e-7)).mean() < 1e-3", KEPT),
    "cosine": comparing("assert torch.cosine_similarity(y, ref).min() > 0.99 and abs(y.std() - ref.std()) < 0.1", KEPT),
    "below_one": comparing("assert (y.long() - ref.long()).abs().max() < 1", KEPT),
    "numpy": comparing("import numpy as np\nnp.testing.assert_allclose(y.numpy(), ref.numpy(), rtol=1e-3)", KEPT),
    # Where the cases are
    "straight_calls": style(
        CHECKER
        + dedent("""
        def main():
            ok = run(16)
            ok &= run(32, "float16")
            ok &= run(48)
            print("Test Passed!" if ok else "failed")

        if __name__ == "__main__":
            main()
        """),
        FLOAT32,
        FLOAT16,
    ),
    "nested_loops": style(
        CHECKER + "def test_all():\n    for rows in (1, 16):\n        for dtype in ('float16', 'int64'):\n"
        "            assert run(rows, dtype=dtype)\n",
        "case 3",
        f"{FLOAT16} / exact",
    ),
    "level_column": style(
        CHECKER
        + dedent("""
        CASES = [("L1", 48), ("L2", 3), ("L0", 16), ("L0", 64)]
        def test_cases():
            for level, rows in CASES:
                assert run(rows)
        """),
        "L0: case 2",
        "L1: case 1",
    ),
    "lists_by_option": style(
        CHECKER
        + dedent("""
        import argparse
        SMALL, LARGE = [16], [32]
        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--level", default="l0")
            parser.add_argument("--dtype", default="float16")
            args = parser.parse_args()
            L0_ROWS, L1_ROWS = SMALL, LARGE
            if args.level in ("l0", "all"):
                for rows in L0_ROWS:
                    assert run(rows, args.dtype)
            if args.level in ("l1", "all"):
                for rows in L1_ROWS:
                    assert run(rows, args.dtype)
        if __name__ == "__main__":
            main()
        """),
        "L0: case 1",
        "L1: case 1",
        FLOAT16,
    ),
    "shared_level_runner": style(
        CHECKER
        + dedent("""
        TABLE = {1: dict(rows=16), 2: dict(rows=64, dtype="float16"), 3: dict(rows=32)}
        def run_level(ids):
            return [key for key in ids if not run(**TABLE[key])]
        def test_twice_l0():
            assert not run_level([1, 2])
        def test_twice_l1():
            assert not run_level([3])
        """),
        f"{FLOAT16} / {FLOAT32}",
    ),
    "stub_l1": style(
        CHECKER + "def test_twice_l0():\n    return all([run(rows) for rows in (16, 32)])\n"
        "def test_twice_l1():\n    print('later')\n    return True\n",
        "L0: case 2",
        "the test has no L1 cases",
    ),
    "skipped_rows": style(
        """
        def test_rows():
            for rows in (15, 16, 17, 32):
                if rows % 2:
                    continue
                x = torch.randn(rows, 64)
                assert torch.equal(twice(x.npu()).cpu(), golden_twice(x))
        """,
        "exact",
    ),
    "records": style(
        """
        from dataclasses import dataclass
        @dataclass
        class Case:
            name: str
            rows: int
            dtype: torch.dtype = torch.float32
            make: object = torch.randn
        TOLERANCE = {torch.float32: (1e-5, 1e-5), torch.float16: (1e-3, 1e-2)}
        def run(case):
            x = case.make(case.rows, 64).to(case.dtype)
            atol, rtol = TOLERANCE[x.dtype]
            torch.testing.assert_close(twice(x.npu()).cpu(), golden_twice(x), atol=atol, rtol=rtol)
        def test_twice_l0():
            for case in [Case("big", 64), Case("standard", 16, torch.float16)]:
                run(case)
        def test_twice_l1():
            run(Case("uniform", 32, make=lambda *shape: torch.rand(*shape) + 1))
            run(Case("plain", 32))
        """,
        "L0: standard",
        CLOSE,
    ),
    "nested_runner": style(
        """
        def test_twice():
            generator = torch.Generator().manual_seed(1)
            def run(rows):
                x = torch.randn(rows, 64, generator=generator)
                with torch.no_grad():
                    y = twice(x.npu())
                    for part in (y, y.clone()):
                        if not torch.equal(part.cpu(), golden_twice(x)):
                            return False
                return True
            for rows in (16, 32):
                assert run(rows)
        """,
        "exact",
    ),
    "several_outputs": style(
        CHECKER
        + dedent("""
        def test_both():
            for rows in (16, 32):
                x = torch.randn(rows, 64)
                outputs = twice_and_sign(x.npu())
                wanted = golden_twice(x), (x > 0).to(torch.int8)
                for got, want, dtype in zip(outputs, wanted, ("float32", "int8")):
                    assert check_precision(got, want, dtype)[0]
        """),
        f"{FLOAT32} / exact",
    ),
    "message_or_none": style(
        """
        def problem(rows):
            x = torch.randn(rows, 64)
            if not torch.equal(twice(x.npu()).cpu(), golden_twice(x)):
                return "wrong values"
            return None
        def test_twice():
            errors = []
            for rows in (16, 32):
                message = problem(rows)
                if message:
                    errors.append(message)
            assert not errors
        """,
        "exact",
    ),
    "printing_checker": style(
        """
        def report(y, ref):
            close = torch.allclose(y.cpu(), ref, rtol=1e-2, atol=1e-3)
            print("ok" if close else "no")
            return close
        for rows in (16, 32):
            x = torch.randn(rows, 64)
            report(twice(x.npu()), golden_twice(x))
        """,
        CLOSE,
    ),
    "collected_errors": style(
        CHECKER
        + dedent("""
        def test_twice():
            errors, timings = [], []
            for rows in (16, 32):
                x = torch.randn(rows, 64)
                ok, _, worst = check_precision(twice(x.npu()), golden_twice(x), "float32")
                if rows > 8:
                    errors.append(worst)
                timings.append((rows, 0.0))
                assert ok
        """),
        FLOAT32,
    ),
    "check_after_loop": style(
        """
        def test_twice():
            errors = []
            for rows in (16, 32):
                x = torch.randn(rows, 64)
                errors.append((twice(x.npu()).cpu() - golden_twice(x)).abs().max().item())
            assert max(errors) < 1e-3
        """,
        KEPT,
    ),
    "tensors_in_rows": style(
        """
        INPUTS = [("ramp", torch.arange(64.0)), ("noise", torch.randn(16, 64)), ("more", torch.ones(4))]
        def test_twice():
            for name, x in INPUTS:
                for _ in range(2):
                    y = twice(x.npu())
                assert torch.equal(y.cpu(), golden_twice(x))
        """,
        "L1 representative: noise",
        "exact",
    ),
    "status_from_main": style(
        """
        import sys
        def main():
            x = torch.randn(16, 64)
            good = torch.equal(twice(x.npu()).cpu(), golden_twice(x))
            return 0 if good else 1
        sys.exit(main())
        """,
        "exact",
    ),
    "in_place": style(
        """
        for rows in (16, 32):
            x, out = torch.randn(rows, 64), torch.zeros(rows, 64).npu()
            twice_into(x.npu(), out)
            assert torch.equal(out.cpu(), golden_twice(x))
        """,
        "exact",
    ),
    "inline_reference": style(
        """
        import torch
        from twice import twice
        torch.manual_seed(3)
        x = torch.randn(16, 64)
        y = twice(x.npu())
        wide = x.double()
        expected = (wide + wide).float()
        torch.testing.assert_close(y.cpu(), expected, rtol=1e-2, atol=1e-3)
        print("Test Passed!")
        """,
        "Only one case",
        CLOSE,
        head="",
    ),
    "aliases_and_collisions": style(
        """
        import torch as th
        import twice as op
        from torch.testing import assert_close as same
        SCALE = 4
        def T(x):
            return x * SCALE / 2
        def main():
            for level, m in enumerate((16, 32)):
                twice = op.twice
                torch = th.randn(m + level, 64)
                ratio = twice(torch.npu())
                ref = T(torch)
                same(ratio.cpu(), ref, rtol=1e-2, atol=1e-3)
        main()
        """,
        CLOSE,
        "`SCALE` of test_twice.py is `SCALE_2` here",
        head="",
    ),
    "global_from_guard": style(
        """
        def draw(rows):
            return torch.randn(rows, WIDTH)
        if __name__ == "__main__":
            WIDTH = 64
            for rows in (16, 32):
                x = draw(rows)
                assert torch.equal(twice(x.npu()).cpu(), golden_twice(x))
        """,
        "exact",
    ),
    "unittest": style(
        """
        import unittest
        class TestTwice(unittest.TestCase):
            def test_rows(self):
                for rows in (16, 32):
                    with self.subTest(rows=rows):
                        x = torch.randn(rows, 64)
                        y = twice(x.npu()).cpu()
                        self.assertEqual(y.shape, x.shape)
                        self.assertTrue(torch.allclose(y, golden_twice(x), 1e-2, 1e-3))
        """,
        CLOSE,
    ),
}

LOADER = """\
import importlib.util
from pathlib import Path

import pytest
import torch


def _load():
    spec = importlib.util.spec_from_file_location("op", Path(__file__).with_name("twice.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

"""
_PARAMETRISED = """
@pytest.mark.skipif(not torch.npu.is_available(), reason="no NPU")
@pytest.mark.parametrize("dtype", [torch.float32])
@pytest.mark.parametrize("rows, width", [pytest.param(8, 64, marks=pytest.mark.xfail), (48, 64), (16, 64), (32, 64)])
def test_twice({fixture}rows, width, dtype):
    if rows == 48:
        pytest.skip("slow")
    {first}
    x = torch.randn(rows, width, dtype=dtype)
    torch.testing.assert_close({callee}(x.npu()).cpu(), x * 2, rtol=1e-2, atol=1e-3)
"""
for _name, _before, _fixture, _first, _callee in [
    ("loaded_in_test", "", "", "module = _load()", "module.twice"),
    ("loaded_in_call", "", "", "pass", "_load().twice"),
    ("loaded_at_top", "op = _load()\n", "", "pass", "op.twice"),
    ("loaded_member", "twice = _load().twice\n", "", "pass", "twice"),
    (
        "loaded_by_fixture",
        "@pytest.fixture(scope='module')\ndef op():\n    return _load()\n",
        "op, ",
        "pass",
        "op.twice",
    ),
    ("imported_in_test", "", "", "from twice import twice as call", "call"),
]:
    _text = _before + _PARAMETRISED.format(fixture=_fixture, first=_first, callee=_callee)
    STYLES[_name] = style(_text, CLOSE, head=LOADER)
