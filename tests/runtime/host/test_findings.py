"""The static rules, on what a run really does."""

from pathlib import Path

import pytest

from tests.runtime.host.conftest import KERNEL

# Nothing but a run can know these sizes.
HIDDEN = "import zlib; size = lambda n: len(zlib.decompress(zlib.compress(bytes(n))))\n"
ALLOCATION = "row = T.alloc_ub((width,), dtype)"


def test_capacity_is_checked_with_the_real_arguments(run, project):
    ran = run(HIDDEN + "negate(4, size(65536))")
    assert (ran.status, ran.report["script_exit"], ran.found) == (1, 0, [("TL401", ALLOCATION)])
    assert "width=65536" in ran.report["findings"][0]["message"]
    assert "TL401" not in project.codes("script.py")


def test_the_file_is_not_evaluated_besides_being_run(passes, monkeypatch):
    monkeypatch.delattr("tl_lint.readers.entries.run_script")
    passes("negate(4, 64)(x.npu())")


def test_a_finding_is_the_object_that_check_gives(run, project):
    ran = run("negate(4, 65536)")
    (static,) = [each for each in project.findings("script.py") if each["code"] == "TL401"]
    assert [each | {"message": ""} for each in ran.report["findings"]] == [static | {"message": ""}]


def test_suppressions_and_configuration_apply(passes, project):
    passes("negate(4, 65536)", kernel=KERNEL.replace(ALLOCATION, f"{ALLOCATION}  # noqa: TL401"))
    passes("negate(4, 60000)", "--platform", "A5")
    project.write("tl-lint.toml", 'ignore = ["TL401"]')
    passes("negate(4, 65536)")


def test_a_fault_of_the_executor_names_its_place_and_can_be_suppressed(run):
    body = "negate(4, 64)(x.npu())"
    load = "T.copy(X[cid * 2 + vid, 0], row)"
    faulty = KERNEL.replace(load, f"if cid == 0:\n                {load}")
    ran = run(body, kernel=faulty)
    assert (ran.status, ran.report["script_exit"]) == (1, 0)
    finding = ran.report["findings"][-1]
    assert ran.found[-1] == ("TL540", "T.copy(row, Y[cid * 2 + vid, 0])")
    assert "block 1, Vector core 0" in finding["message"]
    assert run(body, kernel=f"# tl-lint: ignore-file[{finding['code']}]\n{faulty}").status == 0


@pytest.mark.parametrize(
    ("launch", "code"),
    [
        ("negate(4, 64)()", "TL550"),
        ("negate(4, 64)(X=x.npu())", "TL550"),
        ("negate(4, 64)(x.half().npu())", "TL552"),
        ("negate(4, 64)(x)", "TL553"),
        ("negate(4, 64)(torch.ones(64, 4).npu().t())", "TL554"),
    ],
)
def test_the_launcher_refuses_what_the_real_one_does(run, launch, code):
    ran = run(launch)
    assert (ran.report["script_exit"], ran.report["launches"], ran.found) == (1, 0, [(code, launch)])


@pytest.mark.parametrize(
    ("launch", "code"),
    [
        ("negate(4, 64)(torch.ones(4, 32).npu())", "TL551"),
        ("tilelang.compile(build(4, 64), pass_configs=AUTO)(x.npu(), torch.zeros(4, 64))", "TL553"),
    ],
)
def test_what_the_real_launcher_lets_through_is_reported(run, launch, code):
    ran = run(launch)
    assert ran.status == 1
    assert (code, launch) in ran.found


def test_a_store_past_the_end_of_a_short_tensor(run):
    ran = run("tilelang.compile(build(4, 64), pass_configs=AUTO)(x.npu(), torch.zeros(3, 64).npu())")
    assert ("TL420", "T.copy(row, Y[cid * 2 + vid, 0])") in ran.found
    assert "block 1, Vector core 1" in ran.errors


ENDLESS = KERNEL.replace("T.Tensor((height, width)", "T.Tensor((10**12, width)")
LAUNCH = "y = torch.zeros({}, 64).npu()\ntilelang.compile(build(4, 64), pass_configs=AUTO)(x.npu(), y)\n"


def test_rows_without_end_stand_for_a_symbolic_size(run):
    ran = run(LAUNCH.format(4) + "assert torch.equal(y.cpu(), -x)", kernel=ENDLESS)
    assert (ran.status, [code for code, _ in ran.found]) == (0, ["TL551"])


@pytest.mark.parametrize(("rows", "first"), [(3, "cid * 2"), (4, "cid * 10**9")])
def test_a_store_past_the_real_rows_of_such_a_tensor(run, rows, first):
    ran = run(LAUNCH.format(rows), kernel=ENDLESS.replace("Y[cid * 2", f"Y[{first}"))
    assert ("TL420", f"T.copy(row, Y[{first} + vid, 0])") in ran.found


def test_a_short_tensor_with_rows_too_long_for_memory(run):
    ran = run(LAUNCH.format(4), kernel=KERNEL.replace("T.Tensor((height, width)", "T.Tensor((height, 2**50)"))
    assert ran.status == 3
    assert "`build` does not fit in memory (it needs 4,194,304.0 GiB" in ran.errors


def test_a_launch_in_another_file_is_reported_once(run, project):
    project.write("operator_.py", f"{KERNEL}\ndef call(a):\n    return negate(4, 64)(a)\n")
    ran = run("import operator_; operator_.call(x.half().npu())")
    assert [(each["code"], each["path"]) for each in ran.report["findings"]] == [("TL552", "operator_.py")]


def test_a_test_of_illegal_input_gets_its_exception_and_no_finding(passes):
    passes("""
        import pytest

        def refuses(action):
            try:
                action()
            except Exception:
                return 1

        assert refuses(lambda: negate(4, 64)(x.half().npu()))
        with pytest.raises(tilelang.tvm.TVMError, match="TL401"):
            negate(4, 65536)
    """)


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("a = a.t().contiguous().view(4, 64)", "TL101"),
        ("a = a.clone()", "TL102"),
        ("a = a.half().float()", "TL103"),
        ("a = torch.cat([a[:2], a[2:]])", "TL104"),
        ("a = a.t().reshape(4, 64)", "TL105"),
        ("a[0] = 0", "TL106"),
        ("a = 1 - a", "TL107"),
    ],
)
def test_a_copy_in_a_wrapper_is_seen_as_it_happens(run, statement, code):
    ran = run(f"""
        def wrapper(a):
            {statement}
            return negate(4, 64)(a)

        eval("wrapper")(x.npu())
    """)
    assert (ran.status, ran.found) == (0, [(code, statement)])


def test_arithmetic_on_a_wrappers_result_is_seen(run):
    ran = run("""
        def wrapper(a):
            return negate(4, 64)(a) * 2

        print(wrapper(x.npu()).sum())
    """)
    assert ran.found == [("TL107", "return negate(4, 64)(a) * 2")]


@pytest.mark.parametrize(
    "body",
    [
        "return negate(4, 64)(a.view(2, 128).reshape(4, 64))[1:].t()",
        "return negate(4, 64)(a.cpu().half().float().npu())",
        "return negate(4, 64)(a.to(torch.float32).to('npu'))",
        "torch.testing.assert_close(negate(4, 64)(a.clone()).half(), (-a).half()); return a",
        "return (negate(4, 64)(a.clone()).double() - (-a).double()).abs().max()",
        "numpy.testing.assert_allclose(negate(4, 64)(a.clone()).cpu().numpy(), -x.numpy()); return a",
        "return negate(4, 64)(a + torch.randn(4, 64).npu())",
        "print(negate(4, 64)(a.clone()).double().sum())",
    ],
)
def test_views_tests_and_work_on_the_cpu_are_not_reported(passes, body):
    passes(f"""
        import numpy

        def function(a):
            {body}

        function(x.npu())
    """)


def test_a_reference_on_the_npu_is_not_reported(passes):
    passes("""
        def opposite(a):
            return torch.cat([-row.double().clone() for row in a]).view(a.shape).float()

        a = x.npu().t().contiguous().t().contiguous()
        torch.testing.assert_close(negate(4, 64)(a), opposite(a))
    """)


@pytest.mark.parametrize(("version", "status"), [(None, 3), ("0.1.4", 1), ("0.1.4.post1723", 0)])
def test_a_result_that_a_compiler_may_garble_passes_only_with_a_version_that_does_not(run, project, version, status):
    if version:
        project.write("tl-lint.toml", f'tilelang-version = "{version}"')
    ran = run("", kernel=(Path(__file__).parents[2] / "samples/faults/gemm_ragged_depth_bad.py").read_text())
    assert (ran.status, ran.report["script_exit"]) == (status, 0)
    assert ["T.gemm_v0" in line for line in ran.lines(ran.report["unsupported"])] == [True] * (status == 3)


def test_an_error_of_the_executor_replaces_the_warning_at_its_cause(run, project):
    load, store = "T.copy(X[cid * 2 + vid, 0], row)", "T.copy(row, Y[cid * 2 + vid, 0])"
    lines = [
        "part = T.alloc_ub((width,), dtype)",
        "T.tile.fill(row, 0.0)",
        "for k in T.serial(2):",
        "    T.copy(X[cid * 2 + vid, k * width], part)",
        "    T.tile.add(part, part, 1.0)",
        "    T.tile.add(row, row, part)",
    ]
    ran = run("negate(4, 64)(x.npu())", kernel=KERNEL.replace(load, "\n            ".join(lines)))
    assert "TL585" in project.codes("script.py")
    assert ran.found == [("TL585", store)]
