"""The trees on disk, through the command, a file at a time as pre-commit passes them."""

from tests.rules.integrations.trees import CMAKE, KERNEL, KERNELS, WRAPPER, WRAPPERS, XLLM, edited


def write(project, tree):
    for name, text in tree.items():
        project.write(name, text)


def test_a_comment_suppresses_a_finding_in_cpp(project):
    body = "x.clone();  // tl-lint: ignore[TL920]\n  // tl-lint: ignore[TL921]\n  x.to(torch::kHalf);\n  x.t();"
    write(project, edited(XLLM, WRAPPER, "// BODY", body))
    assert project.codes(WRAPPER) == ["TL922"]


def test_a_cached_result_follows_a_change_in_another_file(project):
    write(project, XLLM)
    assert project.codes(WRAPPER, CMAKE, "--select", "TL9") == []
    write(project, edited(XLLM, KERNEL, 'DispatchField("dtype", "dtype"),', ""))
    project.write(KERNELS + "row_max.py", XLLM[KERNEL])
    assert sorted(project.codes(WRAPPER, CMAKE, "--select", "TL9")) == ["TL910", "TL924"]


def test_the_cmake_fix_keeps_line_ends(project):
    write(project, {**XLLM, KERNELS + "row_max.py": XLLM[KERNEL], WRAPPERS + "row_max_wrapper.cpp": ""})
    project.write(CMAKE, XLLM[CMAKE].replace("\n", "\r\n").encode())
    assert project.codes(CMAKE, "--fix") == []
    assert b"(\r\n  NAME row_max\r\n" in (project.root / CMAKE).read_bytes()
