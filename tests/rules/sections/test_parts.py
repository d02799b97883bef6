import pytest

from tests.harness import findings
from tests.rules.sections.folders import TEST, holding, in_example, in_operator, in_test, warnings

JIT = "@tilelang.jit(out_idx=[1], pass_configs=pass_configs)\n"
IMPORT = "from softsign import softsign\n"
DISABLE = "    tilelang.disable_cache()\n"
SUCCESS = '    print("Test Passed!")\n'
EXIT = "    if not ok:\n        sys.exit(1)\n"
GUARD = 'if __name__ == "__main__":\n    main()\n'
MASKS = TEST[TEST.index("    for probe in") : TEST.index("    finite =")]
SPARSE = '    x[3, ::17] = float("nan")\n'
GOLDEN = TEST[TEST.index("def golden_softsign") : TEST.index("def get_precision")]
PRECISION = TEST[TEST.index("def get_precision") : TEST.index("def check_precision")]
INLINE = "        assert ratio >= 0.99\n"

FAULTY = [
    ("TL701", in_operator(JIT, "")),
    ("TL701", in_example(JIT, "")),
    ("TL702", in_operator("", "\ndef golden_softsign(x):\n    return x\n")),
    ("TL702", in_operator("", "\ndef test_it():\n    pass\n")),
    ("TL702", in_operator("", "\nimport torch\ntorch.testing.assert_close(1, 1)\n")),
    ("TL710", in_test(IMPORT, "")),
    ("TL712", in_test(GOLDEN, "")),
    ("TL712", in_example("def golden_softsign(x):\n    return x / (1 + x.abs())", "", "golden_softsign(x)", "x / 2")),
    ("TL713", in_test(PRECISION, "")),
    ("TL713", in_test("def check_precision", "def unused")),
    ("TL713", in_example(INLINE, "", "((y - ref).abs() <= 2**-14 + 2**-9 * ref.abs()).float().mean()", "1")),
    ("TL714", in_test("test_softsign_l2", "illegal_inputs")),
    ("TL714", in_test("        ok &= _run_case(name, shape, dtype, block)", "        print(name)")),
    ("TL715", in_test(GUARD, "")),
    ("TL715", in_example('if __name__ == "__main__":', "if True:")),
    ("TL716", in_test('"--level"', '"--layer"')),
    ("TL716", in_test(', "boundary", "all"]', "]")),
    ("TL716", in_test("        test_softsign_l2()", "        pass")),
    ("TL717", in_test("PRECISION_", "")),
    ("TL717", in_test("BOUNDARY_", "L2_")),
    ("TL718", in_test(SUCCESS, "")),
    ("TL718", in_test("Test Passed!", "ALL TESTS PASSED")),
    ("TL718", in_example("Kernel Output Match!", "done")),
    ("TL719", in_test("ok &= test_softsign_l1()", "test_softsign_l1()")),
    ("TL719", in_test(EXIT, "")),
    ("TL719", in_example(INLINE, "")),
    ("TL721", in_test("    torch.manual_seed(0)\n", "")),
    ("TL722", in_test(DISABLE, "")),
    ("TL722", in_example("tilelang.cache.clear_cache()\n", "")),
    ("TL723", in_test(DISABLE, "", IMPORT, IMPORT + "tilelang.disable_cache()\n")),
    ("TL723", in_test(DISABLE, "    wipe()\n", IMPORT, IMPORT + "from tilelang.cache import clear_cache as wipe\n")),
    ("TL723", in_operator("", "tilelang.cache.clear_cache()\n")),
    ("TL723", in_example("cache.clear_cache", "disable_cache")),
    ("TL730", in_test(MASKS, "    assert torch.allclose(got, want, equal_nan=True)\n")),
    ("TL730", in_test(MASKS, "")),
    ("TL731", in_test(SPARSE, '    x[:] = float("nan")\n')),
    ("TL731", in_test(SPARSE, "    x.fill_(torch.nan)\n")),
    ("TL731", in_test(SPARSE, '    x = torch.full((64, 128), fill_value=-float("inf"))\n')),
    ("TL731", in_test(SPARSE, '    x = torch.ones(64, 128) * float("NaN")\n')),
    ("TL731", in_test(SPARSE, "", "(-8, 8)", '(float("nan"), float("nan"))')),
    ("TL733", in_example("Test pass!", "Test passed!")),
    ("TL733", in_test("    return good\n", '    print("Kernel Output Match!")\n    return good\n')),
    ("TL733", in_test(SUCCESS, "", EXIT, SUCCESS + EXIT)),
    ("TL733", in_test(SUCCESS, "", DISABLE, DISABLE + SUCCESS)),
    ("TL740", in_example("import torch\n", "import torch\nfrom softsign import VEC_NUM\n")),
    ("TL740", in_example("import torch\n", "import torch\nfrom sys import path\npath.append('.')\n")),
    ("TL741", in_example("import torch\n", "import torch\nCOVERAGE_NA = {}\n")),
    ("TL741", in_example("import torch\n", "import torch\ndef check_precision(): ...\n")),
    ("TL742", in_example(INLINE, "        torch.testing.assert_close(y, ref)\n")),
    ("TL743", in_example("for M, level in test_configs:", "with case as (M, level):")),
]

ADVISED = [
    ("TL703", in_operator("", '\nif __name__ == "__main__":\n    pass\n')),
    ("TL704", in_operator("def softsign", "def softsign_forward")),
    ("TL704", in_test("golden_softsign", "_golden")),
    ("TL705", in_operator("  # type: ignore", "")),
    ("TL706", in_operator("two vector units", "两个向量核")),
    ("TL711", in_test("sys.path.insert", "print")),
    ("TL716", in_test('default="l0"', 'default="all"')),
    ("TL720", in_test("    x[5] = 0.0\n", "    assert x.any()\n")),
    ("TL724", in_test("D-", "")),
    ("TL743", in_example('"L1")]', '"L1"), (256, "L1")]')),
    ("TL743", in_example("test_configs = [", 'test_configs: list = [(32, "L0"), ')),
    ("TL744", in_example("Init successful!", "built")),
]

SOUND = [
    in_operator(),
    in_example(),
    in_operator(JIT, "", "", "\nsoftsign = tilelang.jit(out_idx=[1])(softsign)\n"),
    in_operator("import tilelang\n", "import tilelang\nfrom tilelang import jit as build\n", "@tilelang.jit", "@build"),
    in_operator(JIT, "", "", "\ndef run():\n    return tilelang.compile(softsign(1, 1, 1, 1))\n"),
    in_operator("", '\nif __name__ == "__main__":\n    tilelang.disable_cache()\n    print("Test Passed!")\n'),
    in_operator("", "\ndef _ref_count(x):\n    return x\n", "    rows =", "    _ref_count(1)\n    rows ="),
    in_operator("", "\ndef prefer_rows(x):\n    return x\n"),
    in_operator("", "\ndef reset():\n    tilelang.cache.clear_cache()\n"),
    in_operator("", "\nfrom pool import clear_cache\nclear_cache()\n"),
    in_test(IMPORT, "import softsign as op\nsoftsign = op.softsign\n"),
    in_test(IMPORT, "from .softsign import softsign\n"),
    in_test(IMPORT, "from ops.softsign import softsign\n"),
    in_test(IMPORT, "import importlib\nsoftsign = importlib.import_module('softsign').softsign\n"),
    in_test("golden_softsign", "_golden"),
    in_test("golden_softsign", "softsign_ref"),
    in_test(GOLDEN, "from references import golden_softsign\n"),
    in_test(GOLDEN, "golden_softsign = torch.nn.functional.softsign\n"),
    in_example("golden_softsign", "on_host"),
    in_test(PRECISION, "from common import get_precision\n"),
    in_test("check_precision", "_compare", "get_precision", "_limits"),
    in_test("test_softsign_", "test_"),
    in_test("test_softsign_l1", "test_softsign_L1_shapes"),
    in_test(GUARD, "if '__main__' == __name__:\n    sys.exit(main())\n"),
    in_test("def main():", "def run_all():", "    main()", "    run_all()"),
    in_test("def main():", 'if __name__ == "__main__":', GUARD, ""),
    in_test("        test_softsign_l2()", '        globals()["test_softsign_" + level]()'),
    in_test("        test_softsign_l2()", "        LATER[0]()", "def main", "LATER = [test_softsign_l2]\ndef main"),
    in_test('["l0", "l1", "l2", "boundary", "all"]', '[*LEVELS, "all"]'),
    in_test("Test Passed!", "KERNEL OUTPUT MATCH!"),
    in_test('print("Test Passed!")', "print(DONE)", "def main", 'DONE = "Test Passed!"\ndef main'),
    in_test(EXIT, "    assert ok\n"),
    in_test(EXIT + SUCCESS, '    if ok:\n        print("Test Passed!")\n    sys.exit(0 if ok else 1)\n'),
    in_test(EXIT + SUCCESS, '    if ok:\n        print("Test Passed!")\n        sys.exit(0)\n    sys.exit(1)\n'),
    in_test(EXIT + SUCCESS, '    if ok:\n        print("Test Passed!")\n    else:\n        raise SystemExit(1)\n'),
    in_test(EXIT + SUCCESS, '    print("Test Passed!" if ok else "failed")\n    sys.exit(0 if ok else 1)\n'),
    in_test(
        'in ("l0", "all"):\n        ok &= test_softsign_l0()',
        '== "l0":\n        assert test_softsign_l0()\n        print("Test Passed!")\n        return',
    ),
    in_test(
        "ok &= test_softsign_l1()", "test_softsign_l1()", "span)\n    return ok", "span)\n    assert ok\n    return ok"
    ),
    in_test("torch.manual_seed(0)", "seed_everything(0)"),
    in_test("import tilelang\n", "import tilelang as tl\n", "tilelang.disable", "tl.disable"),
    in_test(MASKS, MASKS + "    torch.allclose(got, want, equal_nan=True)\n"),
    in_test(MASKS, "    assert torch.equal(got.isnan(), want.isnan())\n"),
    in_test(MASKS, "", SPARSE, ""),
    in_test(SPARSE, SPARSE + '    everywhere = torch.full((64, 128), float("nan"))\n'),
    in_test("(-8, 8)", '(float("nan"), float("nan"))'),
    in_test(SPARSE, '    for v in SPECIAL: x[3, 0] = float(v)\n    z = torch.full((64, 128), float("nan"))\n'),
    in_test(SPARSE, '    out = torch.full((64, 128), float("nan"))\n'),
    in_test(SPARSE, '    z = torch.full((64, 128), float("nan"))\n    check_precision(z.cpu(), x, "float16")\n'),
    in_test(SPARSE, '    x[0].fill_(float("nan"))\n'),
    in_test(SPARSE, "", "    wide = x.float()\n", '    wide = torch.full(x.shape, float("-inf"))\n'),
    in_example("import torch\n", "import torch\nfrom torch.nn.functional import softsign as native\n"),
    in_example(
        INLINE,
        "        _verify(y, ref)\n",
        "def golden",
        "def _verify(a, b):\n    torch.testing.assert_close(a, b)\ndef golden",
    ),
    in_example("test_configs", "cases"),
    in_example("Test pass!", "Test passed!", ', (128, "L1")', ""),
    in_example("((y - ref).abs() <= 2**-14 + 2**-9 * ref.abs()).float().mean()", "matching_share(y, ref)"),
]


@pytest.mark.parametrize(("code", "example"), FAULTY)
def test_one_fault_gives_one_rule(code, example):
    assert warnings(example) == [code]


@pytest.mark.parametrize("example", SOUND)
def test_other_ways_of_writing_a_part_are_accepted(example):
    assert warnings(example) == []


@pytest.mark.parametrize(("code", "example"), ADVISED)
def test_house_style_is_advice(code, example):
    assert findings(code, example)
    assert not findings(code, holding(example.path, {**in_test().files}[example.path]))
    assert warnings(example) == []


def test_chinese_in_a_string_is_not_a_comment():
    assert not findings("TL706", in_operator("", 'NOTE = "# 说明"\n'))


def test_an_empty_merged_example_is_told_what_it_lacks():
    assert warnings(holding("example_softsign.py", "")) == ["TL701", "TL712", "TL713", "TL715", "TL722"]
