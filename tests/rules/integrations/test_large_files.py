"""Files within the size limit, on which a reader that does quadratic work would take minutes or gigabytes."""

import resource

import pytest

from tests.rules.generated.sources import ascendc, repeat
from tests.rules.integrations.trees import CMAKE, WRAPPER, XLLM, edited

CPU_SECONDS, MEMORY_BYTES = 30, 1 << 30
GONE = "tilelang_register_runtime_kernel(NAME gone WRAPPER_SRCS row_sum_wrapper.cpp)\n"
BRANCHES = "".join(f"int a{number} = 1; if (a{number} < N) {{}}\n" for number in range(40_000))


def in_cmake(text):
    return edited(XLLM, CMAKE, "", GONE + text), CMAKE, "TL913"


def in_wrapper(body="", after=""):
    return edited(XLLM, WRAPPER, "// BODY", "x.clone();" + body, "", after), WRAPPER, "TL920"


CASES = {
    "a long list, repeated": in_cmake(f"set(A {'a ' * 4000})\nset(B {'${A} ' * 20_000})\n"),
    "a long value, repeated": in_cmake(f"set(A {('a' * 9000 + ' ') * 100})\nset(B {'${A}' * 20_000})\n"),
    "open blocks": in_cmake("if(A)\n" * 30_000),
    "functions": in_wrapper(after="".join(f"void f{number}() {{}}\n" for number in range(80_000))),
    "variables and branches": in_wrapper(BRANCHES),
    "a chain of methods": in_wrapper("x" + ".detach()" * 20_000 + ";"),
    "specialisation calls": in_wrapper("make_row_sum_specialization(A{1}, B{2});\n" * 3000),
    "generated branches": ({"k.cpp": ascendc(BRANCHES + repeat("X.SetValue(i, 0.0f);")).text}, "k.cpp", "TL801"),
}


def limit_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


@pytest.mark.parametrize("name", CASES)
def test_the_fault_is_still_found_under_a_cap_on_time_and_memory(project, name):
    tree, checked, code = CASES[name]
    for path, text in tree.items():
        project.write(path, text)
    result = project.spawn("check", checked, preexec_fn=limit_resources)
    assert (result.status, code in result.output) == (1, True), result.errors
