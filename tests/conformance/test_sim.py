"""Converted scripts pass when the kernel really runs, and fail when it computes nothing or something else."""

import pytest

from tests.fixers.sim.scripts import GEMM, MATCH, PLAIN, SCALE, SHIFT, convert, scaled
from tests.harness import SAMPLES, document_of
from tl_lint.fixers import convert_for_simulator

WORKSPACE = SAMPLES / "cases" / "cv_sync_without_combine_good.py"
SOUND = {
    "gemm": lambda: convert(GEMM, values={"M": 32}),
    "in_place": lambda: convert(SHIFT),
    "own_checker": lambda: convert_for_simulator(document_of(SAMPLES / "operators/softsign/softsign.py")),
    "two_outputs": lambda: convert_for_simulator(document_of(SAMPLES / "operators/gated_residual/gated_residual.py")),
    "workspace": lambda: convert_for_simulator(document_of(WORKSPACE)),
}
# None of these needs a kernel that computes.
NEVER_MATCHING = {
    "no_reference": lambda: convert(scaled("scale(8, 64)")),
    "wide_tolerance": lambda: convert(scaled(PLAIN.replace("atol=1e-4", "atol=100"))),
}


def written(folder, makers):
    for name, make in makers.items():
        (folder / f"{name}_sim.py").write_text(make().text, "utf-8")
    return {name: folder / f"{name}_sim.py" for name in makers}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sim")


@pytest.fixture(scope="module")
def scripts(folder):
    wrong = {"wrong": lambda: convert(SCALE.replace("FACTOR = 2.0", "FACTOR = 2.01") + PLAIN)}
    return written(folder, SOUND | NEVER_MATCHING | wrong)


@pytest.fixture(scope="module")
def running(oracle, scripts):
    names = [*SOUND, "wrong"]
    return dict(zip(names, oracle.run_sim([scripts[name] for name in names], seconds=600), strict=True))


@pytest.fixture(scope="module")
def idle(oracle, scripts):
    names = [*SOUND, *NEVER_MATCHING]
    return dict(zip(names, oracle.run_sim([scripts[name] for name in names], device="idle"), strict=True))


@pytest.mark.parametrize("name", SOUND)
def test_passes_when_the_kernel_runs(running, name):
    result = running[name]
    assert (result["exit"], result["faults"], result["launches"]) == (0, [], 1), result
    assert result["output"][-1] == MATCH


@pytest.mark.parametrize("name", [*SOUND, "wide_tolerance"])
def test_fails_when_the_kernel_computes_nothing(idle, name):
    result = idle[name]
    assert str(result["exit"]).startswith("FAILED: "), result
    assert (result["faults"], result["launches"]) == ([], 1)
    assert MATCH not in result["output"]


def test_fails_when_the_kernel_is_slightly_wrong(running):
    assert running["wrong"]["exit"].startswith("FAILED: the output differs from the reference")


def test_runs_but_claims_nothing_without_a_reference(idle):
    result = idle["no_reference"]
    assert (result["exit"], result["launches"]) == (0, 1)
    assert "NOT VERIFIED" in result["output"][-1]


def test_call_gets_scalars_and_symbolic_sizes(running):
    assert [each.split()[0] for each in running["in_place"]["call"]] == ["uint8_t", "float", "int64_t", "void"]
