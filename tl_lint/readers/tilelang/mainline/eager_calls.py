"""A call of an eager kernel, which specialises it for its arguments and launches it."""

from collections.abc import Callable

from tl_lint.python.calls import bind_arguments
from tl_lint.python.expressions import has_spread
from tl_lint.python.machine import Library, Machine
from tl_lint.python.objects import Function
from tl_lint.python.trace import FunctionDefinition
from tl_lint.python.values import SPREAD, SPREAD_KEYWORD, Arguments, Keywords
from tl_lint.readers.tilelang.mainline.eager import Geometry, specialise
from tl_lint.readers.tilelang.specialisation import PrimFunc
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.state import Tensors


class _Undecorated(Library):
    """A tool that calls a factory again, with other arguments, gets the prim_func of an eager kernel the same way."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.recorders: dict[FunctionDefinition, Callable[[PrimFunc], PrimFunc]] = {}

    def call_function(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
        if function in self.recorders and isinstance(function, Function):
            return prim_func_of(self.machine, function, self.recorders[function], args, keywords)
        return super().call_function(function, args, keywords)


def prim_func_of(
    machine: Machine, function: Function, record: Callable[[PrimFunc], PrimFunc], args: Arguments, keywords: Keywords
) -> PrimFunc:
    (_Undecorated.of(machine) if _Undecorated in machine.models else _Undecorated(machine)).recorders[function] = record
    names = bind_arguments(machine, function, args, keywords)

    def measure(name: str, rank: int) -> Geometry:
        tensor = Tensors.of(machine).as_tensor(names[name])
        if isinstance(tensor.size, OpenShape):
            return tensor.size.with_rank(machine, rank), None
        return tensor.shape, None if tensor.assumed else tensor.strides

    sizes = {name: value for name, value in keywords.items() if name != SPREAD_KEYWORD}
    return record(specialise(machine, function, sizes | names, measure))


def launch(machine: Machine, built: PrimFunc, compiled: object, args: Arguments, keywords: Keywords) -> object:
    given = built.function.defaults | dict(zip(built.function.signature.names, args, strict=False)) | keywords
    inputs = [each.name for each in built.parameters if each.position not in (built.outputs or ())]
    if has_spread(args) or SPREAD_KEYWORD in keywords:
        return machine.call(compiled, [SPREAD], {})
    return machine.call(compiled, [given[name] for name in inputs if name in given], {})
