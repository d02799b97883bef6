"""Answers the evaluator's questions about PyTorch, from the tables of models."""

from tl_lint.python import limits
from tl_lint.python.objects import Class, Instance, Partial
from tl_lint.python.trace import Activation
from tl_lint.python.values import Arguments, External, Keywords, Native, Unknown
from tl_lint.readers.tilelang.specialisation import CompiledKernel
from tl_lint.readers.torch import arithmetic, in_place, inference, launches, library, queries
from tl_lint.readers.torch.call import Call
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.readers.torch.dtypes import BY_TORCH_NAME
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.references import names_a_reference
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.strides import is_other_shape
from tl_lint.readers.torch.tensor import Method, Tensor, tensors_in

_ROOTS = ("torch", "torch_npu", "numpy", "einops")
_VIEW_PROPERTIES = frozenset({"T", "mT", "real", "imag", "data"})
_SYNONYMS = {"axis": "dim", "axis0": "dim0", "axis1": "dim1", "keepdims": "keepdim"}


class Torch(Tensors):
    def resolve(self, path: str) -> object:
        if path.partition(".")[0] not in _ROOTS:
            return super().resolve(path)
        return BY_TORCH_NAME.get(path.removeprefix("torch.")) or External(path, is_own_class=path == "torch.Tensor")

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        if path.partition(".")[0] in _ROOTS:
            return library.call(self, path, args, keywords)
        if path == "hasattr" and [*args] == [External("torch"), "npu"]:
            return True
        return super().call(path, args, keywords)

    def operate(self, name: str, args: Arguments, keywords: Keywords) -> object:
        keywords = keywords and {_SYNONYMS.get(key, key): value for key, value in keywords.items()}
        call = Call(self, name, args, keywords)
        if model := library.MODELS.get(name):
            result = model(call)
        else:
            result = arithmetic.in_place(call) if name.endswith("_") else arithmetic.unshaped(call)
        if not keywords:
            return result
        target = call.subject if keywords.get("inplace") is True else keywords.get("out")
        if target is None or not isinstance(result, Tensor) or self.operations[-1:] != [result.origin]:
            return result
        computed, target = self.operations.pop(), self.as_tensor(target)
        call = Call(self, "out=" if "out" in keywords else name, args, {})
        if "out" in keywords and (target.count == 0 or is_other_shape(target.shape, result.shape)):
            in_place.become(self, target, call.view(target, result.size, result.layout, None))
        return call.write(target, computed.inputs)

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        if isinstance(callee, CompiledKernel):
            return launches.launch(Call(self, callee.specialisation.name, args, keywords), callee.specialisation)
        path = callee.path if isinstance(callee, External) else callee.name if isinstance(callee, Unknown) else ""
        name = path.rpartition(".")[2]
        if name in COMPARERS and self.sources_of(args[:2]):
            return self.apply(name, args, keywords)
        sources = self.sources_of([*args, *keywords.values()])
        for tensor in sources:
            tensor.storage.forget_contents()
        return self.opaque(sources)

    def member(self, tensor: Tensor, name: str) -> object:
        if name in queries.PROPERTIES:
            return queries.property_of(self.machine, tensor, name)
        if name in _VIEW_PROPERTIES:
            return self.apply(name, (tensor,), {})
        if name in ("values", "indices", "grad"):
            return self.opaque([tensor])
        if name in queries.UNKNOWN_PROPERTIES:
            return Unknown()
        return Method(tensor, "abs" if name == "__abs__" else name)

    def attribute(self, owner: object, name: str) -> object:
        machine = self.machine
        if isinstance(owner, Unknown) and self._implies_tensor(owner, name):
            return self.member(self.as_tensor(owner), name)
        if isinstance(owner, tuple) and name == "numel":  # torch.Size
            return Partial(External("math.prod"), [owner], {})
        if isinstance(owner, Class) and name == "apply" and owner.extends("Function"):
            return Partial(owner.attribute(machine, "forward"), [Unknown("ctx")], {})
        if isinstance(owner, Instance) and name == "__call__" and owner.of.extends("Module"):
            return owner.attribute(machine, "forward")
        if isinstance(owner, Instance) and name in library.RETURN_THE_MODULE and owner.of.extends("Module"):
            return Native(lambda *_: owner)
        return super().attribute(owner, name)

    def _implies_tensor(self, value: Unknown, name: str) -> bool:
        is_property = name in queries.PROPERTIES or name in _VIEW_PROPERTIES
        is_method = name in library.MODELS or (name.endswith("_") and not name.endswith("__"))
        if self.machine.parser or (value.parts and name in value.parts) or not (is_property or is_method):
            return False
        return bool(value.implied) or inference.attribute_implies_tensor(self.machine, value, name, is_property)

    def indexed(self, unknown: object, key: object) -> object:
        may_be_tensor = not self.machine.parser and not isinstance(key, str)
        if (
            may_be_tensor
            and isinstance(unknown, Unknown)
            and (unknown.implied or inference.index_implies_tensor(unknown, key))
        ):
            return self.as_tensor(unknown)
        return super().indexed(unknown, key)

    def computes_data(self, work: int, since: int) -> bool:
        """Drawn test data is followed for longer, as its shapes may decide a kernel's, unless it fills a tensor."""
        recent = self.operations[-limits.WORK_PER_LOOP :]
        if work > 16 * len(recent) or not any(operation.effect is Effect.RANDOM for operation in recent):
            return True
        filled = [operation.result.storage for operation in recent if operation.effect is Effect.WRITE]
        return any(storage.born <= since and storage.contents is None for storage in filled)

    def launches_its_arguments(self, activation: Activation) -> bool:
        """Whether it took tensors and reached a launch, or might on another branch, so that a generic run pays."""
        arguments = tensors_in(list(activation.arguments.values()))
        if not arguments:
            return False
        may_dispatch = activation.decisions and not names_a_reference(activation.name)
        if may_dispatch and any(each.device.is_npu for each in arguments):
            return True
        return any(activation in launch.activation.stack() for launch in self.launches)
