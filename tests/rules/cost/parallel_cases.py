"""`T.Parallel` loops, by what the compiler makes of them. A conformance test holds the lists to that."""

from textwrap import indent

from tl_lint.rules._examples import in_kernel

_ROW = "for i in T.Parallel(64):\n    "
_TILE = "for i, j in T.Parallel(8, 64):\n    "

SCALAR = {
    "constant on the left of minus": _ROW + "y[i] = 1.0 - x[i]",
    "constant on the left of divide": _ROW + "y[i] = 1.0 / x[i]",
    "the same, nested": _ROW + "y[i] = x[i] * (1.0 - y[i])",
    "if": _ROW + "if i < 40:\n        y[i] = x[i] * 2.0",
    "if on data": _ROW + "if x[i] > 0:\n        y[i] = x[i] * 2.0",
    "if_then_else": _ROW + "y[i] = T.if_then_else(x[i] > 0, x[i], 0.0)",
    "if_then_else on the index": _TILE + "b[i, j] = T.if_then_else(j < i, a[i, j], 0.0)",
    "named temporary": _ROW + "t = x[i] * 2.0\n    y[i] = t * t",
    "constant fill": _ROW + "y[i] = 0.0",
    "index fill": _ROW + "n[i] = i * 2",
    "cast inside arithmetic": _ROW + 'y[i] = x[i] + T.cast(h[i], "float32")',
    "remainder": _ROW + "n[i] = n[i] % 3",
    "run-time extent": "for i in T.Parallel(Lengths[0]):\n    y[i] = x[i] * 2.0",
    "transposed target": "for j, i in T.Parallel(64, 8):\n    b[i, j] = a[i, j] * 2.0",
    "copy between row widths": _TILE + "wide[i, j] = a[i, j]",
    "GM source with a mask": _ROW + "y[i] = T.if_then_else(i < 40, X[vid, i], 0.0)",
    "second store": _ROW + "y[i] = x[i] * 2.0\n    x[i] = 1.0 - y[i]",
    "constant on the left of times": _ROW + "y[i] = 2.0 * x[i]",
    "constant on the left of plus": _ROW + "y[i] = 1.0 + x[i]",
    "zero minus": _ROW + "y[i] = 0.0 - x[i]",
    "integer on the left": _ROW + "n[i] = 1 - n[i]",
    "if on the core": _ROW + "if vid == 0:\n        y[i] = x[i] * 2.0",
    "scalar expression on the right": _ROW + "y[i] = x[i] * (vid + 1)",
    "mixed dtypes": _ROW + "y[i] = x[i] + h[i]",
    "temporary used once": _ROW + "t = x[i]\n    y[i] = t * 2.0",
    "integer temporary": _ROW + "t = n[i]\n    n[i] = t * 2",
    "cast of arithmetic": _ROW + 'h[i] = T.cast(x[i] * 2.0, "float16")',
    "implicit cast of arithmetic": _ROW + "h[i] = x[i] * 2.0",
    "reduction": _TILE + "y[i] = y[i] + a[i, j]",
}

VECTORISED = {
    "element first": _ROW + "y[i] = x[i] * -1.0 + 1.0",
    "two elements": _ROW + "y[i] = x[i] + y[i]",
    "nested": _ROW + "y[i] = (x[i] + y[i]) * (x[i] - 1.0)",
    "unary": _ROW + "y[i] = T.exp(x[i])",
    "unary inside": _ROW + "y[i] = T.sqrt(x[i]) + y[i]",
    "relu": _ROW + "y[i] = T.max(x[i], 0.0)",
    "copy": _ROW + "y[i] = x[i]",
    "cast": _ROW + 'y[i] = T.cast(h[i], "float32")',
    "tile": _TILE + "b[i, j] = a[i, j] * b[i, j]",
    "row broadcast": _TILE + "b[i, j] = a[i, j] - x[i]",
    "two stores": _ROW + "y[i] = x[i] * 2.0\n    x[i] = y[i] + x[i]",
    "load from GM": _TILE + "b[i, j] = X[i, j]",
    "load into L1": 'tile = T.alloc_L1((8, 64), "float32")\n' + _TILE + "tile[i, j] = X[i, j]",
    "store to GM": _TILE + "Y[i, j] = a[i, j] * 2.0",
    "inside a serial loop": "for r in T.serial(8):\n" + indent(_ROW + "b[r, i] = a[r, i] * 2.0", "    "),
    "index bound to a name": _ROW + "k = i\n    y[k] = x[k] * 2.0",
    "decided if": _ROW + "if 64 > 32:\n        y[i] = x[i] * 2.0",
    "if that always holds": _ROW + "if i < 64:\n        y[i] = x[i] * 2.0",
    "negation": _ROW + "y[i] = -x[i]",
    "constant first in max": _ROW + "y[i] = T.max(0.0, x[i])",
    "integer times": _ROW + "n[i] = 2 * n[i]",
    "augmented": _ROW + "y[i] += x[i]",
    "variable on the right": 's = T.alloc_var("float32", init=2.0)\n' + _ROW + "y[i] = x[i] * s",
    "nested loops": "for i in T.Parallel(8):\n    for j in T.Parallel(64):\n        b[i, j] = a[i, j] * 2.0",
}

_BUFFERS = """\
x = T.alloc_ub((64,), "float32")
y = T.alloc_ub((64,), "float32")
h = T.alloc_ub((64,), "float16")
n = T.alloc_ub((64,), "int32")
a = T.alloc_ub((8, 64), "float32")
b = T.alloc_ub((8, 64), "float32")
wide = T.alloc_ub((8, 128), "float32")
"""
_PARAMETERS = 'X: T.Tensor((8, 64), "float32"), Lengths: T.Tensor((2,), "int32"), Y: T.Tensor((8, 64), "float32")'


def program(loop):
    body = _BUFFERS + 'with T.Scope("V"):\n' + indent(loop, "    ")
    return in_kernel(body, parameters=_PARAMETERS, options="out_idx=[-1]")
