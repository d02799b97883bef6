"""Traces a tensor back to the operations that built it."""

from __future__ import annotations

from collections.abc import Iterable

from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.tensor import Tensor


def history(tensors: Iterable[Tensor], *, through_launches: bool = True) -> set[Operation]:
    """Every operation that made or wrote to these tensors, or to any that they were made from."""
    found: set[Operation] = set()
    seen: set[Tensor] = set()
    pending = list(tensors)
    while pending:
        tensor = pending.pop()
        if tensor in seen:
            continue
        seen.add(tensor)
        for operation in (tensor.origin, *tensor.storage.writes):
            if operation is None or operation in found:
                continue
            if through_launches or operation.effect is not Effect.LAUNCH:
                found.add(operation)
                pending += operation.inputs
    return found
