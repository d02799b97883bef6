"""Traces a tensor back to the operations that built it, and those to the calls that ran them."""

from collections.abc import Collection, Iterable

from tl_lint.python.trace import Activation
from tl_lint.readers.torch.records import Effect, Launch, Operation
from tl_lint.readers.torch.tensor import Tensor


def history(tensors: Iterable[Tensor], stops_at: Collection[Effect] = ()) -> set[Operation]:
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
            if operation is not None and operation not in found:
                found.add(operation)
                pending += () if operation.effect in stops_at else operation.inputs
    return found


def launched(launches: Iterable[Launch]) -> set[Operation]:
    """The operations whose values reach a kernel. `empty_like(x)` takes none from `x`."""
    return history((tensor for launch in launches for tensor in launch.inputs), (Effect.ALLOCATE, Effect.FILL))


def with_callers(activations: Iterable[Activation]) -> set[Activation]:
    found: set[Activation] = set()
    for activation in activations:
        current: Activation | None = activation
        while current and current not in found:
            found.add(current)
            current = current.parent
    return found
