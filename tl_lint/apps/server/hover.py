"""Hover: what the model knows of the buffer or the operation under the cursor."""

import ast
from collections.abc import Iterator
from math import prod

from lsprotocol import types

from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.apps.audit.record import memory_fills
from tl_lint.apps.server import describing
from tl_lint.apps.server.cursor import name_at
from tl_lint.apps.server.positions import Positions
from tl_lint.apps.server.reading import Reading
from tl_lint.base.source import Site, SourceFile, Span
from tl_lint.base.wording import printable
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.tilelang.spelling import describe_arguments
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.dtypes import byte_size

_DESCRIPTIONS_SHOWN = 6


def hover(reading: Reading, positions: Positions, position: types.Position, as_markdown: bool) -> types.Hover | None:
    found = name_at(reading.source, *positions.point(position))
    if found is None:
        return None
    name, span = found
    text = _of_buffers(reading, name, span) or _of_operation(reading, name, span)
    return types.Hover(describing.markup(text, as_markdown), positions.range(span)) if text else None


def _of_operation(reading: Reading, name: str, span: Span) -> str | None:
    word = reading.word_at(span.line, name)
    if word is None:
        return None
    uses = [
        (kernel, op)
        for kernel in reading.kernels
        for op in kernel.ops
        if op.name == word.name and op.site.source is reading.document.source and op.site.line == span.line
    ]
    toolchains = [kernel.toolchain for kernel, _ in uses] or reading.toolchains_at(span.line)
    about = describing.description(word, toolchains, [op for _, op in uses])
    return f"```python\n{describing.call_form(word)}\n```\n\n{about}".rstrip()


def _of_buffers(reading: Reading, name: str, span: Span) -> str | None:
    found: dict[str, str] = {}  # each description, with the first specialisation that gives it
    for kernel in reading.kernels if "." not in name else ():
        for buffer in _buffers_named(reading, kernel, name, span):
            found.setdefault(_description(kernel, buffer), f"{kernel.name}{describe_arguments(kernel)}")
    lines = [line for text, origin in list(found.items())[:_DESCRIPTIONS_SHOWN] for line in (text, f"    in {origin}")]
    if len(found) > _DESCRIPTIONS_SHOWN:
        lines.append(f"and {len(found) - _DESCRIPTIONS_SHOWN} more; `tl-lint audit` shows them all")
    return "\n".join(["```text", *map(printable, lines), "```"]) if lines else None


def _buffers_named(reading: Reading, kernel: Kernel, name: str, span: Span) -> list[Buffer]:
    """An operand is known by its place, so a macro's parameter gives the buffer passed. Elsewhere, names decide."""
    operands = [buffer for site, buffer in _operands(kernel) if _starts_with_name(site, reading.document.source, span)]
    if operands:
        return list(dict.fromkeys(operands))
    named = [buffer for buffer in (*kernel.tensors, *kernel.allocations) if buffer.name == name]
    declared_here = [buffer for buffer in named if reading.holds_line(buffer.site, span.line)]
    return declared_here or (named if reading.holds_line(kernel.site, span.line) else [])


def _operands(kernel: Kernel) -> Iterator[tuple[Site, Buffer]]:
    for op in kernel.ops:
        yield from ((region.site, region.buffer) for region in (*op.reads, *op.writes))
        yield from ((op.site_of(name), each.buffer) for name, each in op.arguments.items() if isinstance(each, Region))


def _starts_with_name(site: Site, source: SourceFile, span: Span) -> bool:
    node = site.node.value if isinstance(site.node, ast.Subscript) else site.node
    return site.source is source and isinstance(node, ast.Name) and source.span_of(node) == span


def _description(kernel: TracedKernel, buffer: Buffer) -> str:
    shape = "unknown shape" if buffer.shape is None else f"[{', '.join(map(str, buffer.shape))}]"
    memory = buffer.memory.label if buffer.memory else "unknown memory"
    parts = [f"{buffer.name}: {memory}", shape, buffer.dtype or "unknown dtype"]
    size = kernel.analysis(buffer_sizes).get(buffer)
    if buffer.base:
        parts.append(f"a view of {buffer.base.name}")
    elif size and buffer.memory and buffer.dtype and (fill := kernel.analysis(memory_fills).get(buffer.memory)):
        where = f"{memory} on {kernel.toolchain.platform}" if kernel.toolchain.platform else memory
        parts.append(f"{size.bytes:,} of {fill.capacity:,} bytes ({size.bytes / fill.capacity:.1%} of {where})")
        parts += [f"in {size.copies} pipeline copies"] * (size.copies > 1)
        parts += ["halved by threads=2"] * (size.shape != buffer.static_shape)
        parts += ["padding included"] * (size.bytes > byte_size(buffer.dtype, size.copies * prod(size.shape)))
    elif buffer.static_size is not None and buffer.dtype:
        parts.append(f"{byte_size(buffer.dtype, buffer.static_size):,} bytes")
    return ", ".join(parts)
