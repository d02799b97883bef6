"""The cost model, the `T.Parallel` verdicts and `--lower`, against the real compiler's output."""

import re
from functools import partial
from textwrap import dedent

import pytest

from tests.harness import SAMPLES
from tests.rules.cost import parallel_cases
from tl_lint.analysis.cost.summary import summarise
from tl_lint.apps.audit.data import as_data
from tl_lint.apps.audit.record import audits_of
from tl_lint.base.settings import Settings
from tl_lint.base.workspace import Document
from tl_lint.engine.apply import apply_rule
from tl_lint.readers.cpp.generated import LoweringWorkspace, generated_kernels, lowerings
from tl_lint.readers.cpp.generated.compiler import Compiler
from tl_lint.readers.cpp.generated.lowering import lower_kernels
from tl_lint.rules import all_rules
from tl_lint.rules._examples import in_kernel

RULES = {rule.code: rule for rule in all_rules() if rule.code.startswith("TL8")}

COUNTED = {
    "guards and tails": in_kernel(
        """
        x = T.alloc_ub((24, 128), "float32")
        for k in T.serial(2):
            if k * 3 + cid < 5:
                T.copy(X[(k + vid) * 24, 0], x)
                for c in T.serial(cid * 8 + 8):
                    x[0, c] = X[vid, c * 2]
        """,
        launch="3",
    ),
    "threads": in_kernel(
        """
        x = T.alloc_ub((64, 128), "float32")
        T.copy(X[0, 0], x)
        for r in T.serial(64):
            x[r, 0] = Y[r, 1]
        T.copy(x, Y[0, 0])
        """,
        launch="1, threads=2",
        ids="cid",
    ),
    "persistent": in_kernel(
        """
        x = T.alloc_ub((128,), "float32")
        with T.Scope("V"):
            for a, b in T.Persistent([2, 4], 3, cid):
                T.copy(X[a * 32 + b * 8 + vid, 0], x)
                T.barrier_all()
                T.copy(x, Y[a * 32 + b * 8 + vid, 0])
        """,
        launch="3",
        options="out_idx=[-1]",
    ),
    **{
        name: SAMPLES / f"cases/{name}.py"
        for name in ("gm_scalar_loop_bad", "gm_column_copy_good", "cv_sync_without_combine_good")
    },
}


@pytest.fixture(scope="module")
def lowered(oracle, tmp_path_factory):
    with Compiler(oracle.python, seconds=300) as compiler:

        def open_document(subject, **settings):
            text = subject.read_text() if hasattr(subject, "read_text") else dedent(subject.text)
            path = tmp_path_factory.mktemp("lowered") / "kernel.py"
            path.write_text(text)
            workspace = LoweringWorkspace(partial(lower_kernels, compiler))
            return Document(workspace.read(path), Settings(**settings), workspace)

        yield open_document


def found_in(document):
    return [finding for rule in RULES.values() for finding in apply_rule(rule, document)]


@pytest.mark.parametrize(("target", "platform"), [("ascendc", "A3"), ("pto", "A5")])
@pytest.mark.parametrize("name", COUNTED)
def test_both_models_count_alike(lowered, name, target, platform):
    document = lowered(COUNTED[name], target=target, platform=platform)
    (python,), (generated,) = audits_of(document), generated_kernels(document)
    costs = [python.cost, summarise(generated.workload)]
    figures = [(cost.gm_scalar_accesses.value, cost.dma_transactions.value, cost.dma_bytes.value) for cost in costs]
    assert None not in figures[0]
    assert figures[0] == figures[1]
    sizes = {buffer.name: buffer.size for buffer in generated.buffers}
    assert target == "pto" or all(sizes[each["name"]] == each["bytes"] for each in as_data(python)["on_chip"])


def test_which_parallel_loops_become_scalar(lowered):
    """All the loops in one kernel, with a marker after each."""
    cases = {**parallel_cases.SCALAR, **parallel_cases.VECTORISED}
    loops = "\n".join(f'{loop}\nT.printf("next case")' for loop in cases.values())
    (generated,) = generated_kernels(lowered(parallel_cases.program(loops)))
    *parts, _ = generated.place.source.text.split("next case")
    scalar = {name for name, part in zip(cases, parts, strict=True) if re.search(r"\.SetValue\(", part)}
    assert scalar == set(parallel_cases.SCALAR)


@pytest.mark.parametrize(
    ("case", "code", "written"),
    [
        ("gm_scalar_loop", "TL801", "X[first + r, c]"),
        ("ub_overflow", "TL803", "T.alloc_"),
        ("gemm_accum_dtype", "TL804", "T.alloc_"),
        ("parallel_goes_scalar", "TL805", "y[i]"),
    ],
)
def test_findings_stand_at_the_python_that_caused_them(lowered, case, code, written):
    document = lowered(SAMPLES / f"cases/{case}_bad.py")
    (finding,) = found_in(document)
    assert finding.code == code
    assert written in document.source.text_of(finding.span)


@pytest.mark.parametrize(
    "rule", [rule for rule in RULES.values() if rule.subjects is lowerings], ids=lambda rule: rule.code
)
def test_the_examples_of_the_rules_that_need_the_compiler(lowered, rule):
    assert [finding.code for finding in found_in(lowered(rule.bad))] == [rule.code]
    assert found_in(lowered(rule.good)) == []


HELPERS = in_kernel("""
    a = T.alloc_ub((8, 64), "float32")
    b = T.alloc_ub((64, 8), "float32")
    sums = T.alloc_ub((64,), "float32")
    n = T.alloc_ub((64,), "int32")
    T.copy(X[0, 0], a)
    T.tile.transpose(b, a)
    T.tile.fill(sums, 0.0)
    T.reduce_sum(b, sums, dim=-1, clear=False)
    for k in T.serial(4):
        T.tile.createvecindex(n, k)
    T.copy(sums, Y[0, 0])
""")


@pytest.mark.parametrize("target", ["ascendc", "pto"])
def test_both_models_find_the_same_scalar_helpers(lowered, target):
    document = lowered(HELPERS, target=target)
    in_python = apply_rule(next(rule for rule in all_rules() if rule.code == "TL204"), document)
    assert len(in_python) == 2
    assert [finding.span for finding in found_in(document)] == [finding.span for finding in in_python]


def test_a_parser_error_stands_at_its_line(lowered):
    document = lowered(in_kernel('x = T.alloc_ub((128,), "float32")\nT.tile.no_such_operation(x, x)'))
    (finding,) = found_in(document)
    assert (finding.code, document.source.text_of(finding.span)) == ("TL807", "T.tile.no_such_operation(x, x)")
    assert "no_such_operation" in finding.message


def test_a_mismatch_in_sync_points_is_reported(lowered, tmp_path):
    text = (SAMPLES / "cases/cv_sync_without_combine_good.py").read_text()
    path = tmp_path / "twice.py"
    path.write_text(re.sub(r" +T.copy\(workspace.*\n", r"\g<0>\g<0>", text))
    (finding,) = found_in(lowered(path))
    assert (finding.code, finding.span.line) == ("TL807", 19)
    assert (
        "Mismatch in sync points between cube and vec for workspace workspace: cube has 1, vec has 2" in finding.message
    )
