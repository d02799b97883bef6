import pytest

from tests.harness import by_rule
from tests.rules.integrations.trees import (
    CHECKOUT,
    FRONT_END,
    GENERATOR,
    GUIDE,
    REGISTRY,
    TILE_TEST,
    check,
    codes,
    edited,
    without,
)

SCALAR_FORM = "TIR_DEFINE_TL_BUILTIN(ascend_adds).set_num_inputs(3);"
BRANCH = 'if (op->op.same_as(tl::ascend_add())) Print("Add");'
SKIP = '@pytest.mark.skipif(not HAS_NPU, reason="needs an NPU")\n'
NEW_FUNCTION = '\n\ndef mul(dst, a, b):\n    return binary_op(dst, a, b, "mul")\n'
UNREGISTERED = {FRONT_END: ["TL950"], REGISTRY: ["TL950"]}
UNGENERATED = {FRONT_END: ["TL951"], GENERATOR: ["TL951"]}


@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        (REGISTRY, (SCALAR_FORM, ""), UNREGISTERED),
        (REGISTRY, (SCALAR_FORM, "// " + SCALAR_FORM), UNREGISTERED),
        (REGISTRY, (SCALAR_FORM, f"#if 0\n{SCALAR_FORM}\n#endif"), UNREGISTERED),
        (REGISTRY, ("ascend_atomic_add", "ascend_atomic"), UNREGISTERED),
        (GENERATOR, (BRANCH, ""), UNGENERATED),
        (GENERATOR, (BRANCH, f"/* {BRANCH} */"), UNGENERATED),
        (GUIDE, ("T.tile.add(", "T.tile.add_rows("), {FRONT_END: ["TL952"]}),
        (TILE_TEST, ("T.tile.add(", "# T.tile.add("), {FRONT_END: ["TL953"]}),
        (TILE_TEST, (SKIP, ""), {TILE_TEST: ["TL954"]}),
        (TILE_TEST, ("assert build()", "torch.ones(1).npu()"), {TILE_TEST: ["TL954"]}),
        (TILE_TEST, ("torch.zeros", "torch.empty"), {TILE_TEST: ["TL955"]}),
        (FRONT_END, ("", NEW_FUNCTION), {FRONT_END: ["TL950", "TL952", "TL953"], REGISTRY: ["TL950"]}),
    ],
)
def test_a_broken_link_shows_in_the_files_that_can_mend_it(path, change, expected):
    assert codes(edited(CHECKOUT, path, *change)) == expected


# Under the rule that each comes nearest to breaking.
ACCEPTED = {
    "TL950": [
        CHECKOUT,
        edited(CHECKOUT, REGISTRY, SCALAR_FORM, 'TVM_REGISTER_OP("tl.ascend_adds");'),
        edited(CHECKOUT, REGISTRY, "(ascend_adds)", "(\n    ascend_adds)"),
        edited(edited(CHECKOUT, REGISTRY, SCALAR_FORM, ""), "src/op/scalar.cc", "", SCALAR_FORM),
        edited(CHECKOUT, FRONT_END, "", NEW_FUNCTION.replace("def mul", "def _mul")),
        edited(CHECKOUT, FRONT_END, "", "\n\ndef any_op(dst, a, name):\n    return binary_op(dst, a, a, name)\n"),
        edited(CHECKOUT, REGISTRY, SCALAR_FORM, f"#if 0\n#else\n{SCALAR_FORM}\n#endif"),
    ],
    "TL951": [
        edited(CHECKOUT, GENERATOR, BRANCH, 'if (name == "tl.ascend_add") Print("Add");'),
        without(CHECKOUT, GENERATOR),
    ],
    "TL952": [
        edited(without(CHECKOUT, GUIDE), "docs/Programming Guide.md", "", CHECKOUT[GUIDE]),
        edited(without(CHECKOUT, GUIDE), "docs/api/tile.rst", "", CHECKOUT[GUIDE]),
        edited(CHECKOUT, FRONT_END, "", "\n\ndef round_up(n):\n    return n + -n % 32\n"),
    ],
    "TL953": [
        edited(CHECKOUT, TILE_TEST, "T.tile.add(", 'getattr(T.tile, "add")('),
        edited(without(CHECKOUT, TILE_TEST), "testing/python/a/b/test_more.py", "", CHECKOUT[TILE_TEST]),
        edited(CHECKOUT, FRONT_END, "", NEW_FUNCTION.replace("def mul", "@deprecated\ndef plus").replace("mul", "add")),
    ],
    "TL954": [
        edited(CHECKOUT, TILE_TEST, SKIP, "pytestmark = " + SKIP[1:]),
        edited(CHECKOUT, TILE_TEST, SKIP, "needs_npu = " + SKIP[1:] + "@needs_npu\n"),
        edited(CHECKOUT, TILE_TEST, SKIP, 'pytest.importorskip("torch_npu")\n'),
        edited(CHECKOUT, TILE_TEST, SKIP, "", "def run():\n", "def run():\n    if not HAS_NPU: pytest.skip()\n"),
        edited(
            CHECKOUT, TILE_TEST, SKIP + "def test_accumulates():\n ", SKIP + "class TestSum:\n def test_it(self):\n "
        ),
        edited(edited(CHECKOUT, TILE_TEST, SKIP, ""), "testing/conftest.py", "", "pytest.skip()"),
        edited(without(CHECKOUT, REGISTRY), TILE_TEST, SKIP, ""),
    ],
    "TL955": [
        edited(CHECKOUT, TILE_TEST, "torch.zeros", "torch.empty", "    build()(", "    total.zero_()\n    build()("),
        edited(without(CHECKOUT, REGISTRY), TILE_TEST, "torch.zeros", "torch.empty"),
    ],
}


@pytest.mark.parametrize(("code", "tree"), by_rule(ACCEPTED))
def test_whole_chains_and_other_layouts_are_silent(code, tree):
    assert codes(tree) == {}, code


def test_the_message_names_the_op_that_an_f_string_builds():
    tree = edited(CHECKOUT, REGISTRY, SCALAR_FORM, "")
    assert "`T.tile.add` can emit `tl.ascend_adds`" in check(tree, FRONT_END)[0].message
    assert "`TIR_DEFINE_TL_BUILTIN(ascend_adds)` for `T.tile.add`" in check(tree, REGISTRY)[0].message
