"""A kernel's body as a tree of operations, loops, branches and core sections."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, final

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer, Form, Region, ScalarParameter
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, product
from tl_lint.python.values import Arguments, Keywords
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind, OpSpec
from tl_lint.targets.toolchain import Toolchain

if TYPE_CHECKING:
    from tl_lint.readers.tilelang.specialisation import Specialisation

Result = TypeVar("Result")
Statement: TypeAlias = "Op | Loop | Branch | Section"

_by_order = attrgetter("order")


class Call:
    """A call of `T.<name>`, as written.

    `arguments` is by parameter name, defaults included, where that is known. An operation's call shares its `Op`'s.
    """

    def __init__(self, name: str, args: Arguments, keywords: Keywords, site: Site, macro: Site | None) -> None:
        self.name, self.args, self.keywords, self.site = name, args, keywords, site
        self.macro = macro  # the innermost macro call around it
        self.parameters: tuple[str, ...] = ()
        self.arguments: dict[str, Any] = keywords

    def __repr__(self) -> str:
        return f"<T.{self.name} at line {self.site.line}>"

    def bind(self, parameters: tuple[str, ...], defaults: Mapping[str, object] | None = None) -> dict[str, Any]:
        self.parameters = parameters
        self.arguments = {**(defaults or {}), **dict(zip(parameters, self.args, strict=False)), **self.keywords}
        return self.arguments

    def site_of(self, parameter: str) -> Site | None:
        """Where an argument is written, if the call spells it out."""
        node = self.site.node
        if not isinstance(node, ast.Call) or any(isinstance(arg, ast.Starred) for arg in node.args):
            return None
        written = dict(zip(self.parameters, node.args, strict=False)) | {each.arg: each.value for each in node.keywords}
        return self.site.at(written[parameter]) if parameter in written else None


class Loop:
    """`kind` is the `T.` name: serial, grid, unroll, vectorized, Parallel, Pipelined, Persistent; or range, or while.

    `T.Persistent` is its loop over waves, with the guard that the compiler adds. A `while` has one unknown extent.
    """

    def __init__(self, kind: str, starts: tuple[Index, ...], extents: tuple[Index, ...], site: Site) -> None:
        self.kind, self.starts, self.extents, self.site = kind, starts, extents, site
        self.trips = product(extents)
        self.variables: tuple[Var, ...] = ()
        self.num_stages: Index = 0
        self.call: Call | None = None
        self.context = _OUTERMOST  # around it
        self.body: list[Statement] = []


class Branch:
    """An `if` or `T.If` that the model could not decide."""

    def __init__(self, condition: Expr, site: Site) -> None:
        self.condition, self.site = condition, site
        self.then: list[Statement] = []
        self.otherwise: list[Statement] = []

    @property
    def is_static(self) -> bool:
        """Decided before compilation, by an argument that the model does not know."""
        return all(var.kind is Kind.ARGUMENT for var in self.condition.variables)


class Section:
    """`with T.Scope(name)`. The compiler takes every name but "V" to mean the Cube core."""

    def __init__(self, name: str | None, call: Call) -> None:
        self.name, self.call = name, call
        self.core = None if name is None else Core.VECTOR if name == "V" else Core.CUBE
        self.body: list[Statement] = []


class Context(NamedTuple):
    """What surrounds a statement, outermost first. Every guard holds where it runs."""

    loops: tuple[Loop, ...] = ()
    guards: tuple[Expr, ...] = ()
    section: Section | None = None
    macro_calls: tuple[Site, ...] = ()


_OUTERMOST = Context()


@final
class Op:
    """One device statement.

    `arguments` holds a `Region` for every buffer operand. A store has `dst` and `value`; a load that binds a name has
    `value` and `result`. `reads` includes the elements that were read to work out indexes.
    """

    def __init__(self, spec: OpSpec, arguments: dict[str, Any], site: Site, call: Call | None = None) -> None:
        self.spec, self.kind, self.name = spec, spec.kind, spec.name
        self.arguments, self.site, self.call = arguments, site, call
        self.reads: list[Region] = []
        self.writes: list[Region] = []
        self.source: Region | None = None  # the operand `src`
        self.target: Region | None = None  # the operand `dst`
        self.context = _OUTERMOST
        self.order = -1  # its index in `Kernel.ops`
        self.core = spec.core  # that can do it; None if either can, or if the data moves between them
        self.pipe = spec.pipe  # mte2, mte3, mte1, m, fix, v or s; None for synchronisation

    def __repr__(self) -> str:
        return f"<{self.name} at line {self.site.line}>"

    def region(self, parameter: str) -> Region | None:
        value = self.arguments.get(parameter)
        return value if type(value) is Region else None

    def site_of(self, parameter: str) -> Site:
        """The argument, or else the whole statement."""
        site = self.call and self.call.site_of(parameter)
        return site if site and site.source is self.site.source else self.site

    @property
    def element_accesses(self) -> list[Region]:
        """The single elements that it reads or writes, `T.alloc_var` aside."""
        regions = (*self.reads, *self.writes)
        return [each for each in regions if each.form is Form.ELEMENT and each.buffer.memory is not Memory.VAR]


class Binding(NamedTuple):
    """`name = value` in device code. A block is a scope there: a name from outside is hidden, never changed."""

    name: str
    value: object
    site: Site  # the statement
    context: Context
    hidden: object  # the value that the name had in an outer scope, or None
    crossed: tuple[ast.stmt, ...]  # the blocks entered since that value was bound, outermost first


class Note(NamedTuple):
    """A construct that the parser rejects or mistreats.

    `kind` is "test" (the truth of a symbolic value is needed), "python test" (the same in a plain function),
    "undefined" (a name), "discarded" (an operation that a plain function does not return), "iterable" (a `for` over
    something else than a DSL loop) or "statement" (any other).
    """

    kind: str
    site: Site
    context: Context
    value: object = None


class Kernel:
    """One specialisation of a prim_func."""

    def __init__(self, specialisation: Specialisation, document: Document, toolchain: Toolchain) -> None:
        self.specialisation, self.document, self.settings = specialisation, document, document.settings
        self.name, self.options = specialisation.name, specialisation.options
        self.site = specialisation.prim_func.function.site
        self.parameters: list[Buffer | ScalarParameter] = specialisation.prim_func.parameters
        self.tensors = [parameter for parameter in self.parameters if isinstance(parameter, Buffer)]
        self.toolchain = toolchain

        self.launch: Call | None = None  # `T.Kernel(...)`
        self.launch_target: Site | None = None  # what follows `as`
        self.grid: tuple[Index, ...] = ()
        self.threads: Index | None = None
        self.block_id: Var | None = None
        self.vector_id: Var | None = None

        self.allocations: list[Buffer] = []  # `T.alloc_var` included, views not
        self.on_chip: list[Buffer] = []  # the same without `T.alloc_var`
        self.body: list[Statement] = []
        self.ops: list[Op] = []
        self.ops_by_kind: dict[OpKind, list[Op]] = defaultdict(list)
        self.loops: list[Loop] = []
        self.sections: list[Section] = []
        self.calls: list[Call] = []  # of every `T.` function
        self.call_names: set[str] = set()
        self.bindings: list[Binding] = []
        self.notes: list[Note] = []
        self.complete = True  # False once there is device code that the model may have missed
        self.arms_taken: set[tuple[ast.If, bool]] = set()
        self.arms_skipped: set[tuple[ast.If, bool]] = set()
        self.trace_unspecialised: Callable[[], Kernel | None] = lambda: None
        self._analyses: dict[object, Any] = {}
        self._ops_of: dict[tuple[OpKind, ...], list[Op]] = {}

    def __repr__(self) -> str:
        return f"<kernel {self.name} {self.specialisation.known_arguments}>"

    def ops_of(self, *kinds: OpKind) -> list[Op]:
        """In source order."""
        found = self._ops_of.get(kinds)
        if found is None:
            found = self._ops_of[kinds] = []
            for kind in kinds:
                found += self.ops_by_kind.get(kind, ())
            if len(kinds) > 1:
                found.sort(key=_by_order)
        return found

    @property
    def moves(self) -> list[Op]:
        """The copies and atomic additions."""
        return [op for op in self.ops_of(OpKind.COPY, OpKind.TILE) if op.spec.is_transfer]

    def analysis(self, analyse: Callable[[Kernel], Result]) -> Result:
        """What `analyse` makes of this kernel, worked out once."""
        analyses: dict[object, Result] = self._analyses
        if analyse not in analyses:
            analyses[analyse] = analyse(self)
        return analyses[analyse]


def walk(body: list[Statement]) -> Iterator[Statement]:
    """Every statement, in source order."""
    for statement in body:
        yield statement
        if isinstance(statement, Branch):
            yield from walk(statement.then)
            yield from walk(statement.otherwise)
        elif not isinstance(statement, Op):
            yield from walk(statement.body)
