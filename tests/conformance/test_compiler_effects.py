"""The generated source shows what the rules of tests/rules/test_compiler_effects.py say of the compiler."""

import re

import pytest

from tests.harness import SAMPLES

# What the source of the bad file has, and that of the good one has not.
SIGNS = {
    "half_column_sum": ("ascendc", r"reduce_sum_half<half>\(total_ub\[0\], grad_ub\[0\], 32, 64,"),
    "l0c_reload_in_parallel": ("ascendc", r"for \(int32_t outer_broadcast_idx[^}]*copy_gm_to_ub"),
    "l0c_to_ub_no_cv_sync": ("ascendc", r"(?s)\A(?!.*CrossCoreWaitFlag)"),
    "pipelined_positional_stages": ("ascendc", r"(?s)\A(?!.*copy_gm_to_l1[^;]*\bX\[)"),
    "threads_cast_full_count": ("ascendc", r"(?s)low_ub = [^;]*\(2048, .*Cast\(low_ub\[0\], [^;]*, 4096\)"),
    "threads_halve_bias": ("pto", r"Bias_handle \+ \(vid \* 64\)"),
    "var_from_conditional": ("pto", r"following = +int32_t condval;"),
}
SHIFTED = "negative_out_idx_hidden_workspace_bad"


@pytest.fixture(scope="module")
def sources(oracle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    names = [f"{name}_{kind}" for name in SIGNS for kind in ("bad", "good")]
    oracle.probe([SAMPLES / "faults" / f"{name}.py" for name in (*names, SHIFTED)], sources=folder)
    return folder


@pytest.mark.parametrize("name", SIGNS)
def test_the_fault_shows_in_the_source(sources, name):
    target, sign = SIGNS[name]
    texts = [(sources / f"{name}_{kind}.0.{target}.cpp").read_text() for kind in ("bad", "good")]
    assert [bool(re.search(sign, text)) for text in texts] == [True, False]


def test_a_hidden_workspace_follows_the_declared_parameters(sources):
    call = re.search(r'extern "C" void call\(([^)]*)\)', (sources / f"{SHIFTED}.0.ascendc.cpp").read_text())
    tensors = re.findall(r"(\w+)_handle", call[1])
    assert (tensors[:3], len(tensors)) == (["X", "Weight", "Y"], 4)
