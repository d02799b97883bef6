from textwrap import dedent

import pytest

from tests.harness import findings
from tests.rules.sync.kernels import COMBINE, CV_SYNC, SYNC, assert_marked_lines, program
from tl_lint.base.findings import Severity

DOUBLE_BUFFER = """
    T.set_flag("mte3", "mte2", 0); T.set_flag("mte3", "mte2", 1)
    for i in T.serial({trips}):
        T.wait_flag("mte3", "mte2", i % 2)
        T.copy(X[i * 32, 0], slots[{slot}, :, :]){mark}
        handshake("mte2", "mte3", i % 2)
        T.copy(slots[{slot}, :, :], Y[i * 32, 0])
        T.set_flag("mte3", "mte2", i % 2)
    T.wait_flag("mte3", "mte2", 0); T.wait_flag("mte3", "mte2", 1)
"""
PREFETCH = """
    T.copy(X[0, 0], slots[0, :, :]); T.set_flag("mte2", "v", 0)
    for i in T.serial(101):
        if i + 1 < 101:
            if i >= 1:
                T.wait_flag("v", "mte2", (i + 1) % 2)
            T.copy(X[i * 32, 0], slots[(i + 1) % 2, :, :]); T.set_flag("mte2", "v", (i + 1) % 2)
        T.wait_flag("mte2", "v", i % 2)
        T.tile.add(y, y, slots[i % 2, :, :])
        if i < 99:
            T.set_flag("v", "mte2", i % 2)
"""

HAZARDS = {
    "read after write": "T.copy(X[0, 0], x)\nT.tile.exp(y, x)  # !",
    "write after write": "T.tile.fill(x, 0.0)\nT.copy(X[0, 0], x)  # !",
    "flag between other pipes": 'T.copy(X[0, 0], x)\nhandshake("mte2", "mte3")\nT.tile.exp(y, x)  # !',
    "set before the load": """
        T.set_flag("mte2", "v", 0)
        T.copy(X[0, 0], x)
        T.wait_flag("mte2", "v", 0)
        T.tile.exp(y, x)  # !
    """,
    "barrier on one pipe": 'T.copy(X[0, 0], x)\nT.pipe_barrier("v")\nT.tile.exp(y, x)  # !',
    "back edge": """
        for i in T.serial(trips):
            T.copy(X[i * 32, 0], x)  # !
            handshake("mte2", "mte3")
            T.copy(x, Y[i * 32, 0])
    """,
    "two flags, one slot": DOUBLE_BUFFER.format(trips=100, slot="0", mark="  # !"),
    "after a long loop": DOUBLE_BUFFER.format(trips=4001, slot="i % 2", mark="")
    + "    T.copy(X[0, 0], x)\n    T.tile.exp(y, x)  # !",
    "through GM": "T.copy(x, Y[0, 0])\nT.copy(Y[16, 0], y)  # !",
    "parallel loop": "T.copy(X[0, 0], x)\nfor i, j in T.Parallel(32, 64):\n    y[i, j] = x[i, j] * 2.0  # !",
    "one missing flag": "T.copy(X[0, 0], x); T.copy(X[32, 0], y)\nT.tile.exp(x, x)  # !\nT.tile.exp(y, y)",
}

ORDERED = {
    "flag": 'T.copy(X[0, 0], x)\nhandshake("mte2", "v")\nT.tile.exp(y, x)',
    "upper case": 'T.copy(X[0, 0], x)\nhandshake("MTE2", "V", 7)\nT.tile.exp(y, x)',
    "barrier": "T.copy(X[0, 0], x)\nT.barrier_all()\nT.tile.exp(y, x)",
    "barrier on all pipes": 'T.copy(X[0, 0], x)\nT.pipe_barrier("ALL")\nT.tile.exp(y, x)',
    "transitive": 'T.copy(X[0, 0], x)\nhandshake("mte2", "v"); handshake("v", "mte3")\nT.copy(x, Y[0, 0])',
    "through the scalar pipe": 'T.copy(X[0, 0], x)\nhandshake("mte2", "s")\nT.tile.exp(y, x)',
    "other slot": "T.copy(X[0, 0], slots[0, :, :])\nT.tile.exp(y, slots[1, :, :])",
    "two reads": "T.copy(x, Y[0, 0])\nT.tile.exp(y, x)",
    "same pipe": "T.tile.exp(y, x)\nT.tile.exp(x, y)",
    "double buffer": DOUBLE_BUFFER.format(trips=100, slot="i % 2", mark=""),
    "double buffer, odd trips": DOUBLE_BUFFER.format(trips=77, slot="i % 2", mark=""),
    "double buffer, run-time trips": DOUBLE_BUFFER.format(trips="rows", slot="i % 2", mark=""),
    "prefetch": PREFETCH,
    "id read from memory": 'T.copy(X[0, 0], x)\nhandshake("mte2", "v", Index[0])\nT.tile.exp(y, x)',
    "exclusive arms": "if Index[0] > 0:\n    T.copy(X[0, 0], x)\nelse:\n    T.tile.fill(x, 0.0)",
    "correlated guards": """
        T.copy(X[0, 0], x)
        if Index[0] > 0:
            T.set_flag("mte2", "v", 0)
        if Index[0] <= 0:
            T.set_flag("mte2", "v", 0)
        T.wait_flag("mte2", "v", 0)
        T.copy(X[0, 0], y)
        handshake("mte2", "v")
        T.tile.exp(x, y)
    """,
    "via the other core": 'T.copy(x, Y[0, 0])\nT.set_cross_flag("MTE3", 0); T.wait_cross_flag(1)\nT.copy(X[0, 0], x)',
    "other rows of GM": "T.copy(x, Y[0, 0])\nT.copy(Y[32, 0], y)",
    "unknown operation": "T.copy(X[0, 0], x)\nT.tile.brand_new(y, x)\nT.tile.exp(y, x)",
}


@pytest.mark.parametrize("body", (HAZARDS | ORDERED).values(), ids=HAZARDS | ORDERED)
def test_hazards(body):
    assert_marked_lines("TL613", program(body, scope="V"))


def test_automatic_sync_leaves_no_hazard():
    assert findings("TL613", program(HAZARDS["back edge"], SYNC, scope="V")) == []


def test_gemm_orders_its_own_loads_and_stores():
    body = """
        for k in T.serial(trips):
            T.copy(A[k * 64, 0], a); T.copy(A[0, 0], b)
            T.gemm_v0(a, b, acc, init=True)
            T.copy(acc, Y[k * 64, 0])
    """
    assert findings("TL613", program(body, scope="C")) == []


def test_a_hazard_against_scalar_code_is_advice():
    (finding,) = findings("TL613", program("T.tile.exp(y, x)\nx[0, 0] = y[0, 0]", scope="V"))
    assert finding.severity is Severity.ADVICE


WAITS = {
    "other id": 'T.set_flag("mte2", "v", 0)\nT.wait_flag("mte2", "v", 1)  # !',
    "reversed pipes": 'T.set_flag("v", "mte2", 0)\nT.wait_flag("mte2", "v", 0)  # !',
    "set too late": 'T.wait_flag("mte2", "v", 0)  # !\nT.set_flag("mte2", "v", 0)',
    "one set, many waits": 'T.set_flag("v", "mte2", 0)\nfor i in T.serial(3):\n    T.wait_flag("v", "mte2", 0)  # !',
    "half primed": """
        T.set_flag("v", "mte2", 0)
        for i in T.serial(trips):
            T.wait_flag("v", "mte2", i % 2)  # !
            T.set_flag("v", "mte2", i % 2)
    """,
    "cross flag on the same core": 'T.set_cross_flag("V", 3)\nT.wait_cross_flag(3)  # !',
    "balanced": 'handshake("mte2", "v", 3)',
    "double buffer": DOUBLE_BUFFER.format(trips=1001, slot="i % 2", mark=""),
    "prefetch": PREFETCH,
    "unresolved set": 'T.set_flag("mte2", "v", Index[0])\nT.wait_flag("mte2", "v", 1)',
    "set under a run-time guard": 'if rows > 4:\n    T.set_flag("mte2", "v", 1)\nT.wait_flag("mte2", "v", 1)',
    "cross flag between Vector cores": 'T.set_cross_flag("V", 3, mode=1)\nT.wait_cross_flag(3)',
    "guard in the middle of a long loop": """
        for i in T.serial(40):
            if i == 20:
                T.set_flag("v", "mte2", 0)
        T.wait_flag("v", "mte2", 0)
    """,
}


@pytest.mark.parametrize("body", WAITS.values(), ids=WAITS)
def test_waits(body):
    assert_marked_lines("TL612", program(f"T.tile.fill(x, 0.0)\n{dedent(body)}", scope="V"))


def test_a_flag_before_every_operation_is_dropped_by_the_split():
    body = 'T.set_flag("v", "mte2", 0)\nT.tile.fill(x, 0.0)\nT.wait_flag("v", "mte2", 0)'
    assert_marked_lines("TL612", program(f"{body}  # !", COMBINE))
    assert_marked_lines("TL612", program(body, scope="V"))


def test_automatic_cross_flags_may_answer_a_wait():
    assert findings("TL612", program("T.tile.fill(x, 0.0)\nT.wait_cross_flag(0)", COMBINE, CV_SYNC)) == []


IDS = {
    "constant": 'T.set_flag("v", "mte2", 8)  # !\nT.wait_flag("v", "mte2", 8)',
    "computed": 'for i in T.serial(trips):\n    T.set_flag("v", "mte2", i % 2 + 7)  # !',
    "cross": 'T.set_cross_flag("V", 16)  # !',
    "largest": 'handshake("v", "mte2", 7); T.set_cross_flag("V", 15)',
    "guarded": 'for i in T.serial(trips):\n    if i < 8:\n        T.set_flag("v", "mte2", i)',
    "never reached": 'for i in T.serial(trips):\n    T.set_flag("v", "mte2", (2 * i) % 4 + 5)',
    "from memory": 'T.set_flag("v", "mte2", Index[0])',
    "wrapped": 'for i in T.serial(trips):\n    handshake("v", "mte2", i % 8)',
    "one for each Vector core": 'T.set_cross_flag("V", 14 + vid)',
}


@pytest.mark.parametrize("body", IDS.values(), ids=IDS)
def test_event_ids(body):
    assert_marked_lines("TL611", program(body, scope="V"))


@pytest.mark.parametrize(("target", "severity"), [("pto", Severity.ERROR), ("ascendc", Severity.WARNING)])
def test_a_bad_id_is_an_error_where_its_effect_is_known(target, severity):
    (finding,) = findings("TL611", program('handshake("v", "mte2", 9)', scope="V", options=f"target={target!r}"))
    assert finding.severity is severity


@pytest.mark.parametrize(
    "body",
    [
        'T.set_flag("vector", "mte2", 0)  # !',
        'T.pipe_barrier("mte4")  # !',
        'T.set_cross_flag("PIPE_FIX", 0)  # !',
        'T.set_flag("MTE2", "v", 0)',
        'T.pipe_barrier("all")',
        "T.wait_cross_flag(0)",
    ],
)
def test_pipe_names(body):
    assert_marked_lines("TL610", program(body, scope="V"))
