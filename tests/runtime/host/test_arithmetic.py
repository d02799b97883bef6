"""Scripts hold a kernel's product against torch's with no tolerance, since a device gives both the same bits."""

import pytest

GEMM = """
    @tilelang.jit(out_idx=[2], pass_configs=AUTO)
    def gemm(step, dtype):
        @T.prim_func
        def main(A: T.Tensor((256, 128), dtype), B: T.Tensor((128, 64), dtype), C: T.Tensor((256, 64), "float32")):
            with T.Kernel(8, is_npu=True) as (cid, vid):
                a, b = T.alloc_L1((32, step), dtype), T.alloc_L1((step, 64), dtype)
                c = T.alloc_L0C((32, 64), "float32")
                for k in T.serial(128 // step):
                    T.copy(A[cid * 32, k * step], a)
                    T.copy(B[k * step, 0], b)
                    T.gemm_v0(a, b, c, init=k == 0)
                T.copy(c, C[cid * 32, 0])

        return main

    torch.manual_seed(0)
    a, b = torch.randn(256, 128).half().npu(), torch.randn(128, 64).half().npu()
"""


@pytest.mark.parametrize("step", [16, 128])
def test_a_small_product_has_the_bits_of_torch_however_its_depth_is_split(passes, step):
    passes(f"""{GEMM}
    c = gemm({step}, "float16")(a, b)
    assert torch.equal(c, a.float() @ b.float())
    assert torch.equal(c.half(), torch.einsum("ik,kj->ij", [a, b]))
    """)


def test_a_product_is_written_to_out(passes):
    passes("""
        a, out = torch.ones(4, 4).half().npu(), torch.zeros(4, 4).half().npu()
        assert torch.matmul(a, a, out=out) is out and out.eq(4).all()
    """)
