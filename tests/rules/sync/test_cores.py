import pytest

from tests.harness import findings
from tests.rules.sync.kernels import COMBINE, CV_SYNC, SYNC, assert_marked_lines, program
from tl_lint.base.findings import Severity

PRODUCT = "T.copy(A[0, 0], a); T.copy(A[64, 0], b); T.gemm_v0(a, b, acc, init=True)"
AUTOMATIC = (SYNC, COMBINE, CV_SYNC)


def handoff(name, mark=""):
    return f"{PRODUCT}\nT.copy(acc, {name}[0, 0])\nT.copy({name}[vid * 32, 0], x){mark}\nT.copy(x, Y[vid * 32, 0])"


def two_scopes(cube, vector, trips=4):
    return f"""
        with T.Scope("C"):
            for i in T.serial({trips}):
                {PRODUCT}
                {cube}
        with T.Scope("V"):
            for j in T.serial({trips}):
                {vector}
    """


def pipeline(loop):
    return f"for k in {loop}:\n    " + handoff("workspace").replace("\n", "\n    ")


SET = '; T.set_cross_flag("FIX", 0)'
RECEIVE = "T.wait_cross_flag(0); T.copy(workspace[vid * 32, 0], x)"
COUNTER = 'n = T.alloc_var("int32", init=0)\n'

CASES = {
    "TL601": [
        program('with T.Scope("Vec"):  # !\n    T.tile.fill(x, 0.0)'),
        program("T.tile.fill(x, 0.0)", scope="V"),
        program(PRODUCT, scope="C"),
        program(PRODUCT, scope="c"),
    ],
    "TL602": [
        program("T.tile.fill(x, 0.0)  # !\nT.tile.exp(x, x)", scope="C"),
        program("T.copy(A[0, 0], a)  # !", scope="V"),
        program("x[0, 0] = 1.0  # !", scope="C"),
        program("row = Index[0]\nT.copy(A[row, 0], a)", scope="C"),
        program("T.tile.atomic_add(Y[0, 0], acc)", scope="C"),
        program('z = T.alloc_ub((8,), "float32")\nT.barrier_all()', scope="C"),
    ],
    "TL603": [
        program(f"{PRODUCT}\nT.tile.fill(x, 0.0)".replace(PRODUCT, f"{PRODUCT}  # !")),
        program(handoff("workspace"), COMBINE),
        program("T.tile.fill(x, 0.0)"),
        program(handoff("workspace"), options="pass_configs=unseen()"),
        program(PRODUCT, scope="C"),
        program(two_scopes("T.copy(acc, workspace[0, 0])", "T.tile.fill(x, 0.0)")),
    ],
    "TL604": [
        program("pass", options='pass_configs={"tl.ascend_auto_cv_sync": True}').replace("True})", "True})  # !"),
        program("pass", options="pass_configs={tilelang.PassConfigKey.TL_ASCEND_AUTOSYNC: 1}").replace(
            "1})", "1})  # !"
        ),
        program("pass", *AUTOMATIC, "tir.merge_static_smem"),
        program("pass", "tl.ascend_auto_sync_vs", "tl.ascend_something_newer"),
        program("pass", options="pass_configs={tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC_NEXT: True}"),
    ],
    "TL605": [
        program("pass", CV_SYNC).replace("True})", "True})  # !"),
        program("pass", CV_SYNC, COMBINE),
        program("pass", options=f"pass_configs={{{CV_SYNC!r}: False}}"),
        program("pass", options=f"pass_configs={{{CV_SYNC!r}: True, **unseen()}}"),
    ],
    "TL606": [
        program(handoff("workspace", "  # !"), SYNC, COMBINE),
        program(two_scopes("T.copy(acc, scratch[i * 64, 0]); T.barrier_all()", "T.copy(scratch[j * 64, 0], x)  # !")),
        program(handoff("workspace"), *AUTOMATIC),
        program(two_scopes(f"T.copy(acc, workspace[i * 64, 0]){SET}", RECEIVE)),
        program(two_scopes("T.copy(acc, scratch[0, 0]); T.sync_all()", "T.sync_all(); T.copy(scratch[0, 0], x)")),
    ],
    "TL607": [
        program(handoff("scratch"), *AUTOMATIC).replace("\n    ):", "  # !\n    ):"),
        program(handoff("workspace"), *AUTOMATIC),
        program(f"T.copy(acc, scratch[0, 0])\n{handoff('workspace')}\nT.copy(scratch[0, 0], y)", *AUTOMATIC),
    ],
    "TL608": [
        program(f"{COUNTER}n += 32  # !\nrow = n + 1\nT.copy(X[row, 0], x)", COMBINE),
        program(
            f"{COUNTER}for i in T.serial(4):\n    if n < 2:\n        T.tile.exp(x, x)\n    n = n + 1  # !", COMBINE
        ),
        program("T.tile.fill(x, 1.0)\nY[0, 0] = x[0, 0]  # !", COMBINE),
        program(f"{COUNTER}n += 32\nT.copy(X[n, 0], x)", scope="V"),
        program(f"{COUNTER}n += 64\nT.copy(A[n, 0], a)", COMBINE),
        program(f"{COUNTER}T.copy(X[n, 0], x)\nn = 1", COMBINE),
        program("for i, j in T.Parallel(32, 64):\n    Y[i, j] = x[i, j]", COMBINE),
    ],
    "TL609": [
        program(pipeline("T.Pipelined(5, num_stages=2)").replace("=2):", "=2):  # !"), *AUTOMATIC),
        program(pipeline("T.Pipelined(trips, num_stages=2)"), *AUTOMATIC),
        program(pipeline("T.Pipelined(5)"), *AUTOMATIC),
        program("for k in T.Pipelined(5, num_stages=2):\n    T.copy(X[k, 0], x); T.tile.exp(y, x)", *AUTOMATIC),
    ],
    "TL614": [
        program(two_scopes(f"T.copy(acc, workspace[0, 0]){SET}  # !", RECEIVE)),
        program(two_scopes(f"T.copy(acc, workspace[i % 2 * 64, 0]){SET}  # !", RECEIVE)),
        program(two_scopes(f"T.copy(acc, workspace[i % 2 * 64, 0]){SET}", RECEIVE, trips=2)),
        program(two_scopes(f"T.copy(acc, workspace[i * 64, 0]){SET}", RECEIVE)),
        program(
            two_scopes(
                f"T.copy(acc, workspace[0, 0]){SET}; T.wait_cross_flag(1)", f'{RECEIVE}; T.set_cross_flag("V", 1)'
            )
        ),
    ],
}


@pytest.mark.parametrize(
    ("code", "text"),
    [pytest.param(code, text, id=f"{code}-{at}") for code, texts in CASES.items() for at, text in enumerate(texts)],
)
def test_rule(code, text):
    assert_marked_lines(code, text)


def test_an_unscoped_kernel_on_one_core_is_advice():
    assert [each.severity for each in findings("TL603", program("T.tile.fill(x, 0.0)"))] == [Severity.ADVICE]


def test_the_missing_key_is_spelt_like_its_neighbour():
    text = program("pass", options="pass_configs={tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_SYNC: True}")
    (finding,) = findings("TL605", text)
    assert [edit.text for edit in finding.fix.edits] == ["tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True, "]
