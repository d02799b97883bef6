"""Each pair in samples/cases differs in one fault, which `# FAULT` marks."""

import pytest

from tests.harness import SAMPLES

CASES = sorted(path.stem.removesuffix("_bad") for path in (SAMPLES / "cases").glob("*_bad.py"))

AT_THE_FAULT = {
    "atomic_into_empty_output": "TL541",
    "boolop_in_kwarg": "TL501",
    "counter_lost_on_vector": "TL608",
    "cross_flag_no_release": "TL614",
    "cv_sync_without_combine": "TL605",
    "event_id_range": "TL611",
    "gemm_accum_dtype": "TL301",
    "gemm_l0_overflow": "TL404",
    "gm_column_copy": "TL431",
    "gm_scalar_loop": "TL201",
    "host_contiguous": "TL101",
    "launch_shape": "TL551",
    "missing_sync_raw": "TL613",
    "out_idx_wrong": "TL531",
    "parallel_goes_scalar": "TL203",
    "scope_spelling": "TL601",
    "silu_inplace": "TL451",
    "symbolic_alloc": "TL405",
    "tile_column_slice": "TL430",
    "tile_scalar_multi_index": "TL450",
    "ub_overflow": "TL401",
    "ub_row_unaligned": "TL410",
}
ELSEWHERE = {
    # With the two passes doing nothing, the gemm has no core, and the Vector core's read no flag to wait for.
    "cv_sync_without_combine": [("TL603", 29), ("TL606", 33)],
}


@pytest.mark.parametrize("case", CASES)
def test_the_default_rules_find_the_fault_and_nothing_else(project, case):
    bad, good = (SAMPLES / "cases" / f"{case}_{kind}.py" for kind in ("bad", "good"))
    [marked] = [number for number, line in enumerate(bad.read_text("utf-8").split("\n"), 1) if "# FAULT" in line]
    found = [(finding["code"], finding["line"]) for finding in project.findings("--no-cache", bad)]
    assert found == [(AT_THE_FAULT[case], marked), *ELSEWHERE.get(case, ())]
    assert project.findings("--no-cache", good) == []


@pytest.mark.parametrize("operator", sorted((SAMPLES / "operators").iterdir()), ids=lambda path: path.name)
def test_the_sample_operators_are_clean(project, operator):
    assert project.findings("--no-cache", operator) == []
