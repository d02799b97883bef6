"""A hand-written `*_sim.py`: the kernel that it lowers, and what it hands to the camodel through ctypes."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.provenance import read_provenance
from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.symbolic import Expr, Kind
from tl_lint.python.machine import Library, Machine
from tl_lint.python.values import Arguments, External, Keywords, Table, Unknown
from tl_lint.readers.converted_scripts.neighbours import neighbouring
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.program import Program, program_of
from tl_lint.readers.relevance import may_concern_ascend
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.hardware import CROSSINGS
from tl_lint.targets.operations import OpKind

HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


class Transfer(NamedTuple):
    """An `rtMalloc` (`kind` is None) or `rtMemcpy` of a device block. `site` is where the script states the size."""

    block: object
    size: object
    kind: object
    site: Site


class KernelCall(NamedTuple):
    args: Arguments
    argtypes: object
    site: Site


class _Ctypes(Library):
    """Calls into a ctypes library are unknown to the evaluator, which is all that is needed to follow a pointer."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.transfers: list[Transfer] = []
        self.kernel_calls: list[KernelCall] = []
        self._pointees: dict[int, tuple[object, object]] = {}

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        result = super().call_unknown(callee, args, keywords)
        name = callee.path if isinstance(callee, External) else getattr(self.machine.node, "func", None)
        name = name.attr if isinstance(name, ast.Attribute) else name
        if self.machine.activation.generic:
            return result
        if name in ("ctypes.byref", "ctypes.pointer") and args:
            self._pointees[id(result)] = result, args[0]
        elif name in ("ctypes.c_uint64", "ctypes.c_size_t") and args:
            return args[0]
        elif name == "rtMalloc" and len(args) > 1 and id(args[0]) in self._pointees:
            self.transfers.append(Transfer(self._pointees[id(args[0])][1], args[1], None, self._stating(args[1])))
        elif name == "rtMemcpy" and len(args) == 5 and args[4] in (HOST_TO_DEVICE, DEVICE_TO_HOST):
            block = args[0] if args[4] == HOST_TO_DEVICE else args[2]
            self.transfers.append(Transfer(block, args[3], args[4], self._stating(args[3])))
        elif name == "call" and isinstance(callee, Unknown):
            self.kernel_calls.append(KernelCall(args, (callee.parts or {}).get("argtypes"), self.machine.site))
        return result

    def _stating(self, size: object) -> Site:
        """The call of a helper such as `dev_malloc`, if that is given the size."""
        site = self.machine.site
        for activation in self.machine.activation.stack():
            if not activation.call_site or not any(each is size for each in activation.arguments.values()):
                break
            site = activation.call_site
        return site


class SimulatorScript:
    def __init__(self, document: Document) -> None:
        self.document = document
        ctypes = _Ctypes(new_machine(document))
        self.program = Program(document, ctypes.machine)
        self.transfers, self.kernel_calls = ctypes.transfers, ctypes.kernel_calls

    @cached_property
    def lowered(self) -> list[TracedKernel]:
        specialisations = (each for each in self.program.specialisations if each.options.how == "lower")
        return [self.program.kernel(each) for each in specialisations if not each.generic]

    @property
    def kernel(self) -> TracedKernel | None:
        """The kernel behind `call`, unless there are several."""
        return self.lowered[0] if len(self.lowered) == 1 else None

    @property
    def argtypes_site(self) -> Site | None:
        found = [node.value for node in self._assignments if ast.unparse(node.targets[0]).endswith("call.argtypes")]
        return Site(self.document.source, found[0]) if len(found) == 1 else None

    def assignment_of(self, value: ast.AST) -> ast.Assign | None:
        """The statement of the script that assigns just this expression."""
        return next((node for node in self._assignments if node.value is value), None)

    def intended_options(self, kernel: TracedKernel) -> Iterator[tuple[str, Options]]:
        """Each with what holds it: the script that this one was converted from, or a table that it never reads."""
        if original := self._original:
            names = [each.name for each in kernel.parameters]
            compiled = (each for each in original.specialisations if each.options.how)
            twins = [each.options for each in compiled if [one.name for one in each.prim_func.parameters] == names]
            if twins and all(each.pass_configs == twins[0].pass_configs for each in twins):
                yield self._original_path.name, twins[0]
        read = {node.id for node in self._nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
        for name, value in self.program.module.scope.names.items():
            if isinstance(value, Table) and name not in read:
                yield f"the unused `{name}`", Options("lower", {"pass_configs": value}, None)

    @property
    def _original_path(self) -> Path:
        return self.document.path.with_name(f"{self.document.path.stem.removesuffix('_sim') or '_'}.py")

    @cached_property
    def _original(self) -> Program | None:
        source = self.document.python_neighbour(self._original_path)
        if source is None:
            return None
        with neighbouring(self.document, source) as original:
            return program_of(original)

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.document.source.tree))

    @cached_property
    def _assignments(self) -> list[ast.Assign]:
        return [node for node in self._nodes if isinstance(node, ast.Assign)]


def simulator_scripts(document: Document) -> Sequence[SimulatorScript]:
    text = document.source.text
    if not document.path.name.endswith("_sim.py") or "ctypes" not in text or not may_concern_ascend(document):
        return ()
    header = read_provenance(text)
    return () if header and not header.edited else (SimulatorScript(document),)


def symbolic_sizes(kernel: TracedKernel) -> list[str] | None:
    """Those that `call` takes: each that is a whole dimension. None if a shape is not known well enough."""
    extents = [extent for tensor in kernel.tensors for extent in tensor.shape or ()]
    if any(tensor.shape is None for tensor in kernel.tensors):
        return None
    if any(size.kind is not Kind.SIZE for each in extents if isinstance(each, Expr) for size in each.variables):
        return None
    return [size.name for size in dict.fromkeys(each.var for each in extents if isinstance(each, Expr)) if size]


def may_have_hidden_workspaces(kernel: TracedKernel) -> bool:
    """Lowering appends one for a direct copy between the Cube's memories and the Vector's."""
    for op in kernel.ops_of(OpKind.COPY):
        ends = tuple(region and region.buffer.memory for region in (op.source, op.target))
        if ends in CROSSINGS or None in ends:
            return True
    return not kernel.complete


def bytes_of(buffer: Buffer) -> int | None:
    shape = buffer.static_shape
    return byte_size(buffer.dtype, prod(shape)) if shape is not None and buffer.dtype else None
