"""Converted scripts pass when the kernel really runs, and fail when it computes nothing or something else."""

import json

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


# The two tiles are never alive together, so a compiler that sees no NPU makes them one.
TWO_TILES = SCALE.replace(
    "            T.copy(row, Y[cid * 2 + vid, 0])\n",
    "            T.copy(row, Y[cid * 2 + vid, 0])\n"
    "            again = T.alloc_ub((N,), dtype)\n"
    "            T.copy(X[cid * 2 + vid, 0], again)\n"
    "            multiply(again)\n"
    "            T.copy(again, Y[cid * 2 + vid, 0])\n",
).replace("pass_configs=CONFIGS", 'pass_configs=CONFIGS, compile_flags=["--cce-auto-sync=off"]')
BUILDS = """
import json, os, runpy, subprocess, sys, tempfile
import no_npu, probe, torch
from tilelang.jit.adapter import libgen
from tilelang.transform import pass_config

script = runpy.run_path(sys.argv[1])
kernel, found = script["SIMULATED_KERNEL"], {}
found["with_npu"] = probe.lower(kernel.define(), kernel.pass_configs, "pto", "A5")
del torch.npu
found["without_npu"] = probe.lower(kernel.define(), kernel.pass_configs, "pto", "A5")

def build(name):
    def stop(command, **_):
        found[name] = command
        sys.exit(0)
    subprocess.run = stop
    no_npu.exit_status(kernel.build)

os.environ["ASCEND_HOME_PATH"] = tempfile.tempdir = os.path.dirname(sys.argv[1])
build("command")
found["script"] = kernel.source

# Later releases, by their interface.
pass_config.process_default_pass_config = lambda target, configs: {**configs, "tl.ascend_auto_sync": False}
libgen.resolve_compile_flags = lambda target, configs, flags: [target, configs["tl.ascend_auto_sync"], *flags]
libgen.LibraryGenerator = lambda *arguments: subprocess.run(arguments)
build("later")
found["later_script"] = kernel.source
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def builds(oracle, folder):
    (script,) = written(folder, {"two_tiles": lambda: convert(TWO_TILES + PLAIN)}).values()
    return json.loads(oracle.run("-c", BUILDS, script).splitlines()[-1])


def test_the_script_builds_with_no_npu_what_the_original_builds_with_one(builds):
    assert builds["script"] == builds["with_npu"] != builds["without_npu"]


def test_the_compiler_gets_the_kernels_flags(builds):
    assert (builds["command"][0], builds["command"][-1]) == ("bisheng", "--cce-auto-sync=off")


def test_the_defaults_of_a_later_release_apply(builds):
    assert builds["later"] == ["pto", "A5", ["pto", False, "--cce-auto-sync=off"]]
    assert builds["later_script"] != builds["script"]
