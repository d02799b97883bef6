"""`check --lower` against a stand-in for tilelang. tests/conformance has the real compiler."""

import json
import os

import pytest

from tests.harness import SAMPLES

BAD_SOURCE = SAMPLES / "generated/gm_scalar_loop_bad.ascendc.cpp"
SCRIPT = (SAMPLES / "cases/gm_scalar_loop_bad.py").read_text()
FACTORY = SCRIPT[: SCRIPT.index("if __name__")]
FAULT_LINE = SCRIPT[: SCRIPT.index("# FAULT")].count("\n") + 1

# The kernel's height chooses what "compiling" does. Every request is logged.
STAND_IN = f"""\
import contextlib, json, os, signal, sys, time, types

class PrimFunc:
    def __init__(self, function):
        self.shape, self.dtype = function.__annotations__["X"]

@contextlib.contextmanager
def PassContext(opt_level, config):
    global configs
    configs = config
    yield

def lower(func, target, platform):
    with open(os.environ["LOWERED"], "a") as log:
        print(json.dumps([func.shape, func.dtype, target, platform, configs]), file=log)
    print("chatter on standard output")
    if func.shape[0] == 64:
        os.kill(os.getpid(), signal.SIGSEGV)
    if func.shape[0] == 128:
        raise RuntimeError("a long trace\\nUnsupported scope")
    if func.shape[0] == 320:
        raise RuntimeError("a trace\\nRuntimeError: Mismatch in sync points:\\n  cube has 1, vec has 2")
    if func.shape[0] == 192:
        time.sleep(600)
    return types.SimpleNamespace(kernel_source=open({str(BAD_SOURCE)!r}).read())

def clear_cache():
    open("cache was cleared", "w")

space = types.SimpleNamespace
jit = compile = None
PassConfigKey = space(TL_ASCEND_AUTO_SYNC="sync", TL_ASCEND_AUTO_CV_COMBINE="combine", TIR_DISABLE_VECTORIZE="scalar")
tvm = space(tir=space(PrimFunc=PrimFunc), IRModule=PrimFunc, transform=space(PassContext=PassContext))
language = sys.modules["tilelang.language"] = space(gemm_v0=None, prim_func=PrimFunc, Tensor=lambda *declared: declared)
import torch
"""


@pytest.fixture
def lower(project, tmp_path, monkeypatch):
    site, log = tmp_path / "site", tmp_path / "lowered"
    (site / "tilelang").mkdir(parents=True)
    (site / "tilelang/__init__.py").write_text(STAND_IN)
    (site / "torch.py").touch()
    log.touch()
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("LOWERED", str(log))

    def run(text, *arguments):
        project.write("double.py", text)
        return project.findings("--lower", "--select", "TL8", "double.py", *arguments)

    run.requests = lambda: [json.loads(line) for line in log.read_text().splitlines()]
    run.site = site
    return run


def test_findings_stand_at_the_python_line(lower):
    (finding,) = lower(SCRIPT)
    assert (finding["code"], finding["path"], finding["line"]) == ("TL801", "double.py", FAULT_LINE)
    assert "2,097,152" in finding["message"]
    assert "height=1024" in finding["message"]
    assert lower.requests() == [[[1024, 2048], "float32", "ascendc", "A3", {"sync": True, "combine": True}]]


def test_a_comment_suppresses_them(lower):
    assert lower(SCRIPT.replace("# FAULT", "# noqa: TL801")) == []


def test_each_dtype_of_the_test_file_is_lowered_for_the_chosen_target(lower, project):
    calls = "from double import double\nfor dtype in ('float16', 'float32'):\n    double(256, 64, 8, dtype)\n"
    project.write("test_double.py", calls)
    text = FACTORY.replace("width, rows):", "width, rows, dtype):").replace('"float32"', "dtype")
    lower(text, "--target", "pto", "--platform", "A5")
    assert [request[1:4] for request in lower.requests()] == [["float16", "pto", "A5"], ["float32", "pto", "A5"]]


def test_only_what_the_factory_needs_is_run(lower, project):
    script = (
        "\ntilelang.clear_cache()\nkernel = double(256, 64, 8)\nopen('the test ran', 'w')\nx = torch.randn(2).npu()\n"
    )
    assert [finding["code"] for finding in lower(FACTORY + script)] == ["TL801"]
    assert [path.name for path in project.root.iterdir()] == ["double.py"]


def test_a_table_that_a_loop_fills_is_filled_for_the_factory(lower):
    table = "import sys\nROWS = []\nfor rows in (256,):\n    ROWS.append(rows)\n"
    text = table + FACTORY.replace("    @T.prim", "    ROWS[0]\n    @T.prim") + "double(256, 64, 8)\nsys.exit(0)\n"
    assert [finding["code"] for finding in lower(text)] == ["TL801"]


def test_a_factory_without_jit_gets_the_options_of_its_compile_call(lower):
    plain = FACTORY.replace("@tilelang.jit(out_idx=[1], pass_configs=PASS_CONFIGS)\n", "")
    lower(plain + "tilelang.compile(double(256, 64, 8), target='pto', pass_configs={'tl.ascend_auto_sync': True})\n")
    assert [request[2:] for request in lower.requests()] == [["pto", "A3", {"tl.ascend_auto_sync": True}]]


@pytest.mark.parametrize(
    ("height", "code", "words"),
    [(64, "TL807", "crashed (SIGSEGV)"), (128, "TL807", "RuntimeError: Unsupported scope"), (192, "TL808", "than 3 s")],
)
def test_a_failure_is_a_finding_and_the_next_kernel_is_still_lowered(lower, height, code, words):
    failure, loop = lower(f"{FACTORY}double({height}, 64, 8)\ndouble(256, 64, 8)\n", "--lower-timeout", "3")
    assert (failure["code"], loop["code"]) == (code, "TL801")
    assert words in failure["message"]
    assert f"height={height}" in failure["message"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FACTORY, "no call in view gives `height`"),
        (
            "from missing_module import SCALE\n" + SCRIPT.replace("    @T.prim", "    print(SCALE)\n    @T.prim"),
            "line 1 raised",
        ),
    ],
    ids=["no call", "import fails"],
)
def test_a_kernel_that_cannot_be_built_does_not_pass_for_clean(lower, text, words):
    (finding,) = lower(text)
    assert (finding["code"], words in finding["message"]) == ("TL808", True)


NOISY_IMPORT = "import sys\nprint('error: no NPU', file=sys.stderr)\nsys.stdout.write('{}')\n"


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("TL807", NOISY_IMPORT + SCRIPT),
        ("TL807", SCRIPT.replace("    @T.prim", "    __import__('warnings').warn('error: slow')\n    @T.prim")),
        ("TL808", "import missing_module\n" + SCRIPT),
        ("TL808", FACTORY.replace("height, width, rows):", "height=256, width=64, rows=8):") + "double()\n"),
        ("TL808", FACTORY + "SIZES = dict(height=256, width=64)\ndouble(**SIZES, rows=8)\n"),
        ("TL808", FACTORY + "double(256, 64, 8)\nraise SystemExit(1)\n"),
    ],
    ids=["noise", "a warning", "an unused import fails", "defaults", "keywords", "the script exits"],
)
def test_near_misses_of_a_failure(lower, code, text):
    assert [finding["code"] for finding in lower(text)] == ["TL801"], code


def test_the_factorys_own_error_is_not_blamed_on_the_compiler(lower):
    (finding,) = lower(SCRIPT.replace("    @T.prim", "    open('missing.json')\n    @T.prim"))
    assert (finding["code"], "the factory raised FileNotFoundError" in finding["message"]) == ("TL808", True)


def test_nothing_runs_without_the_flag(lower, project):
    project.write("double.py", SCRIPT)
    assert project.codes("--select", "TL8") == []
    project.write("tl-lint.toml", "lower = true\n")
    assert project.run("check").status == 2
    assert lower.requests() == []


@pytest.mark.parametrize(
    ("package", "arguments", "words"),
    [
        ("raise ImportError('no libtvm.so')", (), "no libtvm.so"),
        ("language = None", (), "a tilelang without an Ascend back end"),
        ("import os; os._exit(3)", (), "gave no answer"),
        ("", ("--python", "/no/such/python"), "cannot run /no/such/python"),
    ],
)
def test_a_missing_compiler_is_a_clear_error(lower, project, package, arguments, words):
    (lower.site / "tilelang/__init__.py").write_text(package)
    project.write("double.py", SCRIPT)
    result = project.run("check", "--lower", *arguments)
    assert (result.status, words in result.errors) == (2, True)


PLAIN = FACTORY.replace("@tilelang.jit(out_idx=[1], pass_configs=PASS_CONFIGS)\n", "")


@pytest.mark.parametrize("configs", ["load()", "{**PASS_CONFIGS, **load()}", "{'tl.ascend_auto_sync': load()}"])
def test_a_kernel_is_not_lowered_without_the_passes_that_it_asks_for(lower, configs):
    (finding,) = lower(
        f"{PLAIN}from settings import load\ntilelang.compile(double(256, 64, 8), pass_configs={configs})\n"
    )
    assert (finding["code"], "`pass_configs` are unknown" in finding["message"], lower.requests()) == (
        "TL808",
        True,
        [],
    )


def test_a_pass_that_is_not_ascends_goes_by_the_compilers_key(lower):
    key = "tilelang.PassConfigKey.TIR_DISABLE_VECTORIZE"
    lower(f"{PLAIN}tilelang.compile(double(256, 64, 8), pass_configs={{{key}: True}})\n")
    assert [request[4] for request in lower.requests()] == [{"scalar": True}]


def test_the_whole_of_the_compilers_message_is_shown(lower):
    (finding,) = lower(FACTORY + "double(320, 64, 8)\n")
    assert finding["message"].endswith("RuntimeError: Mismatch in sync points: cube has 1, vec has 2.")


def test_an_overrun_stands_at_the_operation_that_makes_it(lower):
    source = SAMPLES / "generated/threads_cast_full_count_bad.ascendc.cpp"
    stand_in = STAND_IN.replace(repr(str(BAD_SOURCE)), repr(str(source))).replace('["X"]', '["Update"]')
    (lower.site / "tilelang/__init__.py").write_text(stand_in.replace("func.shape[0] ==", "None =="))
    script = (SAMPLES / "faults/threads_cast_full_count_bad.py").read_text()
    line = script[: script.index("# FAULT")].count("\n") + 1
    assert [(each["code"], each["line"]) for each in lower(script)] == [("TL809", line)]
