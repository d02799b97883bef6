from .._kernels import in_kernel
from .._rule import Example


def in_gemm_kernel(body: str, *, inputs: str = "float16", output: str = "float32", depth: int = 64) -> Example:
    """Runs `body` in a kernel with tensors `A` (64 x depth), `B` (depth x 64) and `C` (64 x 64)."""
    parameters = (
        f'A: T.Tensor((64, {depth}), "{inputs}"), B: T.Tensor(({depth}, 64), "{inputs}"), '
        f'C: T.Tensor((64, 64), "{output}")'
    )
    return in_kernel(body, parameters=parameters)


def gemm_example(
    *,
    a: str = 'T.alloc_L1((64, 64), "float16")',
    b: str = 'T.alloc_L1((64, 64), "float16")',
    acc: str = 'T.alloc_L0C((64, 64), "float32")',
) -> Example:
    """One product of whole tiles, with the given allocations."""
    return in_gemm_kernel(f"""
        a_tile = {a}
        b_tile = {b}
        acc = {acc}
        T.copy(A[0, 0], a_tile)
        T.copy(B[0, 0], b_tile)
        T.gemm_v0(a_tile, b_tile, acc, init=True)
        T.copy(acc, C[0, 0])
    """)


def k_loop_example(init: str) -> Example:
    body = f"""
        a_l1 = T.alloc_L1((64, 64), "float16")
        b_l1 = T.alloc_L1((64, 64), "float16")
        acc = T.alloc_L0C((64, 64), "float32")
        for k in T.serial(4):
            T.copy(A[0, k * 64], a_l1)
            T.copy(B[k * 64, 0], b_l1)
            T.gemm_v0(a_l1, b_l1, acc{init})
        T.copy(acc, C)
    """
    return in_gemm_kernel(body, depth=256)


def select_example(
    *,
    mask: str = '(64, 16), "uint8"',
    compare: str = '0.0, "GT"',
    select: str = '0.0, "VSEL_TENSOR_SCALAR_MODE"',
) -> Example:
    """A ReLU made of a comparison and a selection, with the given last arguments."""
    return in_kernel(f"""
        x_ub = T.alloc_ub((64, 128), "float32")
        mask = T.alloc_ub({mask})
        T.copy(X, x_ub)
        T.tile.compare(mask, x_ub, {compare})
        T.tile.select(x_ub, mask, x_ub, {select})
        T.copy(x_ub, Y)
    """)


def tensors(source: str, target: str) -> str:
    return f'X: T.Tensor((64, 128), "{source}"), Y: T.Tensor((64, 128), "{target}")'
