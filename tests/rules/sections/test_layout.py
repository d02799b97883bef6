import pytest

from tests.harness import SAMPLES, document_of, findings
from tests.rules.sections.folders import FILES, MERGED, OPERATOR, TEST, section_findings, variant, warnings
from tl_lint.readers.operator_folders.layout import Role, is_operator_test, layout_of
from tl_lint.rules import Example

GPU_KERNEL = """
import tilelang
import tilelang.language as T

# Ported from a kernel that had is_npu=True
@tilelang.jit
def softsign(n):
    @T.prim_func
    def main(X: T.Tensor((n,), "float32")):
        with T.Kernel(1, threads=128):
            pass
    return main
"""


def role(example, **settings):
    layout = layout_of(document_of(example, **settings))
    return layout and layout.role


@pytest.mark.parametrize("path", sorted((SAMPLES / "operators").glob("*/*.py")), ids=lambda path: path.name)
def test_the_sample_operators_have_no_finding(path):
    assert layout_of(document_of(path))
    assert section_findings(path) == []


def test_each_file_of_the_folder_has_its_role():
    assert [role(variant(path)) for path in FILES] == [Role.OPERATOR, Role.TEST, Role.EXAMPLE]
    assert [is_operator_test(document_of(variant(path))) for path in FILES] == [False, True, False]
    assert role(Example("", "DESIGN.md", FILES)) is Role.DESIGN


@pytest.mark.parametrize(
    "example",
    [
        Example(OPERATOR, "softsign.py"),
        Example(TEST, "test_softsign.py"),
        Example(MERGED, "example_softsign.py"),
        Example(MERGED, "example_softsign.py", {"softsign.py": OPERATOR}),
        Example("# notes", "design.md", {"softsign.py": OPERATOR}),
        Example("import softsign\nx.npu() if HAS_NPU else x.cuda()", "test_softsign.py", {"softsign.py": GPU_KERNEL}),
        Example("import softsign\nx.npu()", "test_softsign.py", {"softsign.py": "def softsign(x): ..."}),
        Example("import example_a\nx.npu()", "test_example_a.py", {"example_a.py": OPERATOR}),
        Example(
            OPERATOR,
            "example_softsign.py",
            {"softsign.py": OPERATOR, "test_softsign.py": "from example_softsign import softsign"},
        ),
    ],
)
def test_files_outside_the_layout_get_nothing(example):
    assert section_findings(example) == []


@pytest.mark.parametrize("module", ["_kernel", "kernels.vector"])
def test_a_kernel_may_live_in_a_module_that_the_operator_imports(module):
    beside = {module.replace(".", "/") + ".py": OPERATOR, "test_softsign.py": TEST}
    example = Example(f"from {module} import softsign\n", "softsign.py", beside)
    assert role(example) is Role.OPERATOR
    assert warnings(example) == []


def test_a_request_applies_the_rules_to_a_lone_ascend_file():
    assert warnings(Example(OPERATOR, "softsign.py"), require_sections=True) == ["TL700"]
    assert warnings(Example(TEST, "test_softsign.py"), require_sections=True) == ["TL710"]
    assert "TL715" in warnings(Example(OPERATOR, "example_softsign.py"), require_sections=True)
    assert warnings(Example("# notes", "design.md", {"softsign.py": OPERATOR}), require_sections=True) == ["TL745"]


def test_a_request_asks_for_a_design_document():
    assert [each.code for each in section_findings(variant("softsign.py"), require_sections=True)] == ["TL700"]
    designed = Example(OPERATOR, "softsign.py", {"test_softsign.py": TEST, "DESIGN.md": ""})
    assert section_findings(designed, require_sections=True) == []


@pytest.mark.parametrize("name", ["design.md", "Design.md"])
def test_a_complete_folder_meets_the_request(name):
    assert findings("TL700", Example(OPERATOR, "softsign.py", {**FILES, name: ""}), require_sections=True) == []


def test_a_missing_design_document_is_not_reported_unasked():
    assert findings("TL700", variant("softsign.py")) == []


@pytest.mark.parametrize("text", [GPU_KERNEL, "print(1)", ""])
def test_a_request_leaves_other_python_alone(text):
    assert section_findings(Example(text, "softsign.py"), require_sections=True) == []
