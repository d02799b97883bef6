"""What mainline's host stub checks before a launch on the Ascend 950. Source: `src/transform/tvm_ffi_binder.cc`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import torch

from tl_lint.analysis.regions import dense_steps
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.symbolic import Expr, Index, Var, substitute
from tl_lint.runtime.host.devices import notes_of


def bound_sizes(tensors: Mapping[Buffer, torch.Tensor], known: Mapping[Var, Index]) -> dict[Var, Index]:
    """The value of each symbolic size and stride. Raises RuntimeError for a tensor that is not as it was declared."""
    sizes = dict(known)
    for buffer, tensor in tensors.items():
        if not notes_of(tensor).is_npu:
            raise RuntimeError(f"`{buffer.name}` must be on the NPU, and is on the CPU")
        if buffer.shape is not None and len(buffer.shape) != tensor.dim():
            raise RuntimeError(f"`{buffer.name}` must have {len(buffer.shape)} dimensions, and has {tensor.dim()}")
    measures = [each for buffer, tensor in tensors.items() for each in _measures(buffer, tensor)]
    for _ in range(2):  # a size may be solved for once the others in its expression are known
        for _name, declared, given, _matters in measures:
            _solve(substitute(declared, sizes), given, sizes)
    for name, declared, given, matters in measures:
        if matters and isinstance(expected := substitute(declared, sizes), int) and expected != given:
            raise RuntimeError(f"{name} must be {expected}, and is {given}")
    return sizes


def _measures(buffer: Buffer, tensor: torch.Tensor) -> Iterator[tuple[str, Index, int, bool]]:
    """What is measured, as declared and as given, and whether the two must agree."""
    for axis, size in enumerate(buffer.shape or ()):
        yield f"dimension {axis} of `{buffer.name}`", size, tensor.shape[axis], True
    for axis, stride in enumerate((buffer.strides or dense_steps(tensor.shape))[: tensor.dim()]):
        matters = tensor.shape[axis] > 1 and tensor.numel() > 0
        yield f"stride {axis} of `{buffer.name}`", stride, tensor.stride(axis), matters


def _solve(declared: Index, given: int, sizes: dict[Var, Index]) -> None:
    if isinstance(declared, Expr) and len(declared.variables) == 1:
        (var,) = declared.variables
        slope = declared.terms.get((var,), 0)
        if slope and isinstance(rest := declared - Expr.of(var) * slope, int):
            sizes[var] = (given - rest) // slope
