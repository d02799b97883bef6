"""PyTorch as the evaluator sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tl_lint.base.source import Positioned
from tl_lint.python.expressions import SPREAD
from tl_lint.python.values import Arguments, External, Keywords, Unknown, Value
from tl_lint.readers.torch import arithmetic, inference, launches, library, queries
from tl_lint.readers.torch.call import Call
from tl_lint.readers.torch.comparisons import is_reference
from tl_lint.readers.torch.defaults import Defaults
from tl_lint.readers.torch.operations import COMPARISONS
from tl_lint.readers.torch.records import Comparison, Effect, Launch, Operation
from tl_lint.readers.torch.tensor import Method, Tensor, known_tensor, tensors_in

if TYPE_CHECKING:
    from tl_lint.python.machine import Machine
    from tl_lint.python.trace import Activation
    from tl_lint.readers.tilelang.specialisation import Specialisation

_VIEW_PROPERTIES = frozenset({"T", "mT", "real", "imag"})
_RESHAPES_IN_PLACE = frozenset({"unsqueeze_", "squeeze_", "transpose_", "t_"})


class Tensors:
    """Answers the evaluator's questions about tensors, and keeps what happened to them, in order."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.work = 0  # operations on tensors so far: a loop that does many, and builds no kernel, is summarised
        self.defaults: Defaults = Defaults(machine)
        self.operations: list[Operation] = []
        self.launches: list[Launch] = []
        self.comparisons: list[Comparison] = []
        self.draws_random_numbers: set[Activation] = set()
        self._parameters: set[Unknown] = set()
        self._opaque_sources: dict[Unknown, tuple[Sequence[Tensor], Positioned, Activation]] = {}

    # Calls

    def apply(self, name: str, args: Arguments, keywords: Keywords) -> object:
        """A function or method by its last name, or an operator by its spelling."""
        call = Call(self, name, args, keywords)
        if model := library.MODELS.get(name):
            result = model(call)
        elif name in _RESHAPES_IN_PLACE:
            result, view = call.subject, self.as_tensor(self.apply(name[:-1], args, keywords))
            is_certain = not self.machine.is_doubtful(result.storage.born)
            changed = view if is_certain else inference.merged(self.machine, result, view)
            result.size, result.layout = changed.size, changed.layout
        else:
            result = arithmetic.in_place(call) if name.endswith("_") else arithmetic.unshaped(call)
        if not keywords:
            return result
        target = call.subject if keywords.get("inplace") is True else keywords.get("out")
        if target is None or not isinstance(result, Tensor) or self.operations[-1:] != [result.origin]:
            return result
        computed = self.operations.pop()
        return Call(self, "out=" if "out" in keywords else name, args, {}).write(
            self.as_tensor(target), computed.inputs
        )

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        """A call that the evaluator cannot see into."""
        path = callee.path if isinstance(callee, External) else callee.name if isinstance(callee, Unknown) else ""
        name = path.rpartition(".")[2]
        if name in COMPARISONS and self.sources_of(args[:2]):
            return self.apply(name, args, keywords)
        sources = self.sources_of([*args, *keywords.values()])
        for tensor in sources:
            tensor.storage.forget_contents()
        return self.opaque(sources)

    def launch(self, kernel: Specialisation, args: Arguments, keywords: Keywords) -> object:
        """Records a call of a compiled kernel, and gives its outputs."""
        return launches.launch(Call(self, kernel.name, args, keywords), kernel)

    def attribute(self, tensor: Tensor, name: str) -> object:
        if name in queries.PROPERTIES:
            return queries.property_of(self.machine, tensor, name)
        if name in _VIEW_PROPERTIES:
            return self.apply(name, (tensor,), {})
        if name in ("values", "indices", "grad"):
            return self.opaque([tensor])
        if name in queries.UNKNOWN_PROPERTIES:
            return Unknown()
        return Method(tensor, "abs" if name == "__abs__" else name)

    def record(
        self, effect: Effect, name: str, inputs: Sequence[Tensor], result: Tensor, copies: bool | None
    ) -> Operation:
        activation = self.machine.activation
        operation = Operation(effect, name, tuple(inputs), result, copies, self.machine.node, activation)
        self.operations.append(operation)
        self.work += 1
        if effect is Effect.RANDOM:
            self.draws_random_numbers.add(activation)
        return operation

    # Unknown values

    def parameter(self, value: Unknown, annotation: str) -> object:
        """The argument that stands for any value of a parameter with this annotation."""
        self._parameters.add(value)
        if inference.TENSOR_ANNOTATION.fullmatch(annotation):
            self.as_tensor(value)
        return value

    def as_tensor(self, value: object, depth: int = 8) -> Tensor:
        """The tensor that a value must be, given how it is used."""
        if tensor := known_tensor(value):
            return tensor
        if not isinstance(value, Unknown) or value is SPREAD:
            return inference.from_outside("?", is_parameter=False)
        tensor = inference.replayed(self.machine, value, depth)
        if tensor is None:
            tensor = inference.from_outside(value.name, value in self._parameters)
        if value in self._opaque_sources:
            sources, node, activation = self._opaque_sources[value]
            origin = Operation(Effect.OPAQUE, "call", tuple(sources), tensor, None, node, activation)
            tensor.origin = tensor.storage.origin = origin
            tensor.storage.launch = origin.launch
            self.operations.append(origin)
        value.tensor = tensor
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
        result.tensor = tensor
        return result

    def implied_by_attribute(self, value: Unknown, name: str) -> Value | None:
        """The tensor that an unknown value is, given that it has this attribute. It is kept in `value.tensor`."""
        is_property = name in queries.PROPERTIES or name in _VIEW_PROPERTIES
        is_method = name in library.MODELS or (name.endswith("_") and not name.endswith("__"))
        if self.machine.builder or (value.parts and name in value.parts) or not (is_property or is_method):
            return None
        if value.tensor or inference.attribute_implies_tensor(self.machine, value, name, is_property):
            return self.as_tensor(value)
        return None

    def implied_by_index(self, value: Unknown, key: object) -> Value | None:
        if self.machine.builder or isinstance(key, str):
            return None
        return self.as_tensor(value) if value.tensor or inference.index_implies_tensor(value, key) else None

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

    def widened(self, value: Value) -> Value | None:
        """What is left of a tensor that a loop reassigns; None for any other value."""
        tensor = known_tensor(value)
        return None if tensor is None else self.standing_for(inference.widened(self.machine, tensor))

    def launches_its_arguments(self, activation: Activation) -> bool:
        """Whether it took tensors and reached a launch, or might on another branch, so that a generic run pays."""
        arguments = tensors_in(list(activation.arguments.values()))
        if not arguments:
            return False
        if activation.decisions and any(each.device.is_npu for each in arguments) and not is_reference(activation):
            return True
        return any(activation in launch.activation.stack() for launch in self.launches)
