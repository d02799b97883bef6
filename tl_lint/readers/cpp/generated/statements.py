"""Reads a kernel's body: declarations, core sections, loops and branches."""

from __future__ import annotations

import re
from math import inf
from typing import TYPE_CHECKING

from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds, ceildiv, negate, select
from tl_lint.ir.workload import BOTH_CORES, Context, Repeat, cut_short, until
from tl_lint.readers.cpp import children_of, declared_name, text_of, walk
from tl_lint.readers.cpp.generated.dialect import POSITIONS, TILES, Name, core_tested_by, dtype_of, name_of
from tl_lint.readers.cpp.generated.expressions import ExpressionReader
from tl_lint.readers.cpp.generated.helpers import HELPER_NAMES
from tl_lint.readers.cpp.generated.mainline import CALL_NAMES
from tl_lint.readers.cpp.generated.model import OnChipBuffer, Tensor
from tl_lint.readers.cpp.generated.recorder import Recorder, unknown
from tl_lint.targets.hardware import Core, Memory

if TYPE_CHECKING:
    from tree_sitter import Node

# Most statements are flags and barriers, which address no buffer and assign nothing.
_SIGNS_OF_WORK = ("etValue", "_handle", "=", r"\[", r"\+\+", "--", *HELPER_NAMES, *CALL_NAMES)
_WORTH_READING = re.compile("|".join(_SIGNS_OF_WORK).encode())
_JUMPS = ("break_statement", "continue_statement", "return_statement")
_LOOPS = ("for_statement", "while_statement", "do_statement", "for_range_loop")


class StatementReader:
    def __init__(self, recorder: Recorder, original: bytes) -> None:
        self.recorder = recorder
        self.original = original  # before `as_standard_cpp`
        self.expressions = ExpressionReader(recorder)
        self.memories: dict[str, Memory] = {}

    def read_block(self, statements: list[Node], context: Context) -> None:
        for statement in statements:
            context = self.read(statement, context)

    def read(self, node: Node, context: Context) -> Context:
        """Returns the context of the statements that follow, which a jump narrows."""
        if node.type == "expression_statement":
            text = node.text or b""
            if b"KERNEL_TYPE_MIX_AIC_1_1" in text:
                self.recorder.vector_cores = 1
            elif _WORTH_READING.search(text):
                self.expressions.read(node, context)
        elif node.type == "declaration":
            self.read_declaration(node, context)
        elif node.type == "if_statement":
            return self._read_if(node, context)
        elif node.type in ("preproc_if", "preproc_ifdef", "preproc_elif"):
            self._read_conditional_section(node, context)
        elif node.type in _LOOPS:
            self._read_loop(node, context)
        elif node.type in _JUMPS:
            left = {"break_statement": context.loops[-1:], "return_statement": context.loops}
            self.recorder.loops_left_early.update(left.get(node.type, ()))
            return context.inside(False)
        elif node.type in ("compound_statement", "else_clause", "preproc_else"):
            self.read_block(children_of(node), context)
        else:
            self.expressions.read(node, context.inside(unknown()))
        return context

    def read_declaration(self, node: Node, context: Context) -> None:
        kind = name_of(node.child_by_field_name("type"))
        templates = kind.template_arguments
        for declarator in node.children_by_field_name("declarator"):
            name, value = declared_name(declarator), declarator.child_by_field_name("value")
            if kind.word == "GlobalTensor" and templates:
                self.recorder.tensors[name] = Tensor(name, dtype_of(templates[0]))
            elif b"__gm__" in self.original[node.start_byte : declarator.start_byte]:
                dtype = dtype_of(node.child_by_field_name("type"))
                self.recorder.tensors[name] = Tensor(name.removesuffix("_handle"), dtype)
            elif kind.word == "TBuf" and templates and (memory := POSITIONS.get(name_of(templates[0]).word)):
                self.memories[name] = memory
            elif kind.word in TILES and len(templates) >= 3:
                rows, columns = (self.expressions.constant(argument, context) for argument in templates[1:3])
                shape = None if rows is None or columns is None else (rows, columns)
                elements = shape and shape[0] * shape[1]
                place, dtype = self.recorder.file.at(node), dtype_of(templates[0])
                used = self._used_elements(kind, shape, context)
                buffer = OnChipBuffer(place, name, TILES[kind.word], dtype, elements, None, shape, used)
                self.recorder.buffers[name] = buffer
            elif not self._read_allocation(node, name, value, context):
                if name in self.recorder.buffers:
                    self.recorder.reinterpreted.add(name)
                self.expressions.assign(name, self.expressions.read(value, context) if value else unknown(name))

    def _used_elements(self, kind: Name, shape: tuple[int, int] | None, context: Context) -> int | None:
        """From a `pto` tile's start to its last valid element."""
        valid = [self.expressions.constant(each, context) or 0 for each in kind.template_arguments[3:5]] or shape
        if not shape or not valid or len(valid) != 2 or min(valid) <= 0:
            return None
        rows, columns = valid
        if kind.word == "TileUbDataND":
            return (rows - 1) * shape[1] + columns
        return rows * columns

    def _read_allocation(self, node: Node, name: str, value: Node | None, context: Context) -> bool:
        if value is None or value.type != "call_expression":
            return False
        method = name_of(value.child_by_field_name("function"))
        arguments = children_of(value.child_by_field_name("arguments"))
        memory = self.memories.get(text_of(method.receiver))
        if method.word != "GetWithOffset" or not memory or not method.template_arguments or len(arguments) != 2:
            return False
        elements, offset = (self.expressions.constant(argument, context) for argument in arguments)
        place, dtype = self.recorder.file.at(node), dtype_of(method.template_arguments[0])
        self.recorder.buffers[name] = OnChipBuffer(place, name, memory, dtype, elements, offset)
        return True

    def _read_conditional_section(self, node: Node, context: Context) -> None:
        test = node.child_by_field_name("condition") or node.child_by_field_name("name")
        alternative = node.child_by_field_name("alternative")
        body = [child for child in children_of(node) if child not in (test, alternative)]
        core = None if (node.text or b"").startswith(b"#ifndef") else core_tested_by(test)
        inside, outside = _sections(context, core) if core else (context.inside(unknown()),) * 2
        self.read_block(body, inside)
        if alternative:
            self.read(alternative, outside)

    def _read_if(self, node: Node, context: Context) -> Context:
        test, then = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
        otherwise = node.child_by_field_name("alternative")
        expressions = self.expressions
        if core := core_tested_by(test):
            for branch, section in zip((then, otherwise), _sections(context, core), strict=True):
                for name, value in self._read_branch(branch, section).items():
                    # A Vector core's `GetBlockIdx()` counts Vector cores, and the prologue halves it to get the block.
                    if expressions.values[name] != Expr.of(self.recorder.block_id):
                        expressions.assign(name, value)
            return context
        condition = expressions.index(test, context)
        taken = self._read_branch(then, context.inside(condition))
        skipped = self._read_branch(otherwise, context.inside(negate(condition))) if otherwise else {}
        for name in taken | skipped:
            first, second = (branch.get(name, expressions.values[name]) for branch in (taken, skipped))
            if first is not second:
                first = None if first is None or second is None else select(condition, first, second)
            expressions.assign(name, first)
        return self._after_jumps(node, condition, context)

    def _read_branch(self, branch: Node | None, context: Context) -> dict[str, Index | None]:
        """What the branch assigns. The variables are left as they were."""
        start = len(self.expressions.overwritten)
        if branch:
            self.read(branch, context)
        return self.expressions.undo(start)

    def _after_jumps(self, node: Node, condition: Index, context: Context) -> Context:
        if not any(word in (node.text or b"") for word in (b"break", b"continue", b"return")):
            return context
        jumps = [each for each in walk(node, skip=_LOOPS) if each.type in _JUMPS]
        if not jumps:
            return context
        then, loop = node.child_by_field_name("consequence"), context.loop
        survives = None
        if len(jumps) == 1 and then and (jumps[0] == then or jumps[0].parent == then):
            survives = until(loop, condition) if loop and jumps[0].type == "break_statement" else negate(condition)
        survives = unknown() if survives is None else survives
        if loop and any(jump.type == "break_statement" for jump in jumps):
            cut_short(self.recorder.scalar_accesses, loop, survives, context.cores)
            cut_short(self.recorder.transfers, loop, survives, context.cores)
        return context.inside(survives)

    def _read_loop(self, node: Node, context: Context) -> None:
        body = node.child_by_field_name("body")
        assigned = _assigned_in(body)
        if initializer := node.child_by_field_name("initializer"):
            self.read(initializer, context)
        counter, step = self._counter(node, context)
        start = None if counter in assigned else self.expressions.values.get(counter)
        assigned.add(counter)
        self._forget(assigned)
        test = node.child_by_field_name("condition")
        operator = text_of(test and test.child_by_field_name("operator"))
        place = self.recorder.file.at(node).header
        if test and start is not None and step and operator in ("<", "<=") and text_of(test.children[0]) == counter:
            stop = self.expressions.index(test.child_by_field_name("right"), context) + (operator == "<=")
            first, stop = (start, stop) if step == 1 else (0, ceildiv(stop - start, step))
            low, high = bounds(first)[0], bounds(stop)[1] - 1
            loop = Repeat(Var(counter, Kind.LOOP, (low, max(low, high))), first, stop, place)
            self.expressions.assign(counter, Expr.of(loop.var) if step == 1 else start + Expr.of(loop.var) * step)
        else:
            loop = Repeat(Var("iteration", Kind.LOOP, (0, inf)), 0, unknown("iterations"), place)
            self.expressions.index(test, context.inside(loop))
        self.recorder.busy_loops.update(context.loops)
        if body:
            self.read(body, context.inside(loop))
        self._forget(assigned)

    def _counter(self, loop: Node, context: Context) -> tuple[str, int | None]:
        """The variable that `++i` or `i += 2` advances, and its positive step."""
        update = loop.child_by_field_name("update")
        operator = text_of(update and update.child_by_field_name("operator"))
        if update is None or operator not in ("++", "+="):
            return text_of(next(iter(children_of(update)), None)), None
        parts = children_of(update)
        step = 1 if operator == "++" else self.expressions.constant(parts[-1], context)
        return text_of(parts[0]), step if step and step > 0 else None

    def _forget(self, names: set[str]) -> None:
        for name in names:
            if self.expressions.values.get(name) is not None:
                self.expressions.assign(name, unknown(name))


def _sections(context: Context, core: Core) -> tuple[Context, Context]:
    return Context(context.frames, context.cores & {core}), Context(context.frames, context.cores & BOTH_CORES - {core})


def _assigned_in(body: Node | None) -> set[str]:
    nodes = walk(body, skip=("call_expression", "condition_clause", "binary_expression", "declaration")) if body else ()
    changes = (node for node in nodes if node.type in ("assignment_expression", "update_expression"))
    return {text_of(children_of(node)[0]) for node in changes if children_of(node)}
