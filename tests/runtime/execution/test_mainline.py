"""The executor on kernels for the Ascend 950."""

import numpy as np
import pytest

from tests.harness import document_of
from tests.runtime.execution.bench import launch, tensor
from tests.runtime.execution.mainline_cases import (
    CASES,
    HALF_SERVED,
    L1_PRODUCT,
    LINES_BEFORE,
    MATRICES,
    MIXED,
    Case,
    in_registers,
    in_ub,
)
from tl_lint.readers.subjects import kernels
from tl_lint.runtime.execution.results import AssertionFailed, Unsupported
from tl_lint.runtime.operations.mainline import MODELS
from tl_lint.targets.mainline import OPERATIONS


def run(case, given=None):
    (kernel,) = kernels(document_of(case.text))
    return launch(kernel, given, n=21)


def found(case):
    return [(fault.code, fault.site.line - LINES_BEFORE) for fault in run(case).faults]


def edited(name, old, new=""):
    case = CASES[name]
    assert old in case.before + case.body
    return case._replace(body=case.body.replace(old, new), before=case.before.replace(old, new))


@pytest.mark.parametrize("name", CASES)
def test_a_kernel_computes_what_numpy_does_with_nothing_to_report(name):
    case = CASES[name]
    start = None if case.returns else {"Y": np.arange(16 * 64).reshape(16, 64) % 7}
    result = run(case, start)
    inputs = {each: getattr(result, each).astype(np.float64) for each in case.parameters if each != "Y"}
    assert result.faults == []
    np.testing.assert_array_equal(
        result.Y.astype(np.float64), np.asarray(case.expected(**inputs, **start or {}), float)
    )


@pytest.mark.parametrize(
    ("mode", "expected"), [(None, 1 + 3 / 4096), ("nearest_zero", 1), ("nearest_even", 1 + 1 / 1024)]
)
def test_hf32_rounds_the_factors(mode, expected):
    body = f"T.set_hf32_mode({mode!r})" + L1_PRODUCT.replace("float16", "float32") + "T.copy(total, Y)"
    case = Case(body, parameters={"A": tensor(32, 64), "B": tensor(32, 64), "Y": tensor(32, 32)})
    assert run(case, {"A": 1 + 3 / 4096, "B": np.eye(32, 64)}).Y[0, 0] == expected


_FLAGS = 'T.ascend_set_flag("M_FIX", 0)\n            T.ascend_wait_flag("M_FIX", 0)\n            '


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (edited("product", ", clear_accum=True"), [("TL305", 6)]),
        (edited("clipped rows and columns", "4, core", "5, core"), [("TL570", 4)]),
        (edited("clipped rows and columns", "X[i * 8,", "X[i * 8 + 1,"), []),  # the row that is left is an old one
        (edited("padded rows", ", pad_value=-1.0"), [("TL583", 3)]),
        (edited("atomic add", 'T.set_atomic("add", "float32")', "pass"), [("TL571", 4)]),
        (CASES["atomic add"]._replace(returns=True), [("TL541", 4)]),
        (edited("handed over in GM", "Y[sid * 16, 0]", "Y[0, 0]"), [("TL571", 9), ("TL570", 9)]),
        (edited("for one Vector core", "T.copy(total, whole)", "T.copy(total, whole, sub_blockid=0)"), [("TL540", 9)]),
        (HALF_SERVED, [("TL571", 8), ("TL540", 8)]),
        (edited("cores and flags by hand", _FLAGS), [("TL613", 9)]),
        (edited("cores and flags by hand", '"PIPE_FIX", 17', '"PIPE_FIX", 2'), [("TL612", 15)]),
        (edited("reducer of sum", "T.reducer_init(partial)", "pass"), [("TL540", 12)]),
        (
            edited("a load past the end, whose extra lanes are not stored", "x[15, 56]", "x[16, 0]"),
            [("TL420", 6), ("TL583", 7)],
        ),
        (in_ub("S.vsts(y[0], S.vld(x[15, 56]))", scope="SimdVF()", out=(64,)), [("TL583", 6)]),
        (in_ub("S.vsts(y[0], S.vld(x[0, 0]))", scope="SimdVF()", out=(32,)), [("TL420", 5)]),
        (in_registers("v", store=", S.update_mask(63)"), [("TL583", 8)]),
        (in_registers("v", store=', S.vcmps(v, 0.0, op="gt")'), [("TL583", 8), ("TL540", 8)]),
        (in_registers("S.vln(v)"), [("TL590", 7)]),
        (in_registers('S.vln(v, S.vcmps(v, 0.0, op="gt"))'), []),
        (in_ub("for i, j in T.Parallel(16, 64):\n    y[i, j] = x[i + 1, j]"), [("TL420", 6)]),
    ],
)
def test_a_fault_is_found_on_its_line(case, expected):
    assert found(case) == expected


def test_advice_is_in_the_dialects_own_terms():
    (hazard,) = run(edited("cores and flags by hand", _FLAGS)).faults
    assert '`T.ascend_set_flag("M_FIX", 0)`' in hazard.help
    assert "reaches only the other Vector core" in run(HALF_SERVED).faults[-1].help
    assert "`clear_accum=True`" in run(edited("product", ", clear_accum=True")).faults[0].help


_GATHERING_THREADS = "thread = T.get_thread_binding()\nx[0, thread] = x[0, 63 - thread]"
_KEEPING_THREADS = "thread = T.get_thread_binding()\nown = x[0, 63 - thread]\nT.sync_threads()\nx[0, thread] = own"
_POINTER = 'at = S.make_ubuf_ptr(x[0, 0], "float32")\nv, at = S.vld(at, post_inc=64)\nS.vsts(y[0, 0], v)'
_PARTIAL_SUMS = 'own = T.alloc_var("float32")\nfor j in T.Parallel(64):\n    own += x[0, j]\ny[0, 0] = own'


@pytest.mark.parametrize(
    ("case", "line", "reason"),
    [
        (in_registers("S.vsqz(v)"), 7, "`T.simd.vsqz` is not modelled"),
        (
            in_ub("if core > 5:\n    S.vsts(y[0, 0], S.vsqz(S.vld(x[0, 0])))", scope="SimdVF()")._replace(
                launch="Kernel(n) as core", parameters={"X": tensor(16, 64), "Y": tensor(16, 64), "Z": tensor("n")}
            ),
            6,
            "vsqz",
        ),
        (in_registers("S.vld(x[0, 1])"), 7, "not a multiple of 32 bytes"),
        (in_ub(_POINTER, scope="SimdVF()"), 6, "pointer"),
        (in_ub("T.vmi.vstore(T.vmi.vload(x[0, 0], size=64), y[0, 0])", scope="SimdVF()"), 5, "`T.vmi.vload`"),
        (in_ub(_GATHERING_THREADS), 6, "threads that exchange values through `x`"),
        (in_ub(_KEEPING_THREADS), 6, "keeps `own` across a barrier"),
        (edited("each thread by name", "y[i, thread] = running", "T.sync_threads()"), 8, "keeps `running`"),
        (in_ub("y[0, 0] = T.warp_reduce_sum(x[0, 0])"), 5, "`warp_reduce_sum` is not modelled"),
        (in_ub("for j in T.Parallel(64):\n    y[0, 0] += x[0, j]"), 6, "use a reducer"),
        (in_ub(_PARTIAL_SUMS), 7, "use a reducer"),
        (edited("atomic add", '"add", "float32"', '"add", "float16"'), 4, "names float16"),
        (edited("padded rows", "tile[:, :30]", "tile[:, :20]"), 2, "480 and 320 elements"),
        (Case("if sid == 0:\n    T.copy(total, Y)", None, MATRICES, MIXED, before=L1_PRODUCT), 7, "one Vector core"),
        (Case('word = T.alloc_ss((2,), "uint32")\nword[0] = 1\nY[0, 0] = word[0]'), 2, "SS memory"),
    ],
)
def test_what_is_not_modelled_stops_at_its_line(case, line, reason):
    with pytest.raises(Unsupported, match=reason) as caught:
        run(case)
    assert caught.value.site.line - LINES_BEFORE == line


def test_an_assertion_that_fails_ends_the_launch():
    assert found(Case('T.device_assert(X[0, 0] < 100.0, "too large")', returns=False)) == []
    with pytest.raises(AssertionFailed, match=":9: too large"):
        run(Case('T.device_assert(X[0, 0] > 100.0, "too large")', returns=False))


def test_print_names_the_core(capsys):
    run(Case('T.print(core + 5, "at")', launch="Kernel(2) as core", returns=False))
    assert capsys.readouterr().out == "block 0, Vector core 0: at 5\nblock 1, Vector core 0: at 6\n"


def test_every_model_is_of_an_operation():
    assert MODELS.keys() - OPERATIONS.keys() == {"move"}
