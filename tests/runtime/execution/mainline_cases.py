"""Kernels for the Ascend 950, and what NumPy says that they compute. The real compiler accepts each."""

from collections.abc import Callable
from textwrap import dedent, indent
from typing import NamedTuple

import ml_dtypes
import numpy as np

from tests.runtime.execution.bench import tensor

_TEXT = """import tilelang, tilelang.ascend.language as T
from tilelang.ascend.language import simd as S
@tilelang.jit(out_idx={outputs}, pass_configs={passes}, target="ascend")
def build():
    n = T.dynamic("n")
    @T.prim_func
    def main({parameters}):
        with T.{launch}:
{body}
    return main
build()
"""
LINES_BEFORE = 8
ROWS = {"X": tensor(16, 64), "Y": tensor(16, 64)}
MATRICES = {"A": tensor(32, 64, dtype="float16"), "B": tensor(32, 64, dtype="float16"), "Y": tensor(32, 32)}
MIXED = "MixedKernel(1) as (core, sid)"
L1_PRODUCT = """
a, b = T.alloc_l1((32, 64), "float16"), T.alloc_l1((32, 64), "float16")
total = T.alloc_l0c((32, 32), "float32")
T.copy(A[0, 0], a)
T.copy(B[0, 0], b)
T.gemm(a, b, total, transpose_B=True, clear_accum=True)
"""


class Case(NamedTuple):
    body: str
    expected: Callable[..., object] | None = None  # of the inputs by name, as float64
    parameters: dict[str, str] = ROWS
    launch: str = "Kernel(1) as core"
    is_manual: bool = False
    before: str = ""
    returns: bool = True  # otherwise `Y` is passed in

    @property
    def text(self):
        return _TEXT.format(
            outputs=[list(self.parameters).index("Y")] * self.returns,
            passes={"tl.enable_auto_schedule": False} if self.is_manual else {},
            parameters=", ".join(f"{name}: {annotation}" for name, annotation in self.parameters.items()),
            launch=self.launch,
            body=indent(self.before.lstrip("\n") + dedent(self.body).strip("\n"), " " * 12),
        )


def in_ub(body, expected=None, scope="SimtVF(threads=64)", dtype="float32", out=(16, 64), out_dtype=None):
    """From `x`, which holds `X`, to `y`. The body starts on line 5."""
    text = (
        f'x = T.alloc_shared((16, 64), "{dtype}")\ny = T.alloc_shared({out}, "{out_dtype or dtype}")\nT.copy(X, x)\n'
        f"with T.{scope}:\n{indent(dedent(body).strip(chr(10)), '    ')}\nT.copy(y, Y)"
    )
    return Case(text, expected, {"X": tensor(16, 64, dtype=dtype), "Y": tensor(*out, dtype=out_dtype or dtype)})


def in_registers(result, expected=None, store="", **options):
    """For each row of `X`, in the register `v`, with the masks `every` and `eight`."""
    names = 'v, every, eight = S.vld(x[i, 0]), S.pset(32), S.pset(32, "PAT_VL8")'
    body = f"for i in T.serial(16):\n    {names}\n    S.vsts(y[i, 0], {result}{store})"
    return in_ub(body, expected, "SimdVF()", **options)


def _product(A, B, **_):
    return A @ B.T


def _first(count, values, rest=0):
    return np.where(np.arange(64) < count, values, rest)


# Both Vector cores store `whole`, and only the first has been given it.
HALF_SERVED = Case(
    'whole = T.alloc_shared((32, 32), "float32")\nT.copy(total, whole)\nT.copy(whole, Y)',
    parameters=MATRICES,
    before=L1_PRODUCT,
)
CASES = {
    "clipped rows and columns": Case(
        """
        tile = T.alloc_shared((8, 48), "float32")
        for i, j in T.Persistent([T.ceildiv(n, 8), 2], 4, core, num_stages=2):
            T.copy(X[i * 8, j * 48], tile)
            T.copy(tile, Y[i * 8, j * 48])
        """,
        lambda X: X,
        {"X": tensor("n", 64), "Y": tensor("n", 64)},
        "Kernel(4) as core",
    ),
    "a column, and a change of shape": Case(
        """
        column, flat = T.alloc_shared((16,), "float32"), T.alloc_shared((128,), "float32")
        T.copy(X[:, 3], column)
        T.copy(column, Y[:16])
        T.copy(X[2:4, :], T.reshape(flat, (2, 64)))
        T.copy(flat, Y[16:])
        """,
        lambda X: np.concatenate([X[:, 3], X[2:4].ravel()]),
        {"X": tensor(16, 64), "Y": tensor(144)},
    ),
    "padded rows": Case(
        """
        tile = T.alloc_shared((16, 32), "float32")
        T.copy(X[:, :30], tile[:, :30], pad_value=-1.0)
        T.copy(tile, Y)
        """,
        lambda X: np.pad(X[:, :30], ((0, 0), (0, 2)), constant_values=-1),
        {"X": tensor(16, 64), "Y": tensor(16, 32)},
    ),
    **{
        f"atomic {name}": Case(
            f"""
            row = T.alloc_shared((64,), "float32")
            T.copy(X[core, :], row)
            T.set_atomic("{name}", "float32")
            T.copy(row, Y[0, :])
            T.set_atomic_none()
            T.copy(row, Y[core + 1, :])
            """,
            lambda X, Y, fold=fold: np.vstack([fold.reduce(np.vstack([Y[:1], X[:15]])), X[:15]]),
            launch="Kernel(15) as core",
            returns=False,
        )
        for name, fold in {"add": np.add, "max": np.maximum}.items()
    },
    "product": Case("T.copy(total, Y)", _product, MATRICES, before=L1_PRODUCT),
    "product with tails": Case(
        "T.copy(total, Y[0, 0])",
        _product,
        {
            "A": tensor(20, 48, dtype="float16"),
            "B": tensor(24, 48, dtype="float16"),
            "Y": tensor(20, 24, dtype="float16"),
        },
        before=L1_PRODUCT,
    ),
    "product from L0, transposed": Case(
        """
        a, b = T.alloc_l1((32, 64), "float16"), T.alloc_l1((32, 64), "float16")
        left, right = T.alloc_l0a((64, 16), "float16"), T.alloc_l0b((64, 16), "float16")
        total = T.alloc_l0c((64, 64), "float32")
        T.copy(A, a)
        T.copy(B, b)
        for k in T.Pipelined(2, num_stages=2):
            T.copy(a[k * 16 : k * 16 + 16, :], left, transpose=True)
            T.copy(b[k * 16 : k * 16 + 16, :], right, transpose=True)
            T.gemm(left, right, total, transpose_B=True, clear_accum=k == 0)
        T.copy(total, Y)
        """,
        lambda A, B: A.T @ B,
        MATRICES | {"Y": tensor(64, 64)},
    ),
    **{
        f"halves of {shape}": Case(
            f"""
            half = T.alloc_shared({shape}, "float32")
            T.dual_copy(total, half)
            with T.SimtVF(threads=64):
                for i, j in T.Parallel(*{shape}):
                    half[i, j] = half[i, j] + T.cast(sid, "float32")
            T.dual_copy(half, Y)
            """,
            lambda A, B, axis=axis: A @ B.T + (np.indices((32, 32))[axis] >= 16),
            MATRICES,
            MIXED,
            before=L1_PRODUCT,
        )
        for axis, shape in enumerate([(16, 32), (32, 16)])
    },
    "from the Vector cores to the Cube, again and again": Case(
        """
        half = T.alloc_shared((16, 64), "float16")
        for k in T.serial(3):
            T.dual_copy(A, half)
            with T.SimtVF(threads=64):
                for i, j in T.Parallel(16, 64):
                    half[i, j] = half[i, j] * T.cast(k, "float16")
            T.dual_copy(half, a)
            T.gemm(a, b, total, transpose_B=True)
        T.copy(total, Y)
        """,
        lambda A, B: 4 * A @ B.T,
        MATRICES,
        before=L1_PRODUCT,
    ),
    "handed over in GM": Case(
        """
        half = T.alloc_shared((16, 32), "float32")
        T.copy(total, W)
        T.copy(W[sid * 16, 0], half)
        T.copy(half, Y[sid * 16, 0])
        """,
        _product,
        MATRICES | {"W": tensor(32, 32)},
        MIXED,
        before=L1_PRODUCT,
    ),
    "for one Vector core": Case(
        """
        whole = T.alloc_shared((32, 32), "float32")
        if sid == 1:
            T.copy(total, whole)
            T.copy(whole, Y)
        """,
        _product,
        MATRICES,
        MIXED,
        before=L1_PRODUCT,
    ),
    "for both Vector cores": Case(
        """
        whole = T.alloc_shared((32, 32), "float32")
        T.copy(total, whole)
        T.copy(whole[sid * 16 : sid * 16 + 16, :], Y[sid * 16 : sid * 16 + 16, :])
        """,
        _product,
        MATRICES,
        MIXED,
        before=L1_PRODUCT,
    ),
    "cores and flags by hand": Case(
        """
        a, b = T.alloc_l1((32, 64), "float16"), T.alloc_l1((32, 64), "float16")
        total, half = T.alloc_l0c((32, 32), "float32"), T.alloc_shared((16, 32), "float32")
        with T.Cube():
            T.copy(A, a)
            T.copy(B, b)
            T.ascend_set_flag("MTE2_MTE1", 0)
            T.ascend_wait_flag("MTE2_MTE1", 0)
            T.gemm(a, b, total, transpose_B=True, clear_accum=True)
            T.ascend_set_flag("M_FIX", 0)
            T.ascend_wait_flag("M_FIX", 0)
            T.dual_copy(total, half)
            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 1)
            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 17)
        with T.Vector():
            T.ascend_cross_core_wait_flag(4, "PIPE_MTE3", 1)
            T.dual_copy(half, Y)
        """,
        _product,
        MATRICES,
        is_manual=True,
    ),
    "scalar code, which floors": Case(
        """
        count = T.alloc_var("int32", init=0)
        for i in T.serial(8):
            count += X[i] // 3 + (X[i] + i) % 5
            Y[i] = count + (i - core - 4) // 3
        """,
        lambda X: np.cumsum(X // 3 + (X + np.arange(8)) % 5) + (np.arange(8) - 4) // 3,
        {"X": tensor(8, dtype="int32"), "Y": tensor(8, dtype="int32")},
    ),
    "threads in GM, past its end": Case(
        """
        with T.SimtVF(threads=64):
            for i, j in T.Parallel(32, 64):
                Y[i, j] = X[i, 63 - j] * 2.0
        """,
        lambda X: X[:, ::-1] * 2,
    ),
    "each thread by name": in_ub(
        """
        thread = T.get_thread_binding()
        running = T.alloc_var("float32", init=0.0)
        for i in T.serial(16):
            running += x[i, thread]
            y[i, thread] = running
        """,
        lambda X: X.cumsum(0),
    ),
    "threads that meet at a barrier": in_ub(
        """
        thread = T.get_thread_binding()
        for i in T.serial(16):
            x[i, thread] = x[i, thread] + 1.0
            T.sync_threads()
            y[i, thread] = x[i, 63 - thread]
        """,
        lambda X: X[:, ::-1] + 1,
    ),
    "one thread after all": in_ub(
        """
        for i, j in T.Parallel(16, 64):
            y[i, j] = x[i, j]
        if T.get_thread_binding() == 0:
            y[0, 0] = y[0, 0] + 1.0
        """,
        lambda X: X + (np.arange(1024).reshape(16, 64) == 0),
    ),
    "a reducer that is added to": in_ub(
        """
        partial = T.alloc_reducer((16,), "float32", op="sum", replication="all")
        T.clear(partial)
        for i, j in T.Parallel(16, 64):
            partial[i] += x[i, j]
        T.finalize_reducer(partial)
        T.copy(partial, y)
        """,
        lambda X: X.sum(1),
        out=(16,),
    ),
    "an atomic addition by every thread": Case(
        """
        with T.SimtVF(threads=32):
            T.atomic_add(Y[0, 0], X[0, 0])
        """,
        lambda X, Y: Y + 64 * X[0, 0] * (np.arange(1024).reshape(16, 64) == 0),
        launch="Kernel(2) as core",
        returns=False,
    ),
    **{
        f"reduce_{name}": in_ub(
            f"""
            tile, result = T.alloc_fragment((16, 64), "float32"), T.alloc_fragment(({size},), "float32")
            T.copy(x, tile)
            T.fill(result, 7.0)
            T.reduce_{name}(tile, result, {options})
            T.copy(result, y)
            """,
            expected,
            out=(size,),
        )
        for name, options, size, expected in [
            ("sum", "dim=0, clear=False", 64, lambda X: X.sum(0) + 7),
            ("min", "dim=1", 16, lambda X: X.min(1)),
            ("abssum", "dim=1", 16, lambda X: abs(X).sum(1)),
        ]
    },
    **{
        f"reducer of {name}": in_ub(
            f"""
            partial, result = T.alloc_reducer((16,), "float32", op="{name}"), T.alloc_fragment((16,), "float32")
            T.reducer_init(partial)
            for i, j in T.Parallel(16, 64):
                if j < 50:
                    T.reducer_update(partial[i], x[i, j] - 20.0)
            T.finalize_reducer(partial, result)
            T.copy(result, y)
            """,
            lambda X, name=name: getattr(X[:, :50] - 20, name)(1),
            out=(16,),
        )
        for name in ("sum", "max")
    },
    "float8 saturates": in_ub(
        "for i, j in T.Parallel(16, 64):\n    y[i, j] = x[i, j] * 128.0",
        lambda X: (X * 128).clip(-448, 448).astype(ml_dtypes.float8_e4m3fn),
        out_dtype="float8_e4m3fn",
    ),
    "a converting copy truncates": in_ub(
        "for i, j in T.Parallel(16, 64):\n    x[i, j] = x[i, j] * 0.75\nT.copy(x, y)",
        lambda X: np.trunc(X * 0.75),
        out_dtype="int32",
    ),
    "lanes under a mask": in_registers("S.vmuls(v, 3.0, eight)", lambda X: _first(8, X * 3)),
    "lanes up to a count": in_registers("S.vadd(v, v, S.update_mask(i))", lambda X: _first(np.c_[:16], X * 2)),
    "compare and select": in_registers('S.vsel(v, S.vneg(v), S.vcmps(v, 0.0, op="gt"))', lambda X: abs(X)),
    "sum of the lanes, spread": in_registers("S.vdupv(S.vcadd(v))", lambda X: X.sum(1, keepdims=True) + 0 * X),
    "maximum of each group": in_registers(
        "S.vcgmax(v)", lambda X: np.pad(X.reshape(16, 8, 8).max(2), ((0, 0), (0, 56)))
    ),
    "one element, spread": in_registers('S.vsub(v, S.vld(x[i, 5], dist="BRC_B32"))', lambda X: X - X[:, 5:6]),
    "reversed lanes": in_registers('S.vselr(v, S.vci(63, "int32", "DEC_ORDER"))', lambda X: X[:, ::-1]),
    "interleaved": in_registers("S.vintlv(v, S.vneg(v))[1]", lambda X: np.dstack([X, -X]).reshape(16, 128)[:, 64:]),
    "narrowed and packed": in_registers(
        'S.vcvt(v, "bfloat16")', lambda X: X, ', every, dist="PK_B32"', out_dtype="bfloat16"
    ),
    "unpacked and widened": in_ub(
        'for i in T.serial(16):\n    S.vsts(y[i, 0], S.vcvt(S.vld(x[i, 0], dist="UNPK_B16"), "float32"))',
        lambda X: X,
        "SimdVF()",
        dtype="float16",
        out_dtype="float32",
    ),
    "an accumulating register": in_ub(
        """
        total = S.alloc_var("float32")
        total = S.vdup(1.0, "float32")
        for i in T.serial(16):
            S.vmula(total, S.vld(x[i, 0]), S.vld(x[i, 0]))
        S.vsts(y[0], total)
        """,
        lambda X: 1 + (X * X).sum(0),
        "SimdVF()",
        out=(64,),
    ),
    "a load past the end, whose extra lanes are not stored": in_ub(
        'eight = S.pset(32, "PAT_VL8")\nS.vsts(y[0], S.vld(x[15, 56]), eight)',
        lambda X: X[15, 56:],
        "SimdVF()",
        out=(8,),
    ),
}
