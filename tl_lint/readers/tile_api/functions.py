"""The public functions of `ascend_tile.py`, and the ops that each can emit."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tl_lint.base.source import Location, Site
from tl_lint.base.workspace import Document
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.values import Unknown
from tl_lint.readers.entries import enter
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.tile_api.checkout import Checkout, checkout_of
from tl_lint.readers.tile_api.layout import FRONT_END, GENERATOR, REGISTRY


class TileFunction(NamedTuple):
    name: str
    place: Location
    ops: dict[str, Site]  # without their `tl.` prefix, and where each is named
    is_deprecated: bool


class Gap(NamedTuple):
    """Ops that a C++ file lacks, at the line that they would follow."""

    place: Location
    missing: list[tuple[TileFunction, str]]


class TileApi(NamedTuple):
    checkout: Checkout
    functions: list[TileFunction]

    def emitted(self) -> Iterator[tuple[TileFunction, str]]:
        return ((function, op) for function in self.functions for op in function.ops)

    def gaps(self, is_missing: Callable[[str], bool], present: Mapping[str, Location]) -> list[Gap]:
        """Places each missing op after the one that Python defines before it, in the document under check."""
        source = self.checkout.document.source
        anchor = Location(source, source.line_span(1))
        gaps: dict[Location, Gap] = {}
        seen = set()
        for function, op in self.emitted():
            if op in present and present[op].source is source:
                anchor = present[op]
            elif op not in seen and is_missing(op):
                gaps.setdefault(anchor, Gap(anchor, [])).missing.append((function, op))
            seen.add(op)
        return list(gaps.values())


def tile_apis(document: Document) -> Sequence[TileApi]:
    """The API, when the document is its front end, its registrations or its code generator."""
    checkout = checkout_of(document, FRONT_END, REGISTRY, GENERATOR)
    if checkout is None:
        return ()
    machine = new_machine(document)
    module = Importer.of(machine).load(checkout.root.joinpath(*FRONT_END))
    public = {
        each.name: each
        for each in (module.definitions if module else ())
        if isinstance(each, Function) and not each.name.startswith("_")
    }
    return [TileApi(checkout, [found for each in public.values() if (found := _trace(machine, each))])]


def front_ends(document: Document) -> Sequence[TileApi]:
    return document.model(tile_apis) if document.is_python else ()


def _trace(machine: Machine, function: Function) -> TileFunction | None:
    """None for a helper: it emits nothing, or its caller names the op."""
    start, machine.steps = len(machine.external_calls), 0
    enter(machine, function, function, [], {each.arg: Unknown(each.arg) for each in function.parameters}, generic=True)
    ops: dict[str, Site] = {}
    emits = False
    for call in machine.external_calls[start:]:
        emits |= call.path.endswith(("call_intrin", "call_extern"))
        position = 0 if call.path.endswith("Op.get") else 1 if call.path.endswith("call_intrin") else None
        name = call.args[position] if position is not None and position < len(call.args) else ""
        if isinstance(name, str) and name.startswith("tl."):
            ops.setdefault(name.removeprefix("tl."), call.site)
        elif position == 0 and not isinstance(name, str):
            return None
    decorators: list[ast.expr] = getattr(function.node, "decorator_list", [])
    is_deprecated = any("deprecated" in ast.unparse(decorator) for decorator in decorators)
    return TileFunction(function.name, function.site.header, ops, is_deprecated) if ops or emits else None
