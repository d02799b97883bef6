"""Spares the evaluator the references: each is run for one case of a test, and its loops for one trip."""

import ast

from tl_lint.python.machine import Library, Machine
from tl_lint.python.trace import Activation, FunctionDefinition
from tl_lint.python.values import Arguments, Keywords
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.torch.provenance import launched
from tl_lint.readers.torch.records import Operation
from tl_lint.readers.torch.references import names_a_reference
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.tensor import Tensor, tensors_in

_WORTH_SKIPPING = 4  # tensor operations in one call


class Shortcuts(Library):
    """Skips a function that has computed tensors and launched nothing, if no launch has taken what it returned."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._tensors = Tensors.of(machine)
        self._first_calls: dict[ast.AST, tuple[list[Tensor], int] | None] = {}
        self._launched: set[Operation] = set()
        self._launches_seen = 0

    def call_function(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
        caller = self.machine.activation
        if caller.generic or not self.is_undecided(function):
            return super().call_function(function, args, keywords)
        if self.includes(function):
            return self._tensors.call_unknown(function, args, keywords)
        before, earlier = self.progress(), len(caller.children)
        result = super().call_function(function, args, keywords)
        if len(caller.children) > earlier:
            self.note(function, caller.children[earlier], before)
        return result

    def progress(self) -> tuple[int, int]:
        machine = self.machine
        return machine.work, len(self._tensors.launches) + len(Dsl.of(machine).prim_funcs)

    def is_undecided(self, function: FunctionDefinition) -> bool:
        """False once it is known to be no reference."""
        return self._first_calls.get(function.node, True) is not None

    def note(self, function: FunctionDefinition, call: Activation, before: tuple[int, int]) -> None:
        work, kernel_activity = self.progress()
        if kernel_activity != before[1]:
            self._first_calls[function.node] = None
        elif function.node not in self._first_calls and work - before[0] >= _WORTH_SKIPPING:
            parts = call.result if isinstance(call.result, tuple) else (call.result,)
            tensors = tensors_in(parts)
            is_data = tensors and len(tensors) == sum(part is not None for part in parts)
            # A wrapper that fell back to PyTorch this time may launch the next.
            may_dispatch = call.decisions and not names_a_reference(function.name)
            launches = len(self._tensors.launches)
            self._first_calls[function.node] = (tensors, launches) if is_data and not may_dispatch else None

    def in_data_code(self) -> bool:
        """Nothing has been compared yet, so the name decides. A kernel's factory takes no tensors."""
        activation = self.machine.activation
        return names_a_reference(activation.name) and bool(tensors_in([*activation.arguments.values()]))

    def includes(self, function: FunctionDefinition) -> bool:
        first_call = self._first_calls.get(function.node)
        launches = self._tensors.launches
        if first_call is None or first_call[1] == len(launches):  # its result may yet be launched
            return False
        self._launched |= launched(launches[self._launches_seen :])
        self._launches_seen = len(launches)
        if not self._launched.isdisjoint(each.origin for each in first_call[0]):
            self._first_calls[function.node] = None
            return False
        return True
