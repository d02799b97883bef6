import pytest

from tests.harness import by_rule
from tests.rules.integrations.trees import (
    CMAKE,
    KERNEL,
    KERNELS,
    WRAPPER,
    WRAPPERS,
    XLLM,
    check,
    codes,
    edited,
    without,
)

ENTRY = "tilelang_register_runtime_kernel(\n  NAME row_sum  # 行求和\n  WRAPPER_SRCS row_sum_wrapper.cpp\n)\n"
SOURCE = "WRAPPER_SRCS row_sum_wrapper.cpp"
UNLINKED = {CMAKE: ["TL910"], KERNEL: ["TL910"]}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ((ENTRY, ""), UNLINKED),
        ((ENTRY, f"#[==[\n{ENTRY}]==]\n"), UNLINKED),
        ((ENTRY, f'message("{ENTRY}")\n'), UNLINKED),
        (("NAME row_sum ", "NAME rowsum "), {CMAKE: ["TL910", "TL913"], KERNEL: ["TL910"]}),
        (("", ENTRY.replace("NAME row_sum", "NAME gone")), {CMAKE: ["TL913"]}),
        (("", ENTRY), {CMAKE: ["TL912"]}),
        ((SOURCE, ""), {CMAKE: ["TL912"]}),
        ((SOURCE, SOURCE + " helpers.cpp"), {CMAKE: ["TL912"]}),
        ((SOURCE, "WRAPPER_SRCS ${CMAKE_CURRENT_SOURCE_DIR}/sum.cpp"), {CMAKE: ["TL912"]}),
    ],
)
def test_faults(change, expected):
    assert codes(edited(XLLM, CMAKE, *change)) == expected


# Under the rule that each comes nearest to breaking.
ACCEPTED = {
    "TL910": [
        ("NAME row_sum ", 'NAME "row_sum" '),
        (ENTRY, 'TILELANG_REGISTER_RUNTIME_KERNEL (WRAPPER_SRCS "row_sum_wrapper.cpp" NAME [[row_sum]])\n'),
        (ENTRY, "set(K row_sum)\ntilelang_register_runtime_kernel(NAME ${K} WRAPPER_SRCS ${K}_wrapper.cpp)\n"),
        (ENTRY, "macro(add K)\ntilelang_register_runtime_kernel(${ARGN})\nendmacro()\nadd(row_sum)\n"),
        (ENTRY, "include(kernels.cmake)\n"),
        ("\n", "\r\n", "include(cc", "\ufeffinclude(cc"),
    ],
    "TL911": [
        (SOURCE, "WRAPPER_SRCS ./row_sum_wrapper.cpp"),
        (SOURCE, "WRAPPER_SRCS ${CMAKE_CURRENT_LIST_DIR}/row_sum_wrapper.cpp"),
    ],
    "TL912": [
        (ENTRY, f"if((A) AND B)\n{ENTRY}else()\n{ENTRY}endif()\n"),
        (SOURCE, "WRAPPER_SRCS ${GENERATED}/sum.cpp"),
        (SOURCE, "WRAPPER_SRCS ../tilelang/row_sum_wrapper.cpp"),
        (SOURCE, "WRAPPER_SRCS ${S}", "include(cc", "set(S old.cpp)\nlist(POP_BACK S)\ninclude(cc"),
        (SOURCE, SOURCE + "  # helpers.cpp"),
        (SOURCE, SOURCE + " $<$<CONFIG:Debug>:trace.cpp>"),
    ],
    "TL913": [
        (ENTRY, "foreach(K a b)\ntilelang_register_runtime_kernel(NAME ${K} WRAPPER_SRCS ${K}.cpp)\nendforeach()\n"),
        ("", "cc_library(NAME gone SRCS gone.cpp)\n"),
        ("", "#[[\n" + ENTRY.replace("NAME row_sum", "NAME gone") + "]]\n"),
    ],
}


@pytest.mark.parametrize(("code", "change"), by_rule(ACCEPTED))
def test_other_forms_are_silent(code, change):
    assert codes(edited(XLLM, CMAKE, *change)) == {}, code


def test_a_missing_wrapper_shows_in_both_files():
    assert codes(without(XLLM, WRAPPER)) == {KERNEL: ["TL911"], CMAKE: ["TL912"]}


def test_a_wrapper_may_have_the_name_that_its_entry_lists():
    tree = {**without(XLLM, WRAPPER), WRAPPERS + "sums.cpp": ""}
    assert codes(edited(tree, CMAKE, "row_sum_wrapper.cpp", "sums.cpp")) == {}


def test_an_entry_is_not_blamed_for_a_kernel_file_that_does_not_parse():
    assert check(edited(XLLM, KERNEL, "", "def ("), CMAKE) == []


def test_the_copy_of_the_layout_under_tests_is_silent():
    path = CMAKE.replace("xllm/", "tests/")
    assert check({**XLLM, path: ENTRY}, path) == []


def test_the_fix_adds_the_entry_after_the_last_one():
    tree = {**XLLM, KERNELS + "row_max.py": XLLM[KERNEL], WRAPPERS + "row_max_wrapper.cpp": ""}
    (finding,) = check(tree, CMAKE)
    ((span, text),) = finding.fix.edits
    lines = tree[CMAKE].split("\n")
    assert lines[span.line - 1] == ")"
    lines[span.line - 1] += text
    assert check({**tree, CMAKE: "\n".join(lines)}, CMAKE) == []
    assert check(without(tree, WRAPPERS + "row_max_wrapper.cpp"), CMAKE)[0].fix is None
