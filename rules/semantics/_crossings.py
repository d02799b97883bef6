"""The example of the rules on copies between the Cube and Vector cores."""

from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SYNC

from .._kernels import in_kernel
from .._rule import Example

_PRODUCT = """
    a_l1 = T.alloc_L1((64, 64), "float16")
    acc = T.alloc_L0C((64, 64), "float32")
    y_ub = T.alloc_ub((64, 64), "float32")
    T.copy(A, a_l1)
    T.gemm_v0(a_l1, a_l1, acc, init=True)"""
_CONFIGS = str(dict.fromkeys((AUTO_SYNC, AUTO_CV_COMBINE, AUTO_CV_SYNC), True))


def after_product(body: str, out_idx: int = 1) -> Example:
    """Shows `body`, which has a product in `acc` and leaves its result in `y_ub`."""
    return in_kernel(
        f"{_PRODUCT}{body}    T.copy(y_ub, Y)",
        parameters='A: T.Tensor((64, 64), "float16"), Y: T.Tensor((64, 64), "float32")',
        options=f"out_idx=[{out_idx}], pass_configs={_CONFIGS}",
        launch="1, threads=2",
        ids="cid",
    )._replace(excerpt=body)
