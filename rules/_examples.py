"""Builds whole programs around the few lines that a kernel rule's example is about."""

from textwrap import dedent

from ._rule import BODY, Example

AUTOMATIC = '{"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}'

_PROGRAM = """\
import tilelang
import tilelang.language as T


@tilelang.jit({options})
def build():
    @T.prim_func
    def main({parameters}):
        with T.Kernel({launch}, is_npu=True) as {ids}:
            {body}

    return main


kernel = build()
"""


def in_kernel(
    body: str,
    *,
    parameters: str = 'X: T.Tensor((64, 128), "float32"), Y: T.Tensor((64, 128), "float32")',
    options: str = f"out_idx=[-1], pass_configs={AUTOMATIC}",
    launch: str = "1",
    ids: str = "(cid, vid)",
) -> Example:
    """An example that shows `body` alone and runs it inside a kernel."""
    frame = _PROGRAM.format(options=options, parameters=parameters, launch=launch, ids=ids, body=BODY)
    return Example(body, excerpt=body, frame=frame)


def with_helper(helper: str, body: str) -> Example:
    """An example that shows `helper` alone, above a kernel whose `body` calls it."""
    return Example(in_kernel(body).text.replace("\n@tilelang", f"{dedent(helper)}\n\n@tilelang"), excerpt=helper)
