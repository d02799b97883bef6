"""The Ascend 950 dialect against mainline TileLang 0.1.16. Two starts of the compiler serve every test."""

import re
from functools import partial

import pytest

from tests.harness import SAMPLES, document_of
from tests.rules.ascend950.right import RIGHT
from tests.rules.generated.mainline_kernels import KERNELS, script
from tests.runtime.execution.mainline_cases import CASES, HALF_SERVED
from tl_lint.analysis.lowering.mainline import programs, vector_cores
from tl_lint.apps.audit.data import as_data
from tl_lint.apps.audit.record import audits_of
from tl_lint.base.workspace import Document
from tl_lint.engine.apply import apply_rule
from tl_lint.readers.cpp.generated import LoweringWorkspace
from tl_lint.readers.cpp.generated.compiler import Compiler
from tl_lint.readers.cpp.generated.lowering import lower_kernels
from tl_lint.readers.subjects import kernels
from tl_lint.rules import Example, all_rules
from tl_lint.targets.hardware import Core

SCRIPTS = {**{name: case.text for name, case in CASES.items()}, **KERNELS, **RIGHT, "half served": HALF_SERVED.text}
EAGER = """\
import tilelang
import torch
from tilelang.ascend import language as T


@tilelang.jit
def double(x, cores: int):
    length = T.const("length")
    x: T.Tensor((length,), T.float32)
    y = T.empty((length,), T.float32)
    with T.Kernel(cores) as core:
        for i in T.serial(length // cores):
            y[core * (length // cores) + i] = x[core * (length // cores) + i] * 2.0  # TL801
    return y


double(torch.randn(8192).npu(), 8)
"""


@pytest.fixture(scope="module")
def compiled(mainline, tmp_path_factory):
    """For each script, what the probe says of it and its generated source."""
    folder = tmp_path_factory.mktemp("mainline")
    paths = [folder / f"kernel{at}.py" for at in range(len(SCRIPTS))]
    for path, text in zip(paths, SCRIPTS.values(), strict=True):
        path.write_text(text)
    results = dict(zip(SCRIPTS, mainline.probe(paths, sources=folder), strict=True))
    for result, path in zip(results.values(), paths, strict=True):
        result["source"] = path.with_suffix(".ascend.cpp").read_text() if result["accepted"] else ""
    return results


@pytest.fixture(scope="module")
def lower(mainline, tmp_path_factory):
    with Compiler(mainline.python) as compiler:

        def findings(text):
            path = tmp_path_factory.mktemp("lowered") / "kernel.py"
            path.write_text(text)
            workspace = LoweringWorkspace(partial(lower_kernels, compiler))
            document = Document(workspace.read(path), workspace=workspace)
            rules = [rule for rule in all_rules() if rule.code.startswith("TL8")]
            return [finding for rule in rules for finding in apply_rule(rule, document)]

        yield findings


@pytest.mark.parametrize("name", SCRIPTS)
def test_tensors_and_buffer_sizes_are_the_compilers(compiled, name):
    assert compiled[name]["error"] is None
    (theirs,), (ours,) = compiled[name]["kernels"], map(as_data, audits_of(document_of(SCRIPTS[name])))
    shapes = [each["shape"] for each in theirs["parameters"] if each["shape"] is not None]  # a scalar has none
    assert [each["shape"] for each in ours["buffers"]] == shapes
    sizes = [{(each["name"], each["memory"], each["bytes"]) for each in side["on_chip"]} for side in (ours, theirs)]
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_run_has_the_cores_that_the_compiler_launches(compiled, name):
    (kernel,) = kernels(document_of(SCRIPTS[name]))
    bodies = programs(kernel)
    cores = bool(bodies[Core.CUBE]), bool(bodies[Core.VECTOR]) * vector_cores(kernel)
    source = compiled[name]["source"]
    kind = re.search(r"__global__ __(\w+?)__", source)[1]
    cube_works = "ASC_IS_AIC" in source  # a mixed kernel may leave it idle
    assert cores == {"vector": (0, 1), "cube": (1, 0), "mix": (cube_works, 2)}[kind]


@pytest.mark.parametrize("name", SCRIPTS)
def test_every_transfer_of_a_source_is_read(compiled, name):
    source = compiled[name]["source"]
    (audit,) = audits_of(document_of(Example(source, "kernel.cpp")))
    assert (audit.platform, audit.cost.dma_transactions.most != 0) == (
        "950",
        bool(re.search(r"asc_copy_\w*gm", source)),
    )
    assert audit.cost.gm_scalar_accesses.formula or isinstance(audit.cost.gm_scalar_accesses.most, int)


@pytest.mark.parametrize(
    ("name", "receivers"), [("half served", "0"), ("for one Vector core", "1"), ("for both Vector cores", "01")]
)
def test_a_copy_from_l0c_reaches_the_vector_cores_that_a_run_gives_it_to(compiled, name, receivers):
    found = re.findall(r"asc_copy_l0c2ub.*, (\d), static_cast<asc_dual_dst_mode>", compiled[name]["source"])
    assert "".join(sorted(found)) == receivers


@pytest.mark.parametrize("name", KERNELS)
def test_a_saved_source_is_the_compilers(compiled, name):
    assert compiled[name]["source"] == (SAMPLES / f"generated/ascend950/{name}.ascend.cpp").read_text()


@pytest.mark.parametrize("text", [*KERNELS.values(), EAGER], ids=[*KERNELS, "eager"])
def test_lower_reports_on_the_python_line(lower, text):
    marked = [
        (found[1], at) for at, line in enumerate(text.splitlines(), 1) if (found := re.search(r"# (TL\d+)", line))
    ]
    assert [(each.code, each.span.line) for each in lower(text)] == marked


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (script("for i in T.Parallel(256):\n    Y[core, i] = 0.0"), "TL807", "must be inside a VF block"),
        (script('T.copy(X, T.alloc_shared((8,), "float32"))'), "TL807", "element count mismatch"),
        (KERNELS["row_look_ups"].replace("'ascend'", "'pto'"), "TL808", "Python"),
        ((SAMPLES / "cases/gm_scalar_loop_bad.py").read_text(), "TL808", "it needs tilelang-ascend"),
    ],
    ids=["a pass", "the front end", "pto", "the fork's"],
)
def test_lower_says_why_it_has_no_source(lower, text, code, words):
    (finding,) = lower(text)
    assert finding.code == code
    assert words in finding.message
