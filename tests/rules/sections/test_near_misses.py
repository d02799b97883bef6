"""For each rule, code that comes close to its fault without having it."""

from collections import Counter

import pytest

from tests.harness import findings
from tests.rules.sections.folders import OPERATOR, TEST, in_example, in_operator, in_test
from tests.rules.sections.test_parts import (
    ADVISED,
    DISABLE,
    EXIT,
    FAULTY,
    GOLDEN,
    GUARD,
    IMPORT,
    INLINE,
    JIT,
    MASKS,
    PRECISION,
    SPARSE,
    SUCCESS,
)
from tl_lint.rules import Example

TORCH = "import torch\n"
PATH = "sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))\n"
SEED = "    torch.manual_seed(0)\n"
CLEAR = "tilelang.cache.clear_cache()\n"
CHOICES = '["l0", "l1", "l2", "boundary", "all"]'
L2 = TEST[TEST.index("def test_softsign_l2") : TEST.index("def test_softsign_boundary")]
BOUNDARY = TEST[TEST.index("def test_softsign_boundary") : TEST.index("def main")]
L1_BODY = TEST[TEST.index("    ok = True\n    for shape, dtype, block, span") : TEST.index("def test_softsign_l2")]
MARKERS = ("[PRECISION_FAIL]", "failed", "[PRECISION_{verdict}]", "{verdict}")
CASES = 'test_configs = [(64, "L0"), (128, "L1")]'
RATIO = "((y - ref).abs() <= 2**-14 + 2**-9 * ref.abs()).float().mean()"
LAST = '    print("Kernel Output Match!")\n'
ANNOTATION = "X: T.Tensor((M, N), dtype),  # type: ignore"


def beside(name, imports):
    """The merged example with these imports, in a folder that holds one more file."""
    example = in_example(TORCH, TORCH + imports)
    return example._replace(beside={**example.beside, name: ""})


NEAR_MISSES = {
    "TL701": [
        in_operator(JIT, "@tilelang.jit\n"),
        in_operator("import tilelang\n", "from tilelang import *\n", "@tilelang.jit", "@jit"),
        in_example(JIT, "", "softsign(M, 128, 64, 128)", "tilelang.compile(softsign(M, 128, 64, 128))"),
        Example("from _kernel import softsign\n", "softsign.py", {"_kernel.py": OPERATOR, "test_softsign.py": TEST}),
    ],
    "TL702": [
        in_operator("", "\ndef latest_rows(x):\n    return x\n"),
        in_operator("", "\ndef refine(x):\n    return x\n"),
        in_operator("", "\n@T.macro\ndef test_bit(x):\n    return x\n"),
        in_operator("", '\nif __name__ == "__main__":\n    torch.testing.assert_close(1, 1)\n'),
        in_operator("", "\ndef is_unit(x):\n    return torch.allclose(x, x.sign())\n"),
    ],
    "TL703": [
        in_operator("", '\nif __name__ != "__main__":\n    pass\n'),
        in_operator("", '\nUSAGE = """\nif __name__ == "__main__":\n    pass\n"""\n'),
    ],
    "TL704": [
        in_operator("def softsign", "def build", "", "\nsoftsign = build\n"),
        in_test(GOLDEN, "from references import golden_softsign\n"),
        in_test(PRECISION, "import common\n", "= get_precision(", "= common.get_precision("),
    ],
    "TL705": [
        in_operator("type: ignore", "pyright: ignore[reportInvalidTypeForm]"),
        in_operator(ANNOTATION, "X: T.Tensor(\n            (M, N), dtype\n        ),  # type: ignore"),
        in_operator("", "\ndef run(x: torch.Tensor):\n    return x\n"),
    ],
    "TL706": [
        in_operator("Softsign activation", "激活函数"),
        in_operator("two vector units", "2 × 128 µs → vector units"),
    ],
    "TL710": [
        in_test(IMPORT, "from . import softsign\n"),
        in_test(IMPORT, "from softsign import *\n"),
        in_test(IMPORT, 'softsign = load(HERE / "softsign.py").softsign\n'),
    ],
    "TL711": [
        in_test(PATH, "from sys import path\npath.append(os.path.dirname(__file__))\n"),
        in_test(PATH, "sys.path[:0] = [os.path.dirname(__file__)]\n"),
        in_test(PATH, "", IMPORT, "from .softsign import softsign\n"),
    ],
    "TL712": [
        in_test(GOLDEN, "from references import *\n"),
        in_test(GOLDEN, "import oracle\n", "golden_softsign(", "oracle.reference("),
        in_test(GOLDEN, "golden_softsign = lambda x: x / (1 + x.abs())\n"),
    ],
    "TL713": [
        in_test(PRECISION, "from common import *\n"),
        in_test(PRECISION, "get_precision = LIMITS.get\n"),
        in_test(PRECISION, "import common\n", "= get_precision(", "= common.get_precision("),
        in_example(RATIO, "torch.equal(y, ref)"),
    ],
    "TL714": [
        in_test(L2, 'def test_softsign_l2():\n    print("later")\n'),
        in_test("test_softsign_", "run_"),
        in_test("test_softsign_boundary", "_test_boundary_values"),
    ],
    "TL715": [
        in_test(GUARD, "if '__main__' == __name__:\n    main()\n"),
        in_test(GUARD, GUARD + "else:\n    pytestmark = []\n"),
        in_example("", "\ndef unused():\n    pass\n"),
    ],
    "TL716": [
        in_test(CHOICES, '("L0", "L1", "L2", "Boundary", "ALL")', 'default="l0"', 'default="L0"'),
        in_test(f", choices={CHOICES}", ""),
        in_test('"--level"', '"-l", "--level"'),
        in_test(L2, 'def test_softsign_l2():\n    print("later")\n', "        test_softsign_l2()", "        pass"),
        in_test("    level = cli", '    cli.add_argument("--mode", default="all", choices=["all"])\n    level = cli'),
    ],
    "TL717": [
        in_test(*MARKERS, "def main", 'TAG = "PRECISION"\ndef main'),
        in_test(*MARKERS, IMPORT, IMPORT + "from shared import report\n", "    return good", "    return report(good)"),
        in_test(L2, "def test_softsign_l2():\n    pass\n", BOUNDARY, "def test_softsign_boundary():\n    pass\n"),
    ],
    "TL718": [
        in_test(SUCCESS, '    print(f"{level}: Test Passed!")\n'),
        in_test(SUCCESS, '    logging.info("test passed!")\n'),
        in_test(SUCCESS, '    print("ALL TESTS PASSED")\n' + SUCCESS),
        in_example("Kernel Output Match!", "Kernel output matches"),
    ],
    "TL719": [
        in_test(EXIT, "    if not ok:\n        raise RuntimeError(level)\n"),
        in_test("ok &= test_softsign_l1()", "assert test_softsign_l1()"),
        in_test("def test_softsign_l2():\n", "def test_softsign_l2():\n    return bool(L1_CASES)\n"),
        in_test("ok &= test_softsign_l1()", "test_softsign_l1()", "span)\n    return ok", "span)\n    SEEN.append(ok)"),
    ],
    "TL720": [
        in_test("        print(f\"[BOUNDARY_{'PASS'", "        assert good\n        print(f\"[BOUNDARY_{'PASS'"),
        in_test("    x[5] = 0.0\n", "    if not x.any():\n        sys.exit(0)\n"),
    ],
    "TL721": [
        in_test(SEED, "    rng = np.random.default_rng(0)\n"),
        in_test(SEED, "    rng = np.random.default_rng(seed=0)\n"),
        in_example(SEED, "", "torch.randn(M, 128)", "torch.ones(M, 128)"),
    ],
    "TL722": [
        in_test(DISABLE, "    from tilelang import disable_cache as fresh\n    fresh()\n"),
        in_test(DISABLE, "", GUARD, GUARD.replace("    main", DISABLE + "    main")),
        in_example(CLEAR, "from tilelang.cache import clear_cache\nclear_cache()\n"),
    ],
    "TL723": [
        in_test(DISABLE, "", GUARD, GUARD.replace("    main", DISABLE + "    main")),
        in_test("def main", "def setup_module():\n" + DISABLE + "def main"),
        in_test(DISABLE, DISABLE + "    pool.clear_cache()\n"),
        in_operator("", "\nfresh = lambda: tilelang.disable_cache()\n"),
        in_example(CLEAR, "if not KEEP:\n    " + CLEAR),
    ],
    "TL724": [
        in_test("D-", "", L1_BODY, '    print("later")\n'),
        in_test("D-", "", "COVERAGE_NA = {}", 'COVERAGE_NA = {f"D-DTYPE-{name}": "" for name in SKIPPED}'),
    ],
    "TL730": [
        in_test(MASKS, "    torch.allclose(got, want, equal_nan=False)\n", SPARSE, ""),
        in_test(MASKS, "    assert torch.equal(torch.isfinite(got), torch.isfinite(want))\n"),
        in_test(MASKS, "    check_masks(got, want)\n", IMPORT, IMPORT + "from shared import check_masks\n"),
    ],
    "TL731": [
        in_test(SPARSE, '    x[1:] = float("nan")\n'),
        in_test(SPARSE, '    x = x.masked_fill(x > 1, float("nan"))\n    z = torch.full((4,), float("inf"))\n'),
        in_test(SPARSE, '    mask = torch.full((64, 128), float("-inf"))\n'),
        in_test(SPARSE, '    x = torch.full((64, 128), float("1e4"))\n'),
        in_test(SPARSE, '    worst = len(x) * float("inf")\n'),
        in_test(SPARSE, '    row["limit"] = float("inf")\n'),
        in_test(SPARSE, "    x.fill_(torch.nan)\n", IMPORT, IMPORT + "from not_checked_out import special_inputs\n"),
    ],
    "TL733": [
        in_example(LAST, LAST + '    print(f"last ratio: {ratio}")\n'),
        in_example(LAST, LAST + "    for _ in range(10):\n        kernel(x.npu())\n"),
        in_example(LAST, LAST + "    def unused():\n        assert torch.equal(y, ref)\n"),
        in_example('print(f"Test pass! {ratio}")', 'print("Test passed!")\n        break'),
        in_test(SUCCESS, "    announce()\n", "def main", "def announce():\n" + SUCCESS + "def main"),
    ],
    "TL740": [
        beside("utils.py", "from tilelang.utils import tensor\n"),
        beside("profiler.py", "import tilelang.profiler\n"),
        beside("path.py", "from os.path import join\n"),
        beside("notes.txt", "import notes\n"),
        in_example(TORCH, TORCH + "import sys\nsys.stdout.flush()\n"),
    ],
    "TL741": [
        in_example(TORCH, TORCH + "ALL_CASES = []\n"),
        in_example(TORCH, TORCH + "def fits_l0a(size): ...\n"),
        in_example(SEED, SEED + '    parser.add_argument("--log-level")\n'),
    ],
    "TL742": [
        in_example(INLINE, INLINE + "        assert torch.allclose(y, ref)\n"),
        in_example(INLINE, "        # in place of torch.testing.assert_close(y, ref)\n" + INLINE),
    ],
    "TL743": [
        in_example(CASES, "test_configs = [(size, 'L0') for size in SIZES]"),
        in_example(CASES, CASES.replace(" =", ": list[tuple] =")),
        in_example("for M, level in test_configs:", "for at, (M, level) in enumerate(test_configs):"),
        in_example('if __name__ == "__main__":', "def main():", "", '\nif __name__ == "__main__":\n    main()\n'),
    ],
    "TL744": [
        in_example('print("Init successful!")', 'print(f"{level}: Init successful!")'),
        in_example('print("Init successful!")', "print(READY)", TORCH, TORCH + 'READY = "Init successful!"\n'),
    ],
}


@pytest.mark.parametrize(("code", "example"), [(code, each) for code, cases in NEAR_MISSES.items() for each in cases])
def test_a_near_miss_is_not_reported(code, example):
    assert findings(code, example) == []


@pytest.mark.parametrize("imports", ["import utils\n", "from .utils import f\n", "from project.utils import f\n"])
def test_a_sibling_that_shares_its_name_with_a_library_module_is_still_reported(imports):
    assert len(findings("TL740", beside("utils.py", imports))) == 1


def test_each_rule_has_more_silent_cases_than_firing_ones():
    firing = Counter(code for code, _ in (*FAULTY, *ADVISED))
    assert [code for code, count in firing.items() if len(NEAR_MISSES.get(code, ())) <= count] == []
