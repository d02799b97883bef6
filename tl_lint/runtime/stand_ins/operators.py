"""The operators of `torch_npu` that scripts take their expected values from, as its documentation defines them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def npu_dtype_cast(input: Tensor, dtype: torch.dtype) -> Tensor:
    return input.to(dtype)


def npu_format_cast(input: Tensor, acl_format: int) -> Tensor:
    """Only the plain formats keep the order of elements that a kernel would see."""
    if acl_format not in (0, 2):
        raise NotImplementedError
    return input


def npu_gelu(input: Tensor, approximate: str = "none") -> Tensor:
    return functional.gelu(input.float(), approximate=approximate).to(input.dtype)


def npu_gelu_backward(grad_output: Tensor, input: Tensor, approximate: str = "none") -> Tensor:
    gradient: Tensor = torch.ops.aten.gelu_backward(grad_output.float(), input.float(), approximate=approximate)
    return gradient.to(input.dtype)


def npu_swiglu(input: Tensor, dim: int = -1) -> Tensor:
    gate, value = input.float().chunk(2, dim)
    return (functional.silu(gate) * value).to(input.dtype)


def npu_swiglu_backward(grad_output: Tensor, input: Tensor, dim: int = -1) -> Tensor:
    gate, value = input.float().chunk(2, dim)
    if grad_output.shape != gate.shape:
        raise NotImplementedError
    to_gate = torch.ops.aten.silu_backward(grad_output.float() * value, gate)
    return torch.cat((to_gate, grad_output.float() * functional.silu(gate)), dim).to(input.dtype)


def npu_rms_norm(input: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    scale = torch.rsqrt(input.float().square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (input.float() * scale * gamma.float()).to(input.dtype), scale


def npu_rotary_mul(input: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half") -> Tensor:
    values = input.float()
    if rotary_mode == "half":
        first, second = values.chunk(2, -1)
        turned = torch.cat((-second, first), -1)
    elif rotary_mode == "interleave":
        turned = torch.stack((-values[..., 1::2], values[..., ::2]), -1).flatten(-2)
    else:
        raise NotImplementedError
    return (values * r1.float() + turned * r2.float()).to(input.dtype)


def npu_cross_entropy_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The last two results belong to the z-loss, which is off."""
    logits = input.float()
    loss = functional.cross_entropy(
        logits, target.long(), weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing
    )
    return loss.to(input.dtype), logits.log_softmax(-1).to(input.dtype), input.new_empty(0), input.new_empty(0)


def npu_moe_token_permute(tokens: Tensor, indices: Tensor, num_out_tokens: int | None = None) -> tuple[Tensor, Tensor]:
    order = indices.flatten().argsort(stable=True)
    copies = indices.numel() // len(tokens)
    return tokens[order[: num_out_tokens or None] // copies], order.argsort().int()


def npu_moe_token_unpermute(permuted_tokens: Tensor, sorted_indices: Tensor, probs: Tensor | None = None) -> Tensor:
    rows = permuted_tokens[sorted_indices.long()]
    if probs is None:
        return rows
    return (rows.float().view(*probs.shape, -1) * probs.float().unsqueeze(-1)).sum(1).to(rows.dtype)


OPERATORS: dict[str, Callable[..., Any]] = {name: each for name, each in vars().items() if name.startswith("npu_")}
