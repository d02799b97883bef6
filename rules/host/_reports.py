"""How the host rules name operations and tensors, and where they report them."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tl_lint.base.source import Location, Place, Site, Span
from tl_lint.ir.symbolic import Index
from tl_lint.readers.host.places import LONGEST_QUOTE, Step, sizes_text, spelling
from tl_lint.readers.torch.records import Operation
from tl_lint.readers.torch.tensor import Layout, Tensor

from .._rule import Fix, Report


def what(step: Step) -> str:
    own = step.operation.site
    where = "" if step.is_direct else f" in `{step.operation.activation.name}` ({own.source.path.name}:{own.line})"
    return f"`{spelling(own)}`{where}"


def report(step: Step, message: str, fix: Fix | None = None, weight: int = 0) -> Report:
    """A call that the program really makes describes it better than one with unknown arguments."""
    related = () if step.is_direct else ((_narrowed(step.operation.site), "the operation is here"),)
    return Report(_narrowed(step.site), message, fix, related, 2 * weight + (not step.operation.activation.generic))


def _narrowed(site: Site) -> Place:
    """In a chain of methods over several lines, the one that is meant."""
    node = site.node
    function = node.func if isinstance(node, ast.Call) else None
    if not isinstance(function, ast.Attribute) or function.end_lineno == node.lineno:
        return site
    name, whole = site.at(function).span, site.span
    return Location(site.source, Span(name.end_line, name.end_column - len(function.attr), *whole[2:]))


def outermost(steps: Sequence[Step]) -> list[Step]:
    """Leaves out each step that is written inside another: `a * b + c` is one computation."""
    spans = {step.site.node: step.site.span for step in steps}
    kept: set[Span] = set()
    reach = (0, 0)
    for span in sorted(set(spans.values()), key=lambda span: (span[:2], -span.end_line, -span.end_column)):
        if span[2:] > reach:
            kept.add(span)
            reach = span[2:]
    return [step for step in steps if spans[step.site.node] in kept]


def is_presentable(sizes: Sequence[Index] | None) -> bool:
    """Whether the sizes would tell a reader anything."""
    return sizes is not None and "?" not in (text := sizes_text(sizes)) and len(text) <= LONGEST_QUOTE


def described(tensor: Tensor) -> str:
    shape, strides = tensor.shape, tensor.strides
    if not shape or not is_presentable(shape):
        kinds = {Layout.TRANSPOSED: "a transposed tensor", Layout.CROPPED: "a cropped tensor"}
        plain = "a strided tensor" if tensor.is_scattered else "a tensor"
        return plain if isinstance(tensor.layout, tuple) else kinds.get(tensor.layout, plain)
    if not tensor.is_scattered:
        return f"a tensor of shape {sizes_text(shape)}"
    if strides and is_presentable(strides):
        return f"a tensor of shape {sizes_text(shape)} with strides {sizes_text(strides)}"
    return f"a strided tensor of shape {sizes_text(shape)}"


def reading_remedy(tensor: Tensor) -> str:
    """How a kernel takes a strided tensor. A copy has no stride along the last dimension."""
    if tensor.layout is Layout.TRANSPOSED or (
        tensor.strides and tensor.strides[-1] not in (0, 1) and 1 in tensor.strides
    ):
        return "Transpose it in the kernel"
    return "Pass the strides to the kernel"


def conversion(cast: Operation) -> str:
    source, target = cast.inputs[0].dtype, cast.result.dtype
    return f"{source or 'a tensor'} to {target}" if target else f"a {source} tensor" if source else "a tensor"
