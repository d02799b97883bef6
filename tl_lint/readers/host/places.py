"""Where in the checked file an operation is reported, and how it is named there."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tl_lint.base.findings import Fix, Report
from tl_lint.base.source import Location, Place, Site, SourceFile, Span
from tl_lint.ir.symbolic import Index, render
from tl_lint.python.trace import Activation
from tl_lint.readers.torch.records import Operation
from tl_lint.readers.torch.tensor import Layout, Tensor

_LONGEST_QUOTE = 48


class Step(NamedTuple):
    """An operation, and the `site` that stands for it: its own, or the call that leads to it."""

    operation: Operation
    site: Site

    @property
    def is_direct(self) -> bool:
        return self.site.node is self.operation.site.node

    @property
    def what(self) -> str:
        """How a message names it."""
        own = self.operation.site
        where = "" if self.is_direct else f" in `{self.operation.activation.name}` ({own.source.path.name}:{own.line})"
        return f"`{spelling(own)}`{where}"

    def report(self, message: str, fix: Fix | None = None, weight: int = 0) -> Report:
        """A call that the program really makes describes it better than one with unknown arguments."""
        related = () if self.is_direct else ((_narrowed(self.operation.site), "the operation is here"),)
        weight = 2 * weight + (not self.operation.activation.generic)
        return Report(_narrowed(self.site), message, fix, related, weight)


def spelling(site: Site) -> str:
    node = site.node
    if isinstance(node, ast.Call):
        function = node.func
        if isinstance(function, ast.Attribute) and not isinstance(function.value, (ast.Name, ast.Attribute)):
            return f".{function.attr}()"
        return f"{quoted(function)}()"
    is_target = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    return f"{quoted(node)} = ..." if is_target else quoted(node)


@lru_cache(maxsize=64)  # each case of a test names the same operations
def quoted(node: ast.AST) -> str:
    text = ast.unparse(node)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."


def _narrowed(site: Site) -> Place:
    """In a chain of methods over several lines, the one that is meant."""
    node = site.node
    function = node.func if isinstance(node, ast.Call) else None
    if not isinstance(function, ast.Attribute) or function.end_lineno == node.lineno:
        return site
    name, whole = site.at(function).span, site.span
    return Location(site.source, Span(name.end_line, name.end_column - len(function.attr), *whole[2:]))


def site_in(source: SourceFile, site: Site, activation: Activation) -> Site | None:
    """The site itself if it lies in `source`, or else the innermost call from `source` that leads to it."""
    calls = (each.call_site for each in activation.stack())
    return next((each for each in (site, *calls) if each and each.source is source and not _is_entry(each)), None)


def _is_entry(site: Site) -> bool:
    return isinstance(site.node, (ast.FunctionDef, ast.AsyncFunctionDef))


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


def sizes_text(sizes: Sequence[Index]) -> str:
    parts = [str(size) if isinstance(size, int) else render(size) for size in sizes]
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"


def is_presentable(sizes: Sequence[Index] | None) -> bool:
    """Whether the sizes would tell a reader anything."""
    return sizes is not None and "?" not in (text := sizes_text(sizes)) and len(text) <= _LONGEST_QUOTE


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


def conversion(cast: Operation) -> str:
    source, target = cast.inputs[0].dtype, cast.result.dtype
    return f"{source or 'a tensor'} to {target}" if target else f"a {source} tensor" if source else "a tensor"
