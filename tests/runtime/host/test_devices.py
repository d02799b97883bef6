"""`npu` tensors. The scripts make the assertions."""

import pytest

from tests.runtime.host.conftest import KERNEL

ON_NPU = [
    "x.npu()",
    "x.to('npu')",
    "x.to('npu:0', torch.float16)",
    "x.to(device=torch.device('npu'))",
    "x.to(x.npu())",
    "x.npu()[1:].t()",
    "(x.npu() * 2).half()",
    "torch.cat([x.npu(), x.npu()])",
    "torch.zeros(3, device='npu')",
    "torch.zeros(3, device=torch.npu.current_device())",
    "torch.ones_like(x.npu())",
    "torch.as_tensor(x, device='npu')",
    "torch.rand(3, device='npu', generator=torch.Generator(device='npu'))",
    "x.npu().sort().indices",
    "copy.deepcopy(x.npu())",
    "torch.nn.Linear(2, 2).npu().weight",
    "torch.load('x.pt', map_location='npu')",
    "negate(4, 64)(x.npu())",
]
ON_CPU = [
    "x",
    "x.npu().cpu()",
    "x.npu().to('cpu')",
    "torch.zeros_like(x.npu(), device='cpu')",
    "x.clone().copy_(x.npu())",
    "x.view_as(x.npu())",
    "x.pin_memory()",
]


@pytest.mark.parametrize(("expressions", "device"), [(ON_NPU, "npu"), (ON_CPU, "cpu")])
def test_a_tensor_remembers_its_device(passes, expressions, device):
    lines = [f"t = {each}; print(t.device.type, t.is_npu, x.device)" for each in expressions]
    ran = passes("\n".join(["import copy; torch.save(x, 'x.pt')", *lines]))
    assert dict(zip(expressions, ran.output.splitlines(), strict=True)) == dict.fromkeys(
        expressions, f"{device} {device == 'npu'} cpu"
    )


def test_a_transfer_copies(passes):
    passes("""
        there = x.npu()
        back = there.cpu()
        there += 1
        assert torch.equal(x, back) and x[0, 0] == 0 and there[0, 0] == 1
        assert there.npu() is there
    """)


def test_the_default_device(passes):
    passes("""
        torch.set_default_device("npu")
        assert torch.randn(2).is_npu and torch.get_default_device().type == "npu"
        assert not torch.randn(2, device="cpu").is_npu
        with torch.device("cpu"):
            assert not torch.randn(2).is_npu
        torch.set_default_device(None)
        with torch.device("npu"):
            assert torch.randn(2).is_npu
        assert not torch.randn(2).is_npu
    """)


def test_a_kernel_can_be_launched_from_backward(passes):
    ran = passes("""
        class Negate(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return negate(4, 64)(x)

            @staticmethod
            def backward(ctx, gradient):
                return negate(4, 64)(gradient)

        leaf = x.npu().requires_grad_()
        (Negate.apply(leaf) * x.npu()).sum().backward()
        assert leaf.grad.is_npu and torch.equal(leaf.grad.cpu(), -x)
    """)
    assert ran.report["launches"] == 2


def test_half_products_keep_their_dtype(passes):
    passes("""
        a = torch.randn(8, 512).half()
        product = a.npu() @ a.npu().t()
        assert product.dtype == torch.float16 and torch.equal(product.cpu(), (a.float() @ a.float().t()).half())
    """)


def test_what_an_npu_takes_and_a_cpu_refuses(passes):
    passes("""
        targets, loss = torch.tensor([0, 1, 2, 3]), torch.nn.CrossEntropyLoss()
        assert loss(x.npu(), targets.int().npu()).item() == loss(x, targets).item()
        mask = torch.zeros(1, dtype=torch.int8).npu()
        mask[0] = 200
        assert mask.item() == -56
        row = x[0, :3].npu()
        row[1:] = row[:2]
        assert row.tolist() == [0, 0, 1]
    """)


def test_torch_and_kernels_share_one_exp(passes):
    kernel = KERNEL.replace("T.tile.mul(row, row, -1.0)", "T.tile.exp(row, row)")
    passes("a = (x / 37).npu(); assert torch.equal(negate(4, 64)(a), a.exp())", kernel=kernel)


def test_torch_is_left_as_it_was(passes):
    import torch

    before = torch.testing.assert_close, torch.Generator
    passes("torch.set_default_device('npu')")
    assert (torch.testing.assert_close, torch.Generator) == before
    assert not hasattr(torch, "npu")
    assert torch.zeros(1).device.type == "cpu"
