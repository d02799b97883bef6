"""Assignments in a kernel's loops and branches that Python would keep, and that the DSL's block scopes lose."""

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import Expr
from tl_lint.python.values import Unknown
from tl_lint.readers.tilelang.mentions import spells, variables
from tl_lint.readers.tilelang.spelling import ancestors
from tl_lint.readers.tilelang.traced import Binding, TracedKernel


class LostUpdate(NamedTuple):
    binding: Binding
    block: ast.stmt  # the loop or `if` that ends the new value's life
    reader: ast.Name  # gets the old value
    is_carried: bool  # the reader is in the loop's next trip, rather than after the block
    is_used_inside: bool  # the rest of its own block uses the new value, so hiding the old one may be the intent


def lost_updates(kernel: TracedKernel) -> Iterator[LostUpdate]:
    verdicts = kernel.document.model(_verdicts)
    for binding in kernel.bindings:
        if binding.crossed and _changes_a_value(kernel, binding):
            key = (binding.site.node, binding.name)
            if key not in verdicts:
                verdicts[key] = _first_stale_read(binding)
            if (lost := verdicts[key]) and not (kernel.toolchain.is_950 and _is_compiled_apart(kernel, lost)):
                yield lost


def _verdicts(document: Document) -> dict[tuple[ast.AST, str], LostUpdate | None]:
    """By statement and name. The search reads syntax, so one serves every specialisation."""
    return {}


def _is_compiled_apart(kernel: TracedKernel, lost: LostUpdate) -> bool:
    """Whether an `if` that Python decides keeps the reader out of the kernel that has the assignment."""
    site, skipped = lost.binding.site, kernel.arms_skipped - kernel.arms_taken
    own = _arms_around(site)
    return any(
        (node, arm) in skipped or ((node, not arm) in own and node not in lost.binding.crossed)
        for node, arm in _arms_around(site.at(lost.reader))
    )


def _arms_around(site: Site) -> set[tuple[ast.If, bool]]:
    steps = pairwise([*ancestors(site), site.node])
    return {(node, child in node.body) for node, child in steps if isinstance(node, ast.If) and child is not node.test}


def _changes_a_value(kernel: Kernel, binding: Binding) -> bool:
    value, hidden = binding.value, binding.hidden
    if value is hidden or (isinstance(value, (int, float, Expr)) and value == hidden):
        return False
    if isinstance(hidden, Unknown) and not kernel.complete:  # it may be a `T.alloc_var` from unseen code
        return False
    buffer = value.buffer if isinstance(value, Region) else value
    allocation = buffer.allocation if isinstance(buffer, Buffer) else None
    is_declaration = allocation is not None and allocation.site.node is getattr(binding.site.node, "value", None)
    return not is_declaration and any(not isinstance(block, ast.With) for block in binding.crossed)


def _first_stale_read(binding: Binding) -> LostUpdate | None:
    name, (source, statement) = binding.name, binding.site
    path = [*ancestors(binding.site), statement]
    is_used_inside = isinstance(_first_use(source, name, _following(path, statement)), ast.Name)
    reader: ast.Name | ast.stmt | None
    for block in reversed(binding.crossed):
        if isinstance(block, (ast.For, ast.While)):
            reader = _read_in(source, name, block.test) if isinstance(block, ast.While) else None
            reader = reader or _first_use(source, name, block.body)
            if isinstance(reader, ast.Name) and not (is_used_inside and _is_fresh_each_trip(binding, reader)):
                return LostUpdate(binding, block, reader, True, False)
        reader = _first_use(source, name, _following(path, block))
        if isinstance(reader, ast.Name):
            return LostUpdate(binding, block, reader, False, is_used_inside)
        if reader:
            return None
    return None


def _is_fresh_each_trip(binding: Binding, reader: ast.Name) -> bool:
    """`row = row + i`: the outer value is a base, and the loop variable already makes the progress."""
    loops = binding.context.loops
    counters = {var for loop in loops for var in loop.variables}
    if isinstance(binding.hidden, Expr):
        counters -= binding.hidden.variables
    is_own_operand = any(node is reader for node in ast.walk(binding.site.node))
    return is_own_operand and isinstance(binding.value, Expr) and bool(binding.value.variables & counters)


def _following(path: Sequence[ast.AST], statement: ast.AST) -> Sequence[ast.stmt]:
    """The rest of the block that holds the statement."""
    parent = path[path.index(statement) - 1] if statement in path else None
    for body in (getattr(parent, "body", ()), getattr(parent, "orelse", ())):
        if statement in body:
            return body[body.index(statement) + 1 :]
    return ()


def _first_use(source: SourceFile, name: str, body: Sequence[ast.stmt]) -> ast.Name | ast.stmt | None:
    """The first read of the value that `name` has on entry, or the statement of this block that replaces it first."""
    for statement in body:
        if not spells(source, statement, name):
            continue
        if isinstance(statement, (ast.For, ast.While, ast.If, ast.With)):
            reader = _read_in_block(source, name, statement)
        elif isinstance(statement, ast.AugAssign) and getattr(statement.target, "id", None) == name:
            return statement.target if isinstance(statement.target, ast.Name) else None
        else:
            reader = _read_in(source, name, statement)
            if not reader and _binds(source, name, statement):
                return statement
        if reader:
            return reader
    return None


def _read_in_block(source: SourceFile, name: str, block: ast.For | ast.While | ast.If | ast.With) -> ast.Name | None:
    header = [child for child in ast.iter_child_nodes(block) if not isinstance(child, ast.stmt)]
    reader = next(filter(None, (_read_in(source, name, part) for part in header)), None)
    if reader or any(_binds(source, name, part) for part in header):
        return reader
    uses = (_first_use(source, name, body) for body in (block.body, getattr(block, "orelse", ())))
    return next((use for use in uses if isinstance(use, ast.Name)), None)


def _read_in(source: SourceFile, name: str, node: ast.AST) -> ast.Name | None:
    return next(variables(source, node, name, ast.Load), None)


def _binds(source: SourceFile, name: str, node: ast.AST) -> bool:
    return any(variables(source, node, name, ast.Store))
