"""What the host code did with tensors."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from tl_lint.base.source import Positioned, Site
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.symbolic import Index, Var
from tl_lint.python.trace import Activation
from tl_lint.python.values import Arguments, Keywords
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.torch.devices import Device
from tl_lint.readers.torch.tensor import Tensor


class Effect(Enum):
    VIEW = "view"
    RESHAPE = "reshape"  # a view or a copy, as the strides decide
    CONTIGUOUS = "contiguous"
    COPY = "copy"  # `clone` and `copy_`
    CAST = "cast"
    TRANSFER = "transfer"
    REARRANGE = "rearrange"  # `cat`, `pad`, indexing by a tensor and their like
    WRITE = "write"  # slice assignment, an in-place method or `out=`
    COMPUTE = "compute"
    ALLOCATE = "allocate"
    FILL = "fill"  # a new tensor with set contents: `zeros`, `arange`, `tensor`
    RANDOM = "random"
    LAUNCH = "launch"
    OPAQUE = "opaque"  # a call that the model cannot see into, or the meeting of two paths


class Operation:
    """`name` is PyTorch's, an operator's spelling, `[]` or `[]=`. A write's `result` is the tensor written to.

    `copies` is whether elements move; it is None where that depends on what the model cannot see.
    `launch` is the latest launch whose result it depends on.
    """

    __slots__ = ("activation", "copies", "effect", "inputs", "launch", "name", "node", "result")

    def __init__(
        self,
        effect: Effect,
        name: str,
        inputs: tuple[Tensor, ...],
        result: Tensor,
        copies: bool | None,
        node: Positioned,
        activation: Activation,
    ) -> None:
        self.effect, self.name, self.inputs, self.result, self.copies = effect, name, inputs, result, copies
        self.node, self.activation = node, activation
        self.launch: Launch | None = None
        for tensor in inputs:
            self.launch = tensor.storage.launch or self.launch

    def __repr__(self) -> str:
        return f"<{self.effect.value} {self.name} at line {self.site.line}>"

    @property
    def site(self) -> Site:
        return Site(self.activation.source, self.node)

    @property
    def device(self) -> Device:
        return self.result.device


class Launch:
    """A call of a compiled kernel.

    `expected` are the parameters that the call must supply, or None if `out_idx` is unknown. `bound` pairs them with
    the arguments, as far as both go. `outputs` are the tensors returned; `written` are the arguments that the kernel
    seems meant to fill. `sizes` has the symbolic sizes that the arguments fix.
    """

    def __init__(
        self, kernel: Specialisation, args: Arguments, keywords: Keywords, site: Site, activation: Activation
    ) -> None:
        self.kernel, self.args, self.keywords, self.site, self.activation = kernel, args, keywords, site, activation
        self.expected: list[Buffer | ScalarParameter] | None = None
        self.bound: list[tuple[Buffer | ScalarParameter, object]] = []
        self.inputs: tuple[Tensor, ...] = ()
        self.outputs: list[Tensor] = []
        self.written: list[Tensor] = []
        self.blank: list[Tensor] = []  # arguments fresh from `empty` or `zeros`
        self.untouched: list[Tensor] = []  # arguments whose memory nothing has written yet
        self.has_spread = False  # some arguments come from a `*` or `**` of unknown length
        self.sizes: dict[Var, Index] = {}
        self.order = 0  # how many operations came before it
        self.expects_failure = False  # made by a test of illegal input
        self.is_doubtful = False  # on a path that may not be taken

    def __repr__(self) -> str:
        return f"<launch of {self.kernel.name} at line {self.site.line}>"


class Comparison(NamedTuple):
    """A check of one tensor against another. `actual` is the side that depends on a launch, if either does.

    `name` is the function's, or "-" and "==" for a check written by hand.
    """

    name: str
    actual: Tensor
    expected: Tensor
    launch: Launch | None
    site: Site
    activation: Activation
