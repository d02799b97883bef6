"""What scripts use of `tilelang` and `torch_npu`, besides launches."""

import sys

import pytest


def test_the_real_packages_are_passed_over(passes, project):
    project.write("tilelang/__init__.py", "raise SystemExit('the real one')")
    project.write("torch_npu.py", "raise SystemExit('the real one')")
    passes("import torch_npu; from tilelang.jit import JITKernel; assert callable(tilelang.jit)")
    assert not {"tilelang", "torch_npu"} & set(sys.modules)


def test_caches_queries_and_lowering(passes):
    passes("""
        tilelang.cache.clear_cache()
        tilelang.disable_cache()
        assert negate(4, 64) is negate(4, 64) and negate.__jit_impl__.target == "auto"
        assert torch.npu.is_available() and torch.npu.get_device_properties("npu").cube_core_num == 24
        with tilelang.tvm.transform.PassContext(opt_level=3, config=AUTO):
            artifact = tilelang.engine.lower(build(4, T.ceildiv(127, 2)))
        assert [(each.dtype, each.shape) for each in artifact.params] == [(torch.float32, [4, 64])] * 2
        assert "generates no C++" in artifact.kernel_source
        assert not hasattr(T, "no_such_operation")
    """)


def test_a_folded_constant_has_its_number_as_value(passes):
    passes("""
        width = T.min(T.ceildiv(127, 2), 128).value
        assert (type(width), width) == (int, 64)
        assert torch.equal(negate(4, width)(x.npu()).cpu(), -x)
    """)


def test_times_are_disowned_once(passes):
    ran = passes("""
        from tilelang.profiler import do_bench
        assert do_bench(lambda: negate(4, 64)(x.npu()), warmup=100) > 0
        profiler = negate(4, 64).get_profiler()
        profiler.assert_allclose(torch.neg)
        assert profiler.do_bench() > 0
        start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
        start.record(), end.record()
        assert start.elapsed_time(end) >= 0
    """)
    assert (ran.errors.count("device time"), ran.report["launches"]) == (1, 3)


TUNED = """
    @tilelang.autotune(configs=[{{"width": width}} for width in {widths}], ref_prog={reference})
    @tilelang.jit(out_idx=[1], pass_configs=AUTO)
    def tuned(height, width):
        assert width
        return build(height, width)

    print(tuned(4).get_tuner_result()["config"])
"""


def test_autotune_takes_the_first_candidate_that_builds(passes):
    assert passes(TUNED.format(widths=[0, 65536, 64, 128], reference="torch.neg")).output == "{'width': 64}\n"


def test_autotune_fails_if_no_candidate_builds_or_the_result_is_wrong(run):
    assert "TL401" in dict(run(TUNED.format(widths=[65536], reference=None)).found)
    assert run(TUNED.format(widths=[64], reference="torch.abs")).report["script_exit"] == 1


def test_a_graph_runs_when_it_is_replayed(passes):
    ran = passes("""
        given, graph = x.npu(), torch.npu.NPUGraph()
        with torch.npu.graph(graph):
            result = negate(4, 64)(given * 2) + 1
        given.fill_(3)
        graph.replay()
        assert torch.equal(result.cpu(), torch.full((4, 64), -5.0))
    """)
    assert ran.report["launches"] == 1


def test_operators_of_torch_npu(passes):
    passes("""
        import torch_npu
        a = torch.tensor([[1.0, 2.0, 3.0, 4.0]]).npu()
        zero, one = torch.zeros(4).npu(), torch.ones(4).npu()
        assert torch_npu.npu_rotary_mul(a, zero, one).tolist() == [[-3, -4, 1, 2]]
        assert torch_npu.npu_rotary_mul(a, zero, one, rotary_mode="interleave").tolist() == [[-2, 1, -4, 3]]
        leaf = a.clone().requires_grad_()
        torch.ops.npu.npu_swiglu(leaf).backward(a[:, :2])
        torch.testing.assert_close(torch_npu.npu_swiglu_backward(a[:, :2], a), leaf.grad)
        normed, scale = torch_npu.npu_rms_norm(a, one, 0.0)
        assert normed.is_npu and abs(scale.item() - 7.5**-0.5) < 1e-6
        rows, places = torch_npu.npu_moe_token_permute(a.view(2, 2), torch.tensor([[1, 0], [0, 2]]).npu())
        assert rows[:, 0].tolist() == [1, 3, 1, 3] and places.tolist() == [2, 0, 1, 3]
        assert torch_npu.npu_moe_token_unpermute(rows, places, one.view(2, 2)).tolist() == [[2, 4], [6, 8]]
    """)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("torch_npu.npu_fusion_attention(x.npu())", "torch_npu.npu_fusion_attention"),
        ("torch_npu.npu_gelu(x.npu(), unheard_of=1)", "torch_npu.npu_gelu"),
        ("torch.npu.set_deterministic_level(1)", "npu.set_deterministic_level"),
        ("tilelang.carver.MatmulTemplate(M=1)", "tilelang.carver.MatmulTemplate"),
    ],
)
def test_what_has_no_stand_in_stops_the_run(run, call, named):
    ran = run(f"import torch_npu\n{call}")
    assert (ran.status, ran.lines(ran.report["unsupported"])) == (3, [call])
    assert named in ran.report["unsupported"][0]["message"]
