"""The evidence of the sync rules, from the compiler's output for their own examples."""

import re
from math import prod

import pytest

from tests.harness import SAMPLES
from tests.rules.sync.kernels import COMBINE, program
from tl_lint.rules import all_rules

RULES = {rule.code: rule for rule in all_rules()}
LOWERED = ("TL602", "TL604", "TL607", "TL609", "TL610")
CASES = ("scope_spelling", "counter_lost_on_vector")
EARLY_FLAG = 'T.set_flag("v", "mte2", 5)\nT.copy(X[0, 0], x)\nT.wait_flag("v", "mte2", 5)\nT.copy(x, Y[0, 0])'


@pytest.fixture(scope="module")
def lowered(oracle, tmp_path_factory):
    """By name, the probe's record for the `pto` back end, with its source if there is one."""
    folder = tmp_path_factory.mktemp("sync")
    texts = {
        f"{code}_{kind}": getattr(RULES[code], kind).files["kernel.py"] for code in LOWERED for kind in ("bad", "good")
    }
    texts["early_flag"] = program(EARLY_FLAG, COMBINE)
    for name, text in texts.items():
        (folder / f"{name}.py").write_text(text)
    results = oracle.probe([folder / f"{name}.py" for name in texts], sources=folder)
    records = {name: result["kernels"][0]["pto"] for name, result in zip(texts, results, strict=True)}
    for name, record in records.items():
        if "error" not in record:
            record["source"] = (folder / f"{name}.0.pto.cpp").read_text()
    return records


def section(source, core):
    return "".join(re.findall(rf"#if defined\(__DAV_C310_{core}__\)(.*?)#endif", source, re.S))


def test_a_misplaced_operation_is_emitted_for_the_wrong_core(lowered):
    assert "copy_gm_to_ub" in section(lowered["TL602_bad"]["source"], "CUBE")
    assert "copy_gm_to_ub" in section(lowered["TL602_good"]["source"], "VEC")


def test_an_unknown_key_is_refused(lowered):
    assert "Invalid config option" in lowered["TL604_bad"]["error"]
    assert "error" not in lowered["TL604_good"]


def test_only_a_tensor_named_workspace_gets_a_flag(lowered):
    assert "intra_block" not in lowered["TL607_bad"]["source"]
    assert "intra_block" in lowered["TL607_good"]["source"]


def test_a_pipeline_drops_its_remainder(lowered):
    def trips(name):
        extents = re.findall(r"for \(int32_t (\w+) = 0; \1 < (\d+);", section(lowered[name]["source"], "CUBE"))
        return prod(int(extent) for _, extent in extents)

    assert trips("TL609_bad") == 2
    assert trips("TL609_good") == 4


def test_a_pipe_name_is_pasted_unchecked(lowered):
    assert "PIPE_PIPE_MTE3" in lowered["TL610_bad"]["source"]


def test_the_split_drops_a_flag_that_precedes_every_operation(lowered):
    source = lowered["early_flag"]["source"]
    assert "wait_flag_pipeline<PIPE_V, PIPE_MTE2> (5)" in source
    assert "set_flag_pipeline<PIPE_V, PIPE_MTE2> (5)" not in source


def test_faulty_kernels_compute_the_wrong_answer(oracle):
    scripts = [SAMPLES / "cases" / f"{case}_{kind}.py" for case in CASES for kind in ("bad", "good")]
    exits = [str(result["exit"]) for result in oracle.run_example(scripts)]
    assert [status.partition(":")[0] for status in exits] == ["AssertionError", "0"] * len(CASES)
