"""xLLM's parts are found wherever they stand, and a layout that is not understood is reported."""

import pytest

from tests.harness import by_rule
from tests.rules.integrations.trees import (
    CHECKOUT,
    CMAKE,
    FRONT_END,
    GENERATOR,
    KERNEL,
    KERNELS,
    REGISTRY,
    WRAPPER,
    WRAPPERS,
    XLLM,
    check,
    codes,
    edited,
    without,
)

CLASS, BODY = KERNEL.replace("/kernels/", "/aot/"), "xllm/python/kernels_npu/tilelang/row_sum.py"
_BODY, _DECORATOR, _CLASS = XLLM[KERNEL].partition("@register_kernel")
_SPEC_IMPORT = "from ....common.spec import DispatchField, KernelSpec, TilelangKernel, register_kernel\n"
_BODY_IMPORT = "from xllm.python.kernels_npu.tilelang.row_sum import PASS_CONFIGS, WIDTHS, build_row_sum_kernel\n"
SPLIT = {
    **{path: text for path, text in XLLM.items() if not path.startswith(KERNELS)},
    CLASS: f"import tilelang\n{_BODY_IMPORT}{_SPEC_IMPORT}\n\n{_DECORATOR}{_CLASS}",
    BODY: _BODY.replace(_SPEC_IMPORT, ""),
    BODY.replace("row_sum", "utils"): XLLM[KERNELS + "utils.py"],
}


def moved(tree, old, new):
    return {path.replace(old, new): text for path, text in tree.items()}


LAYOUTS = {
    "one file": XLLM,
    "class and body": SPLIT,
    "another folder of classes": moved(SPLIT, "/aot/", "/descriptors/"),
    "classes outside the compiler": moved(SPLIT, "compiler/tilelang/", "codegen/dsl/"),
    "another folder of wrappers": moved(SPLIT, WRAPPERS, "xllm/runtime/npu/"),
    "a renamed package": moved(XLLM, "xllm/", "engine/"),
    "a repository named xllm": {f"xllm/{path}": text for path, text in SPLIT.items()},
}
PLANTED = [
    ("class", '"row_width": 64, ', "", {"class": ["TL904"]}),
    ("class", '"small"', '"w512"', {"class": ["TL905"]}),
    ("class", ", config=PASS_CONFIGS", "", {"class": ["TL908"]}),
    ("cmake", "NAME row_sum ", "NAME rowsum ", {"class": ["TL910"], "cmake": ["TL910", "TL913"]}),
    ("wrapper", "RowSumDType{", "RowSumKind{", {"wrapper": ["TL924"]}),
    ("wrapper", "// BODY", "x.clone();", {"wrapper": ["TL920"]}),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_planted_faults_are_found_in_every_layout(layout):
    tree = LAYOUTS[layout]
    marks = {"class": "@register_kernel", "cmake": "cc_library", "wrapper": "// BODY"}
    paths = {part: next(path for path in tree if mark in tree[path]) for part, mark in marks.items()}
    assert codes(tree) == {}
    for part, old, new, expected in PLANTED:
        assert codes(edited(tree, paths[part], old, new)) == {paths[each]: expected[each] for each in expected}


def test_pass_configs_that_only_the_body_names_count():
    assert codes(edited(SPLIT, CLASS, ", config=PASS_CONFIGS", "", "PASS_CONFIGS, ", "")) == {CLASS: ["TL908"]}


def test_a_parallel_loop_is_reported_in_the_body():
    tree = edited(SPLIT, BODY, "T.copy(total, Y)", "for i in T.Parallel(8): Y[i] = total[i]")
    assert codes(tree) == {BODY: ["TL909"]}


def test_a_variant_that_overflows_is_reported_where_it_is_shipped():
    assert check(SPLIT, CLASS, "TL4") == []
    tree = edited(SPLIT, CLASS, '"row_width": 64', '"row_width": 8192')
    (finding,) = check(tree, CLASS, "TL401")
    assert "build_row_sum_kernel(row_width, dtype)" in tree[CLASS].split("\n")[finding.span.line - 1]
    assert "row_width=8192" in finding.message
    assert finding.related[0].path.as_posix().endswith(BODY)


def test_the_body_alone_gets_the_overflow_of_a_shipped_variant(project):
    for name, text in edited(SPLIT, CLASS, '"row_width": 64', '"row_width": 8192').items():
        project.write(name, text)
    (finding,) = project.findings(BODY, "--select", "TL401")
    assert "rows = T.alloc_ub" in SPLIT[BODY].split("\n")[finding["line"] - 1]


ENTRY_POINT = "\n\ndef row_sum(x, y):\n    tilelang.compile(build_row_sum_kernel(64, 'float32'))(x.half().float(), y)\n"


@pytest.mark.parametrize(("tree", "path"), [(XLLM, KERNEL), (SPLIT, BODY)], ids=["one file", "body"])
def test_python_that_launches_a_shipped_kernel_is_its_self_test(tree, path):
    found = check(edited(tree, path, "", ENTRY_POINT), path, "TL1")
    assert {(each.code, each.severity.value) for each in found} == {("TL121", "advice")}


def test_a_kernel_that_no_class_ships_has_ordinary_wrappers():
    tree = moved(edited(SPLIT, BODY, "", ENTRY_POINT), BODY, other := BODY.replace("row_sum", "jit_only"))
    assert {each.code for each in check(tree, other, "TL1")} == {"TL103"}


_NO_CLASS = edited(SPLIT, CLASS, "@register_kernel\n", "", "TilelangKernel", "Family")


@pytest.mark.parametrize(
    ("tree", "paths", "words"),
    [
        (edited(SPLIT, CMAKE, "tilelang_register_runtime", "add_tilelang"), [CLASS, CMAKE], "does not use"),
        (moved(_NO_CLASS, "/aot/", "/families/"), [BODY, CMAKE], "no file has a `@register_kernel` class"),
        (moved(CHECKOUT, REGISTRY, "src/ascend/ops.cc"), [FRONT_END, "src/ascend/ops.cc", GENERATOR], "ascend/ops.cc"),
        (moved(CHECKOUT, FRONT_END, "tilelang/npu/tile.py"), ["tilelang/npu/tile.py", REGISTRY, GENERATOR], "npu/tile"),
        (moved(CHECKOUT, GENERATOR, "src/npu/emit.cc"), [FRONT_END, REGISTRY, "src/npu/emit.cc"], "npu/emit.cc"),
    ],
)
def test_a_layout_that_is_not_recognised_is_reported(tree, paths, words):
    assert codes(tree) == {path: ["TL914"] for path in paths}
    assert words in check(tree, paths[0])[0].message


_REGION = "\n\ndef _region(buffer):\n    return T.call_intrin('handle', tir.op.Op.get('tl.region'), buffer)\n"
USES_REGION = edited(CHECKOUT, FRONT_END, "", _REGION, "Op.get(name), dst", "Op.get(name), _region(dst)")

PARTIAL = {
    "TL914": [
        {CLASS: SPLIT[CLASS]},
        {BODY: SPLIT[BODY]},
        {CMAKE: XLLM[CMAKE], WRAPPER: XLLM[WRAPPER]},
        without(SPLIT, CMAKE),
        {"xllm/my_ops/row_sum.py": SPLIT[BODY]},
        {FRONT_END: CHECKOUT[FRONT_END]},
        {REGISTRY: CHECKOUT[REGISTRY], GENERATOR: CHECKOUT[GENERATOR]},
    ],
    "TL950": [USES_REGION, {**CHECKOUT, REGISTRY: ""}],
}


@pytest.mark.parametrize(("code", "tree"), by_rule(PARTIAL))
def test_a_partial_checkout_is_silent(code, tree):
    assert codes(tree) == {}, code


def test_a_general_op_is_missed_once_its_file_is_there():
    tree = {**USES_REGION, "src/op/op.cc": "TIR_REGISTER_TL_OP(Fill, fill);\n"}
    assert codes(tree) == {FRONT_END: ["TL950"], REGISTRY: ["TL950"]}
