"""Builds a whole program in the 950 dialect around the few lines that an example is about."""

from textwrap import dedent

from .._rule import BODY, Example

_PROGRAM = """\
import tilelang
import tilelang.ascend.language as T


@tilelang.jit
def build():
    rows = T.dynamic("rows")

    @T.prim_func
    def main({parameters}):
        with T.Kernel({blocks}) as core:
            {body}

    return main


kernel = build()
"""
_TENSORS = 'X: T.Tensor((64, 128), "float32"), Y: T.Tensor((64, 128), "float32")'


def in_kernel(body: str, *, parameters: str = _TENSORS, blocks: int = 1) -> Example:
    return Example(body, excerpt=body, frame=_PROGRAM.format(parameters=parameters, blocks=blocks, body=BODY))


def on_tile(body: str) -> Example:
    """Works on `x_ub`, which is loaded from `X` and stored in `Y`."""
    lines = f'x_ub = T.alloc_shared((64, 128), "float32")\nT.copy(X, x_ub)\n{dedent(body).strip()}\nT.copy(x_ub, Y)'
    return in_kernel(lines)._replace(excerpt=body)
