"""Hover: what the model knows of the buffer under the cursor."""

import ast
import re
from collections.abc import Iterator
from math import prod

from lsprotocol import types

from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.apps.server.diagnostics import View
from tl_lint.base.intake import obstacles
from tl_lint.base.source import Site, SourceFile, Span
from tl_lint.base.wording import printable
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.subjects import kernels
from tl_lint.readers.tilelang.spelling import describe_arguments
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.hardware import ON_CHIP, capacity

_DESCRIPTIONS_SHOWN = 6


def hover(view: View, position: types.Position, as_markdown: bool) -> types.Hover | None:
    document = view.checked.document
    span = _name_at(document.source, *view.positions.point(position))
    if span is None or not view.checked.outcome.relevant or document.model(obstacles):
        return None
    found: dict[str, str] = {}  # each description, with the first specialisation that gives it
    for kernel in document.model(kernels):
        for buffer in _buffers_named(kernel, document.source, span):
            found.setdefault(_description(kernel, buffer), f"{kernel.name}{describe_arguments(kernel)}")
    if not found:
        return None
    lines = [line for text, origin in list(found.items())[:_DESCRIPTIONS_SHOWN] for line in (text, f"    in {origin}")]
    if len(found) > _DESCRIPTIONS_SHOWN:
        lines.append(f"and {len(found) - _DESCRIPTIONS_SHOWN} more; `tl-lint audit` shows them all")
    content = types.MarkupContent(types.MarkupKind.PlainText, "\n".join(map(printable, lines)))
    if as_markdown:
        content = types.MarkupContent(types.MarkupKind.Markdown, f"```text\n{content.value}\n```")
    return types.Hover(content, view.positions.range(span))


def _name_at(source: SourceFile, line: int, column: int) -> Span | None:
    """A word that is neither an attribute nor in a comment."""
    code = "".join(source.lines[line - 1 : line]).partition("#")[0]
    for word in re.finditer(r"(?<![\w.])\w+", code):
        if word.start() < column <= word.end() + 1:
            return Span(line, word.start() + 1, line, word.end() + 1)
    return None


def _buffers_named(kernel: Kernel, source: SourceFile, span: Span) -> list[Buffer]:
    """An operand is known by its place, so a macro's parameter gives the buffer passed. Elsewhere, names decide."""
    operands = [buffer for site, buffer in _operands(kernel) if _starts_with_name(site, source, span)]
    if operands:
        return list(dict.fromkeys(operands))
    named = [buffer for buffer in (*kernel.tensors, *kernel.allocations) if buffer.name == source.text_of(span)]
    declared_here = [buffer for buffer in named if _holds_line(buffer.site, source, span.line)]
    return declared_here or (named if _holds_line(kernel.site, source, span.line) else [])


def _operands(kernel: Kernel) -> Iterator[tuple[Site, Buffer]]:
    for op in kernel.ops:
        yield from ((region.site, region.buffer) for region in (*op.reads, *op.writes))
        yield from ((op.site_of(name), each.buffer) for name, each in op.arguments.items() if isinstance(each, Region))


def _starts_with_name(site: Site, source: SourceFile, span: Span) -> bool:
    node = site.node.value if isinstance(site.node, ast.Subscript) else site.node
    return site.source is source and isinstance(node, ast.Name) and source.span_of(node) == span


def _holds_line(site: Site, source: SourceFile, line: int) -> bool:
    return site.source is source and site.line <= line <= site.span.end_line


def _description(kernel: Kernel, buffer: Buffer) -> str:
    shape = "unknown shape" if buffer.shape is None else f"[{', '.join(map(str, buffer.shape))}]"
    memory = buffer.memory.label if buffer.memory else "unknown memory"
    parts = [f"{buffer.name}: {memory}", shape, buffer.dtype or "unknown dtype"]
    size = kernel.analysis(buffer_sizes).get(buffer)
    if buffer.base:
        parts.append(f"a view of {buffer.base.name}")
    elif size and buffer.memory in ON_CHIP and kernel.toolchain.platform:
        limit = capacity(buffer.memory, kernel.toolchain.platform)
        parts.append(
            f"{size.bytes:,} of {limit:,} bytes ({size.bytes / limit:.1%} of {memory} on {kernel.toolchain.platform})"
        )
        parts += [f"in {size.copies} pipeline copies"] * (size.copies > 1)
        parts += ["halved by threads=2"] * (size.shape != buffer.static_shape)
        parts += ["padding included"] * (size.bytes > size.data_bytes)
    elif buffer.static_shape and buffer.dtype:
        parts.append(f"{byte_size(buffer.dtype, prod(buffer.static_shape)):,} bytes")
    return ", ".join(parts)
