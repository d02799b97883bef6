"""What the rules on `out_idx` and `workspace_idx` share."""

from tl_lint.base.source import Site

from .._examples import AUTOMATIC
from .._kernels import TracedKernel
from .._rule import Example

OPTIONS = ("out_idx", "workspace_idx")


def option_site(kernel: TracedKernel, option: str) -> Site:
    return kernel.options.site_of(option) or kernel.options.site or kernel.site


def copy_example(out_idx: str) -> Example:
    text = f"""
        import tilelang
        import tilelang.language as T


        @tilelang.jit(out_idx={out_idx}, pass_configs={AUTOMATIC})
        def build():
            @T.prim_func
            def main(X: T.Tensor((128,), "float32"), Y: T.Tensor((128,), "float32")):
                with T.Kernel(1, is_npu=True) as (cid, vid):
                    x_ub = T.alloc_ub((128,), "float32")
                    T.copy(X, x_ub)
                    T.copy(x_ub, Y)

            return main
    """
    return Example(text)
