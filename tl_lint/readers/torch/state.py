"""What happened to tensors, in order, and which unknown values proved to be tensors."""

import re
from collections.abc import Sequence

from tl_lint.base.source import Positioned
from tl_lint.python.expressions import SPREAD
from tl_lint.python.machine import Machine
from tl_lint.python.trace import Activation
from tl_lint.python.values import Arguments, Keywords, Unknown, Value
from tl_lint.readers.torch import inference
from tl_lint.readers.torch.defaults import Defaults
from tl_lint.readers.torch.records import Comparison, Effect, Launch, Operation
from tl_lint.readers.torch.tensor import Tensor, TensorModel, known_tensor, tensors_in


class Tensors(TensorModel):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.defaults: Defaults = Defaults(machine)
        self.operations: list[Operation] = []
        self.launches: list[Launch] = []
        self.comparisons: list[Comparison] = []
        self.draws_random_numbers: set[Activation] = set()
        self._parameters: set[Unknown] = set()
        self._opaque_sources: dict[Unknown, tuple[Sequence[Tensor], Positioned, Activation]] = {}

    def apply(self, name: str, args: Arguments, keywords: Keywords) -> object:
        """A function or method by its last name, or an operator by its spelling."""
        return self.machine.libraries.operate(name, args, keywords)

    def record(
        self, effect: Effect, name: str, inputs: Sequence[Tensor], result: Tensor, copies: bool | None
    ) -> Operation:
        activation = self.machine.activation
        operation = Operation(effect, name, tuple(inputs), result, copies, self.machine.node, activation)
        self.operations.append(operation)
        self.machine.work += 1
        for watcher in self.machine.watchers:
            watcher.note_effect(operation)
        if effect is Effect.RANDOM:
            self.draws_random_numbers.add(activation)
        return operation

    # Unknown values

    def parameter(self, value: Unknown, annotation: str) -> object:
        """The argument that stands for any value of a parameter with this annotation."""
        self._parameters.add(value)
        if annotation and re.fullmatch(inference.TENSOR_ANNOTATION, annotation):
            self.as_tensor(value)
        return value

    def as_tensor(self, value: object, depth: int = 8) -> Tensor:
        """The tensor that a value must be, given how it is used."""
        if tensor := known_tensor(value):
            return tensor
        if not isinstance(value, Unknown) or value is SPREAD:
            return inference.from_outside("?", is_parameter=False)
        tensor = inference.replayed(self, value, depth)
        if tensor is None:
            tensor = inference.from_outside(value.name, value in self._parameters)
        if value in self._opaque_sources:
            sources, node, activation = self._opaque_sources[value]
            origin = Operation(Effect.OPAQUE, "call", tuple(sources), tensor, None, node, activation)
            tensor.origin = tensor.storage.origin = origin
            tensor.storage.launch = origin.launch
            self.operations.append(origin)
        value.implied = tensor
        return tensor

    def is_parameter(self, value: object) -> bool:
        """Whether it is an argument of a generic run, and has not been used as an integer."""
        return isinstance(value, Unknown) and value in self._parameters and value.index is None

    def opaque(self, sources: Sequence[Tensor]) -> Unknown:
        """An unknown result, which remembers what it was made from in case it is used as a tensor."""
        result = Unknown()
        self._opaque_sources[result] = (sources, self.machine.node, self.machine.activation)
        return result

    def sources_of(self, values: Sequence[object]) -> list[Tensor]:
        """The tensors among these values, and those that the opaque ones were made from."""
        found = tensors_in(values)
        for value in values:
            if type(value) is Unknown and value in self._opaque_sources:
                found += self._opaque_sources[value][0][:8]
        return found

    def standing_for(self, tensor: Tensor) -> Unknown:
        """A value that is this tensor if it is a tensor at all. It may be None, or a sequence of them."""
        result = Unknown()
        result.implied = tensor
        return result

    # Paths that meet

    def join(self, tensor: Tensor, other: object) -> object:
        second = self.as_tensor(other) if isinstance(other, Unknown) else other
        if isinstance(second, Tensor) and second is not tensor:
            tensor = inference.merged(self.machine, tensor, second)
        elif not isinstance(second, Tensor) and other is not None:
            return Unknown()
        return (
            tensor if isinstance(other, Tensor) and not self.machine.activation.generic else self.standing_for(tensor)
        )

    def widened(self, tensor: Tensor) -> Value:
        return self.standing_for(inference.widened(self.machine, tensor))
