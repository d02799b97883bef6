"""Finds the kernels of a generated file and their launches, and reads each into a model."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tl_lint.base.settings import Settings
from tl_lint.base.source import Location, SourceFile
from tl_lint.ir.symbolic import Expr, Index, Kind, variable
from tl_lint.ir.workload import Context
from tl_lint.readers.cpp import CppFile, called_name, children_of, declared_name, text_of, walk
from tl_lint.readers.cpp.generated.dialect import as_standard_cpp, dtype_of
from tl_lint.readers.cpp.generated.expressions import ExpressionReader
from tl_lint.readers.cpp.generated.mainline import read_entry
from tl_lint.readers.cpp.generated.model import OPEN_GRID, Damage, GeneratedKernel
from tl_lint.readers.cpp.generated.recorder import Recorder, unknown
from tl_lint.readers.cpp.generated.scalar_loops import elementwise_loops
from tl_lint.readers.cpp.generated.statements import StatementReader
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.hardware import PLATFORM_950, Memory, capacity
from tl_lint.targets.toolchain import DEFAULT_PLATFORM, TARGET_950

if TYPE_CHECKING:
    from tree_sitter import Node


def read_kernels(
    source: SourceFile, target: str, settings: Settings, blocks: int | None = None
) -> list[GeneratedKernel]:
    """`blocks` is the grid, for source that does not state it."""
    return _FileReader(source, target, settings, blocks).kernels()


class _FileReader:
    def __init__(self, source: SourceFile, target: str, settings: Settings, blocks: int | None) -> None:
        self.file = CppFile(source, as_standard_cpp(source.text))
        self.original = source.text.encode(errors="replace")
        self.target, self.settings = target, settings
        self.is_mainline = target == TARGET_950
        self.platform = PLATFORM_950 if self.is_mainline else self._platform()
        self.given_blocks = OPEN_GRID if blocks is None else blocks

    def _platform(self) -> str:
        """The source tells A5 from the rest, which are generated alike."""
        text = self.file.source.text
        a5_sign = rf"#\s*define\s+PTO_PLATFORM_A5\b|InitBuffer\(ascend_ub,\s*{capacity(Memory.UB, 'A5')}\)"
        if re.search(a5_sign, text):
            return "A5"
        return "A2" if self.settings.platform == "A2" else DEFAULT_PLATFORM

    def kernels(self) -> list[GeneratedKernel]:
        functions = [
            node
            for node in walk(self.file.root, skip=("function_definition",))
            if node.type == "function_definition" and node.child_by_field_name("body")
        ]
        kernels = []
        for position, function in enumerate(functions):
            line_start = self.original.rfind(b"\n", 0, function.start_byte) + 1
            declarator = function.child_by_field_name("declarator") or function
            if b"__global__" in self.original[line_start : declarator.start_byte]:
                kernels.append(self._read_kernel(function, declarator, functions[position + 1 :]))
        if not kernels and (self.is_mainline or self.file.root.has_error or b"__global__" in self.original):
            return [self._unreadable()]
        return kernels

    def _read_kernel(self, function: Node, declarator: Node, later_functions: list[Node]) -> GeneratedKernel:
        name, place = declared_name(declarator), self.file.at(declarator).header
        sizes = _integer_parameters(declarator, has_sizes=not self.is_mainline)
        damage = self._syntax_damage(self.file.root if self.is_mainline else function)
        recorder = Recorder(self.file, self.target, self.platform, unknown("blocks"))
        try:
            blocks = self.given_blocks if self.is_mainline else self._blocks(name, sizes, later_functions)
            if blocks is None:
                damage = damage or Damage(place, f"has no launch of `{name}`")
            else:
                recorder = Recorder(self.file, self.target, self.platform, blocks)
            statements = StatementReader(recorder, self.original)
            statements.expressions.values.update(sizes)
            context = Context()
            if self.is_mainline:
                statements.expressions.values["block_idx"] = Expr.of(recorder.block_id)
                context = read_entry(recorder, function, self.original)
            statements.read_block(children_of(function.child_by_field_name("body")), context)
        except RecursionError:
            damage = Damage(place, "is nested too deeply")
        return GeneratedKernel(
            place=place,
            name=name,
            target=self.target,
            settings=self.settings,
            tensors=list(recorder.tensors.values()),
            buffers=[each for each in recorder.buffers.values() if not recorder.is_view(each.name)],
            workload=recorder.workload(complete=damage is None),
            tile_work=[*recorder.tile_work, *elementwise_loops(recorder)],
            accesses=recorder.accesses,
            loops_left_early=recorder.loops_left_early,
            damage=damage,
            has_threads=b"asc_vf_call" in (function.text or b""),
            tells_blocks_apart=not self.is_mainline or b"block_idx" in self.original,
        )

    def _blocks(self, kernel: str, sizes: dict[str, Index], functions: list[Node]) -> Index | None:
        """The first argument of the launch. Sizes have the same names in the host function as in the kernel."""
        for function in functions:
            for node in walk(function):
                if (called := called_name(node)) and text_of(called) == kernel:
                    arguments = node.child_by_field_name("arguments")
                    if arguments and self.original.startswith(b"<<<", arguments.start_byte) and children_of(arguments):
                        reader = ExpressionReader(Recorder(self.file, self.target, self.platform, 1))
                        reader.values.update(sizes)
                        return reader.index(children_of(arguments)[0], Context())
        return None

    def _syntax_damage(self, node: Node) -> Damage | None:
        if not node.has_error:
            return None
        while not node.is_error and (broken := next((child for child in node.children if child.has_error), None)):
            node = broken
        line = min(self.file.at(node).line, len(self.file.source.lines))
        return Damage(Location(self.file.source, self.file.source.line_span(line)), "is not valid C++ here")

    def _unreadable(self) -> GeneratedKernel:
        start = Location(self.file.source, self.file.source.line_span(1))
        damage = self._syntax_damage(self.file.root) or Damage(start, "has no whole kernel function")
        workload = Recorder(self.file, self.target, self.platform, unknown("blocks")).workload(complete=False)
        return GeneratedKernel(damage.place, "?", self.target, self.settings, [], [], workload, [], [], set(), damage)


def _integer_parameters(declarator: Node, *, has_sizes: bool) -> dict[str, Index]:
    sizes: dict[str, Index] = {}
    for parameter in children_of(declarator.child_by_field_name("parameters")):
        name, dtype = parameter.child_by_field_name("declarator"), dtype_of(parameter.child_by_field_name("type"))
        if name and name.type == "identifier" and dtype and is_integer(dtype):
            is_size = has_sizes and dtype == "int64"  # the fork's generators pass `T.symbolic` sizes so
            sizes[text_of(name)] = (
                variable(text_of(name), Kind.SIZE, 1) if is_size else variable(text_of(name), Kind.SCALAR)
            )
    return sizes
