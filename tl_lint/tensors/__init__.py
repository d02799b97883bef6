"""PyTorch as the evaluator sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tl_lint.evaluate.values import Arguments, External, Keywords, Unknown, Value

if TYPE_CHECKING:
    from tl_lint.evaluate.machine import Machine
    from tl_lint.evaluate.trace import Activation
    from tl_lint.kernel.specialisation import Specialisation


class Tensors:
    """The evaluator's questions about tensors."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.work = 0  # operations on tensors so far: a loop that does many, and builds no kernel, is summarised

    def resolve(self, path: str) -> object:
        """The value of a dotted name under torch, torch_npu, numpy or einops."""
        return External(path)

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        return True if path == "torch.npu.is_available" else Unknown()

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        """A call that the evaluator cannot see into."""
        return Unknown()

    def parameter(self, value: Unknown, annotation: str) -> object:
        """The argument that stands for any value of a parameter with this annotation."""
        return value

    def implied_by_attribute(self, value: Unknown, name: str) -> Value | None:
        """The tensor that an unknown value is, given that it has this attribute. It is kept in `value.tensor`."""
        return value.tensor

    def implied_by_index(self, value: Unknown, key: object) -> Value | None:
        return value.tensor

    def widened(self, value: Value) -> Value | None:
        """What is left of a tensor that a loop reassigns; None for any other value."""
        return None

    def launch(self, kernel: Specialisation, args: Arguments, keywords: Keywords) -> object:
        """Records a call of a compiled kernel, and gives its outputs."""
        return Unknown()

    def launches_its_arguments(self, activation: Activation) -> bool:
        """Whether it took tensors and reached a launch, so that its other branches are worth a generic run."""
        return False
