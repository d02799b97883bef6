import pytest

from tests.harness import by_rule, document_of
from tests.rules.integrations.trees import (
    CMAKE,
    KERNEL,
    KERNELS,
    SPEC,
    WRAPPER,
    XLLM,
    alone,
    check,
    codes,
    edited,
    without,
)
from tl_lint.base.findings import Severity
from tl_lint.readers.subjects import kernels

SMALL = '{"variant_key": "small", "row_width": 64, "dtype": "float32"}'
LISTED = XLLM[KERNEL].partition("SPECIALIZATIONS = ")[2].partition("\n\n")[0]
CLASS = "class RowSumKernel(TilelangKernel):\n"
CONTEXT = "with tilelang.tvm.transform.PassContext(opt_level=3, config=PASS_CONFIGS):"
SIGNATURE = "generate_source(row_width, dtype)"
TREES = pytest.mark.parametrize("tree", [XLLM, without(XLLM, SPEC)], ids=["with spec.py", "without"])


@TREES
@pytest.mark.parametrize(
    ("code", "change", "words"),
    [
        ("TL900", ("@register_kernel\n", ""), "Decorate it"),
        ("TL900", ("(TilelangKernel)", ""), "must derive"),
        ("TL900", ("@register_kernel\n" + CLASS, "if True:\n"), "Add a `@register_kernel` class"),
        ("TL901", ("DISPATCH_SCHEMA", "SCHEMA"), "lacks `DISPATCH_SCHEMA`"),
        ("TL901", ("SPECIALIZATIONS = [", "SPECIALIZATIONS = []\n    UNUSED = ["), "is empty"),
        ("TL901", ("def generate_source", "def generate"), "lacks `generate_source`"),
        ("TL901", ("    @staticmethod\n", ""), "@staticmethod"),
        ("TL901", ("return kernel.kernel_source", "print(kernel)"), "returns nothing"),
        ("TL901", ("return kernel.kernel_source", "def source():\n            return kernel"), "returns nothing"),
        ("TL902", ("def build_row_sum_kernel", "def unused"), "calls no builder"),
        ("TL903", ('"int32"', '"int"'), "'int' does not exist"),
        ("TL903", ('DispatchField("dtype", "dtype")', '("dtype", "dtype")'), "Write this as one"),
        ("TL903", ('DispatchField("dtype", "dtype")', 'DispatchField(kind="int32", name="row_width")'), "twice"),
        ("TL904", ('"row_width": 64, ', ""), "`small` lacks `row_width`"),
        ("TL904", ('"row_width": width, ', ""), "`w256` lacks `row_width`"),
        ("TL904", ('"row_width": 64', '"row_width": True'), "is True"),
        ("TL904", (SMALL, 'KernelSpec("small", {"row_width": 64})'), "lacks `dtype`"),
        ("TL904", (SMALL, 'dict(variant_key="small", specialization=dict(row_width=64))'), "lacks `dtype`"),
        ("TL904", (LISTED, '[{"variant_key": f"w{w}", "row_width": w} for w in probe()]'), "lacks `dtype`"),
        ("TL905", ('"small"', '"w512"'), "`w512`. Put `row_width` into the key"),
        ("TL905", ('f"w{width}"', '"wide"'), "`wide`"),
        ("TL905", ('"small"', '"w-64"'), "C symbol"),
        ("TL905", ('"variant_key": "small", ', ""), "no `variant_key`"),
        ("TL906", ('"row_width": 64', '"row_width": 512'), "`w512` is never chosen"),
        ("TL907", (SIGNATURE, "generate_source(row_width)"), "passes `dtype`"),
        ("TL907", (SIGNATURE, "generate_source(row_width, dtype, rows)"), "gives no `rows`"),
        ("TL907", ('"row_width": 64', '"row_width": 64, "rows": 8'), "passes `rows`"),
        ("TL908", (CONTEXT, "if True:"), "every Ascend pass off"),
        ("TL908", (", config=PASS_CONFIGS", ""), "every Ascend pass off"),
        ("TL908", ("            kernel = ", "            pass\n        kernel = "), "every Ascend pass off"),
        ("TL909", ("T.copy(total, Y)", "for i in T.Parallel(8): Y[i] = total[i]"), "Expert mode"),
    ],
)
def test_one_fault_gives_one_finding(tree, code, change, words):
    (finding,) = check(edited(tree, KERNEL, *change), KERNEL)
    assert finding.code == code
    assert words in finding.message


# Under the rule that each comes nearest to breaking.
ACCEPTED = {
    "TL900": [
        (),
        ("@register_kernel\n", "@register\n", ", register_kernel", ", register_kernel as register"),
        ("@register_kernel\n", "", "", "\nregister_kernel(RowSumKernel)\n"),
        ("", "\nclass Unregistered(TilelangKernel):\n    pass\n"),
        ("(TilelangKernel)", "(Base)", "@reg", "class Base(TilelangKernel):\n    pass\n@reg"),
    ],
    "TL901": [
        ("SPECIALIZATIONS = [", "SPECIALIZATIONS: list = ["),
        ("SPECIALIZATIONS = [", "@classmethod\n    def specs(cls):\n        return load()\n    UNUSED = ["),
        ("DISPATCH_SCHEMA = [", "DISPATCH_SCHEMA = shared_schema()\n    UNUSED = ["),
        ("@staticmethod", "@classmethod", SIGNATURE, "generate_source(cls, row_width, dtype)"),
        (
            "@register_kernel\n" + CLASS,
            "class Base(TilelangKernel):\n",
            "    @static",
            "@register_kernel\nclass Sum(Base):\n    @static",
        ),
        ("(TilelangKernel)", "(vendor.Base)", "DISPATCH_SCHEMA", "UNUSED"),
        ("return kernel.kernel_source", "if kernel:\n            return kernel.kernel_source\n        return"),
    ],
    "TL902": [
        ("build_row_sum_kernel", "_build_row_sum_kernel"),
        ("def build_row_sum_kernel", "from .shared import build_row_sum_kernel\ndef unused"),
        (
            *("function = build_row_sum_kernel", "function = generate_source"),
            *("@reg", "def generate_source(*fields):\n    return build_row_sum_kernel(*fields)\n@reg"),
        ),
    ],
    "TL903": [
        ('DispatchField("dtype", "dtype")', 'DispatchField(kind="dtype", name="dtype")'),
        ('"int32"', "kind_from_settings()"),
        ('"int32"', "INT", "@reg", 'INT = "int" + "32"\n@reg'),
        ('DispatchField("dtype", "dtype")', "shared_field()"),
    ],
    "TL904": [
        (SMALL, 'KernelSpec(variant_key="small", specialization={"row_width": 64, "dtype": "float32"})'),
        (SMALL, '{"variant_key": "small", "specialization": {"row_width": 64, "dtype": "float32"}}'),
        (SMALL, '{"variant_key": "small", **BASE}', "@reg", 'BASE = dict(row_width=64, dtype="float32")\n@reg'),
        (SMALL, '{"variant_key": "small", **load_defaults()}'),
        (SMALL, "load_variant()"),
        ('"row_width": 64', '"row_width": probe_width()'),
        ('"row_width": 64', '"row_width": 2**12 // 64'),
    ],
    "TL905": [
        ('"small"', "key_from_environment()"),
        (LISTED, f"[{SMALL} for chip in (2, 3) if chip == probe()]"),
        ('"small"', '"W512"'),
        ('"small"', '"64_wide"'),
        ('"small"', '"w-64".replace("-", "_")'),
    ],
    "TL906": [
        ("for width in WIDTHS", "for width in read_widths()"),
        ('"row_width": 64, "dtype": "float32"', '"row_width": 512, "dtype": "float16"'),
    ],
    "TL907": [
        ('"row_width": 64', '"row_width": 64, "entry_name": "sum", "compile_definitions": {}'),
        ('"row_width": 64', '"row_width": 64, "rows": 8', SIGNATURE, "generate_source(row_width, dtype, rows=8)"),
        ('"row_width": 64', '"row_width": 64, "rows": 8', SIGNATURE, "generate_source(*, row_width, dtype, **more)"),
        (SIGNATURE, "generate_source(dtype, row_width)"),
    ],
    "TL908": [
        ("config=PASS_CONFIGS", "config=configs_for(dtype)"),
        ("import tilelang\n", "import tilelang as tl\n", "tilelang.tvm", "tl.tvm", "tilelang.engine", "tl.engine"),
        (CONTEXT, "if True:", "PASS_CONFIGS, ", ""),
        ("", '\nif __name__ == "__main__":\n    tilelang.engine.lower(build_row_sum_kernel(8, "float32"))\n'),
    ],
    "TL909": [
        ("T.copy(total, Y)", "for i in T.serial(8): Y[i] = total[i]"),
        ("", "\nimport joblib\npool = joblib.Parallel(2)\n"),
    ],
}


@TREES
@pytest.mark.parametrize(("code", "change"), by_rule(ACCEPTED))
def test_other_legal_forms_and_unknown_values_are_silent(tree, code, change):
    assert codes(edited(tree, KERNEL, *change)) == {}, code


def test_a_second_registered_class_is_reported():
    second = XLLM[KERNEL][XLLM[KERNEL].index("@register_kernel") :].replace("RowSumKernel", "Other")
    (finding,) = check(edited(XLLM, KERNEL, "", second), KERNEL)
    assert (finding.code, finding.severity) == ("TL900", Severity.ERROR)


def test_a_finding_points_at_the_specialisation_that_needs_the_edit():
    tree = edited(XLLM, KERNEL, '"row_width": 64, ', "")
    (finding,) = check(tree, KERNEL)
    assert '"small"' in tree[KERNEL].split("\n")[finding.span.line - 1]


def test_another_builder_name_is_advice():
    (finding,) = check(edited(XLLM, KERNEL, "build_row_sum_kernel", "make"), KERNEL)
    assert (finding.code, finding.severity) == ("TL902", Severity.ADVICE)


@pytest.mark.parametrize("path", ["kernels/row_sum.py", KERNELS + "_draft.py", "xllm/models/row_sum.py"])
def test_a_file_that_the_build_does_not_import_is_silent(path):
    assert check({**XLLM, path: XLLM[KERNEL].replace('"int32"', '"int"')}, path) == []


def test_kernel_name_replaces_the_file_name():
    tree = {
        **without(XLLM, KERNEL),
        KERNELS + "sum_v2.py": XLLM[KERNEL].replace(CLASS, CLASS + '    KERNEL_NAME = "row_sum"\n'),
    }
    assert codes(tree) == {}
    assert set(codes(edited(tree, KERNELS + "sum_v2.py", "KERNEL_NAME", "UNUSED"))) == {
        KERNELS + "sum_v2.py",
        CMAKE,
        WRAPPER,
    }


def test_a_kernel_that_is_a_package_has_its_folders_name():
    package = XLLM[KERNEL].replace("from .", "from ..")
    assert codes({**without(XLLM, KERNEL), KERNELS + "row_sum/__init__.py": package}) == {}


def test_a_lambda_returns_its_value():
    member = "generate_source = staticmethod(lambda row_width, dtype: lower(build_row_sum_kernel(row_width, dtype)))"
    assert codes(edited(XLLM, KERNEL, "def generate_source", "def unused", CLASS, f"{CLASS}    {member}\n")) == {}


@TREES
def test_every_shipped_variant_reaches_the_kernel_rules(tree):
    found = kernels(document_of(alone(tree, KERNEL)))
    assert [kernel.tensors[0].shape for kernel in found] == [(8, 64), (8, 256), (8, 512), (8, 1024)]
    assert all(kernel.is_on("tl.ascend_auto_sync") for kernel in found)
