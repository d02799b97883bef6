import re
import sys
from contextlib import nullcontext

import pytest

from tests.harness import findings
from tests.rules.sections.folders import (
    MERGED,
    OPERATOR,
    TEST,
    fixed,
    holding,
    in_example,
    in_operator,
    in_test,
    warnings,
)
from tl_lint.base.findings import Safety
from tl_lint.rules import Example

IMPORT = "from softsign import softsign\n"
DISABLE = "    tilelang.disable_cache()\n"
FIRST = "def main():\n"
DISABLED_FIRST = TEST.replace(DISABLE, "").replace(FIRST, FIRST + DISABLE)
WITHOUT_MAIN = TEST[: TEST.index("\n\ndef main")]


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        (in_test(DISABLE, ""), DISABLED_FIRST),
        (in_test(DISABLE, "", IMPORT, IMPORT + "\ntilelang.disable_cache()\n"), DISABLED_FIRST),
        (
            in_test(DISABLE, "", IMPORT, IMPORT + "tilelang.cache.clear_cache()\ntilelang.disable_cache()\n"),
            DISABLED_FIRST,
        ),
        (in_test(IMPORT, IMPORT + "tilelang.cache.clear_cache()\n"), TEST),
        (in_test("disable_cache", "cache.clear_cache"), TEST),
        (in_test("Test Passed!", "ALL TESTS PASSED"), TEST),
        (in_test('\n\nif __name__ == "__main__":\n    main()\n', ""), TEST),
        (in_test('if __name__ == "__main__":\n    main()', "main()"), TEST),
        (in_test("sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))\n", ""), TEST),
        (in_operator("  # type: ignore", ""), OPERATOR),
        (in_operator("as T\n", "as T\n\ntilelang.cache.clear_cache()\n"), OPERATOR),
        (in_example("\ntilelang.cache.clear_cache()\n", ""), MERGED),
        (in_example("cache.clear_cache", "disable_cache"), MERGED),
        (in_example("\ntilelang.cache.clear_cache()\n", "", "    torch.manual", DISABLE + "    torch.manual"), MERGED),
        (in_example("Test pass!", "Test Passed!"), MERGED),
        (in_example("    torch.manual_seed(0)\n", ""), MERGED),
    ],
)
@pytest.mark.parametrize("unit", ["    ", "\t", " "], ids=["spaces", "tab", "one-space"])
def test_a_fix_restores_the_file_in_its_own_indentation(example, expected, unit):
    def indented(text):
        return re.sub(r"(?m)^(?:    )+", lambda match: unit * (len(match[0]) // 4), text)

    assert fixed(example.with_text(indented(example.text))) == indented(expected)


def test_a_removed_call_leaves_its_comment():
    text = fixed(in_test(IMPORT, IMPORT + "tilelang.cache.clear_cache()  # 清理 stale builds\n"))
    assert IMPORT + "# 清理 stale builds\n" in text


def test_a_block_is_not_left_empty():
    assert "if STALE:\n    pass\n" in fixed(in_test(IMPORT, IMPORT + "if STALE:\n    tilelang.cache.clear_cache()\n"))


def test_a_missing_import_is_added_after_the_docstring():
    text = fixed(in_test("import tilelang\n", "", DISABLE, ""))
    assert '"""\n\nimport tilelang\nimport argparse\n' in text
    assert DISABLE in text


def test_the_call_follows_an_import_inside_main():
    assert "    import tilelang\n" + DISABLE in fixed(
        in_test("import tilelang\n", "", DISABLE, "    import tilelang\n")
    )


def test_the_alias_of_the_file_is_used():
    assert "    tl.disable_cache()\n" in fixed(in_test("import tilelang\n", "import tilelang as tl\n", DISABLE, ""))


@pytest.mark.parametrize(
    "example",
    [
        in_test(DISABLE, "", IMPORT, IMPORT + "x = 1; tilelang.disable_cache()\n"),
        in_test("Test Passed!", "3 of 5 tests passed"),
        in_test("test_softsign_l0", "smoke"),
        in_example("Test pass!", "Test passed!", '    print("Kernel Output Match!")\n', ""),
        holding("test_softsign.py", WITHOUT_MAIN + "\ntest_softsign_l0()\n"),
    ],
)
def test_what_is_not_mechanical_has_no_fix(example):
    assert warnings(example)
    assert fixed(example) == example.text


def test_a_test_with_l0_alone_is_completed():
    text = TEST[: TEST.index("\n\n# (shape, dtype")].replace("import argparse\n", "")
    completed = fixed(holding("test_softsign.py", text))
    assert warnings(holding("test_softsign.py", completed)) == []


@pytest.mark.parametrize(("verdict", "output"), [("True", "Test Passed!\n"), ("False", "")])
def test_the_generated_main_acts_on_the_verdict(verdict, output, monkeypatch, capsys):
    text = fixed(
        holding("test_softsign.py", f"import softsign\n\n\ndef test_softsign_l0():\n    return bool({verdict})\n")
    )
    stand_in = type("module", (), {"disable_cache": staticmethod(lambda: None)})
    monkeypatch.setattr("sys.argv", ["test_softsign.py"])
    monkeypatch.setattr("sys.path", [*sys.path])
    for module in ("tilelang", "softsign"):
        monkeypatch.setitem(sys.modules, module, stand_in)
    with nullcontext() if output else pytest.raises(SystemExit, match="1"):
        exec(text, {"__name__": "__main__", "__file__": "test_softsign.py"})
    assert capsys.readouterr().out == output


def test_deleting_the_cache_and_changing_inputs_are_unsafe():
    assert findings("TL722", in_example("tilelang.cache.clear_cache()\n", ""))[0].fix.safety is Safety.UNSAFE
    assert findings("TL721", in_test("    torch.manual_seed(0)\n", ""))[0].fix.safety is Safety.UNSAFE
    assert findings("TL722", in_test(DISABLE, ""))[0].fix.safety is Safety.SAFE


def test_a_stub_has_a_legal_name_whatever_the_file_is_called():
    test = "import importlib\nop = importlib.import_module('soft-sign')\n\n\ndef test_l0():\n    op.run()\n"
    example = Example(test, "test_soft-sign.py", {"soft-sign.py": OPERATOR})
    assert "def test_soft_sign_l1():" in fixed(example, "TL714")
