from __future__ import annotations

from tl_lint.rule import Example

from .._examples import in_kernel


def in_gemm_kernel(body: str, *, inputs: str = "float16", output: str = "float32", depth: int = 64) -> Example:
    """Runs `body` in a kernel with tensors `A` (64 x depth), `B` (depth x 64) and `C` (64 x 64)."""
    parameters = (
        f'A: T.Tensor((64, {depth}), "{inputs}"), B: T.Tensor(({depth}, 64), "{inputs}"), '
        f'C: T.Tensor((64, 64), "{output}")'
    )
    return in_kernel(body, parameters=parameters)
