"""A kernel's body as a tree of operations, loops, branches and core sections."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar, final

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer, Form, Region, ScalarParameter
from tl_lint.ir.calls import Call
from tl_lint.ir.scalars import Reason, Scalar, Unknown, definition_of, sources_of
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, product
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind, OpSpec
from tl_lint.targets.toolchain import Toolchain

Result = TypeVar("Result")
AnyKernel = TypeVar("AnyKernel", bound="Kernel")
Statement: TypeAlias = "Op | Loop | Branch | Section"


class Wave(NamedTuple):
    """`T.Persistent` gives a core every `size`-th of its `tasks`, from `first` on."""

    tasks: Index
    size: Index
    first: Index


class Loop:
    """`kind` is the `T.` name: serial, grid, unroll, vectorized, Parallel, Pipelined, Persistent; or range, or while.

    `T.Persistent` is its loop over waves, with the guard that the compiler adds. A `while` has no count of trips: its
    body is a branch on `condition`, and it ends once that is false.
    """

    def __init__(self, kind: str, starts: tuple[Index, ...], extents: tuple[Index, ...], site: Site) -> None:
        self.kind, self.starts, self.extents, self.site = kind, starts, extents, site
        self.trips = product(extents)
        self.variables: tuple[Var, ...] = ()
        self.num_stages: Index = 0
        self.wave: Wave | None = None
        self.condition: Index = True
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
    """Code for one kind of core: the fork's `T.Scope(name)`, or the 950's Cube, Vector, SimtVF or SimdVF."""

    def __init__(self, name: str | None, call: Call, core: Core | None) -> None:
        self.name, self.call, self.core = name, call, core
        self.is_vector_function = call.name in ("SimtVF", "SimdVF")
        self.threads: tuple[Index, ...] = ()  # of a SimtVF, along each axis
        self.thread_ids: tuple[Var, ...] = ()
        self.body: list[Statement] = []


class Context(NamedTuple):
    """What surrounds a statement, outermost first. Every guard holds where it runs."""

    loops: tuple[Loop, ...] = ()
    guards: tuple[Expr, ...] = ()
    section: Section | None = None  # the innermost
    macro_calls: tuple[Site, ...] = ()

    @property
    def vector_function(self) -> Section | None:
        return self.section if self.section and self.section.is_vector_function else None


_OUTERMOST = Context()


@final
class Op:
    """One device statement.

    An argument is a `Region`, a `Scalar`, a string, None, or a tuple of those. A store has `dst` and `value`. A load
    that binds a name has `value` and `result`; one without only marks where the elements of a condition or a bound are
    read. `reads` includes the elements that were read to work out indexes.
    """

    def __init__(self, spec: OpSpec, arguments: dict[str, Any], site: Site, call: Call | None = None) -> None:
        self.spec, self.kind, self.name = spec, spec.kind, spec.name
        self.arguments, self.site, self.call = arguments, site, call
        self.reads: list[Region] = []
        self.writes: list[Region] = []
        self.conditionals: list[Scalar] = []  # of a store: the tests that are spelled `T.if_then_else`, not `T.Select`
        self.source, self.target = self.region("src"), self.region("dst")
        self.context = _OUTERMOST
        self.order = -1  # its index in `Kernel.ops`
        self.is_atomic: bool | None = spec.is_atomic  # None if it is so on some paths only
        self.core = spec.core  # that can do it; None if either can, or if the data moves between them
        self.pipe = spec.pipe  # mte2, mte3, mte1, m, fix, v or s; None for synchronisation

    def __repr__(self) -> str:
        return f"<{self.name} at line {self.site.line}>"

    def region(self, parameter: str) -> Region | None:
        value = self.arguments.get(parameter)
        return value if isinstance(value, Region) else None

    @property
    def clears(self) -> object:
        """The switch that makes it overwrite its result, and not add to it."""
        return self.arguments[self.spec.adds_unless] if self.spec.adds_unless else True

    def index(self, parameter: str) -> Index | None:
        value = self.arguments.get(parameter)
        return value if isinstance(value, (int, Expr)) else None

    def site_of(self, parameter: str) -> Site:
        """The argument, or else the whole statement."""
        site = self.call and self.call.site_of(parameter)
        return site if site and site.source is self.site.source else self.site

    @property
    def element_accesses(self) -> list[Region]:
        """The single elements that it reads or writes, `T.alloc_var` aside."""
        regions = (*self.reads, *self.writes)
        return [each for each in regions if each.form is Form.ELEMENT and each.buffer.memory is not Memory.VAR]


class Kernel:
    """One specialisation of a prim_func. None stands for an option that the code chooses out of sight."""

    def __init__(self, name: str, site: Site, toolchain: Toolchain, parameters: list[Buffer | ScalarParameter]) -> None:
        self.name, self.site, self.toolchain, self.parameters = name, site, toolchain, parameters
        self.tensors = [parameter for parameter in parameters if isinstance(parameter, Buffer)]
        self.arguments: dict[str, Any] = {}  # of its factory, as far as they are known
        self.call_site: Site | None = None  # that gave them
        self.source = site.source  # the file that it was read for
        self.outputs: list[int] | None = []  # positions of the parameters that the launcher allocates and returns
        self.workspaces: list[int] | None = []  # and of those that it only allocates
        self.passes: Mapping[str, bool | None] | None = {}

        self.launch: Call | None = None  # `T.Kernel(...)`
        self.grid: tuple[Index, ...] = ()
        self.threads: Index | None = None
        self.block_ids: tuple[Var, ...] = ()
        self.vector_id: Var | None = None

        self.allocations: dict[Buffer, Context] = {}  # `T.alloc_var` included, views not
        self.on_chip: list[Buffer] = []  # those in a memory that has a capacity
        self.views: list[Buffer] = []
        self.body: list[Statement] = []
        self.ops: list[Op] = []
        self.ops_by_kind: dict[OpKind, list[Op]] = defaultdict(list)
        self.loops: list[Loop] = []
        self.sections: list[Section] = []
        self.discarded: list[Op] = []  # written in a plain function, which throws them away
        self.gaps: list[Unknown] = []  # device code that the model may have missed
        self._analyses: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"<kernel {self.name} {self.arguments}>"

    @property
    def complete(self) -> bool:
        return not self.gaps

    def is_followed(self, buffer: Buffer) -> bool:
        """Whether every use of a buffer is known. An unknown call touches only what it is given."""
        return not self.gaps or not any(
            gap.reason is not Reason.CALL
            or any(
                isinstance(each, Unknown) or (isinstance(each, Region) and each.buffer.storage is buffer.storage)
                for each in gap.operands
            )
            for gap in self.gaps
        )

    @property
    def block_id(self) -> Var | None:
        return self.block_ids[0] if self.block_ids else None

    def context_of(self, buffer: Buffer) -> Context:
        """Around its allocation."""
        return self.allocations.get(buffer, _OUTERMOST)

    def is_on(self, pass_key: str) -> bool | None:
        return None if self.passes is None else self.passes.get(pass_key, False)

    def ops_of(self, *kinds: OpKind) -> list[Op]:
        """In source order."""
        if len(kinds) == 1:
            return self.ops_by_kind[kinds[0]]
        return sorted([op for kind in kinds for op in self.ops_by_kind[kind]], key=attrgetter("order"))

    @property
    def moves(self) -> list[Op]:
        """The copies and atomic additions."""
        return [op for op in self.ops if op.spec.is_transfer]

    def analysis(self: AnyKernel, analyse: Callable[[AnyKernel], Result]) -> Result:
        """What `analyse` makes of this kernel, worked out once."""
        analyses: dict[object, Result] = self._analyses
        if analyse not in analyses:
            analyses[analyse] = analyse(self)
        return analyses[analyse]

    def forget_analyses(self) -> None:
        """For a copy that gets another body."""
        self._analyses = {}


def walk(body: list[Statement]) -> Iterator[Statement]:
    """Every statement, in source order."""
    for statement in body:
        yield statement
        if isinstance(statement, Branch):
            yield from walk(statement.then)
            yield from walk(statement.otherwise)
        elif not isinstance(statement, Op):
            yield from walk(statement.body)


def unknowns(kernel: Kernel, *, operands: bool = True) -> list[Unknown]:
    """All that could not be read, each where it is first needed. `operands` are outside values in no index."""
    found: dict[object, Unknown] = {gap: gap for gap in kernel.gaps}
    seen: set[object] = set()
    for site, values in _values(kernel):
        for source in sources_of(values, seen):
            if isinstance(source, Unknown) and (operands or source.reason is not Reason.OUTSIDE):
                found[source] = source
            elif isinstance(source, Var) and is_unknown(source):
                reason = Reason.OUTSIDE if source.kind is Kind.ARGUMENT or source.origin else Reason.LIMIT
                found.setdefault(source, Unknown(site, reason, source.name))
    for buffer in (*kernel.tensors, *kernel.allocations, *kernel.views):
        if buffer.shape is None or buffer.dtype is None:
            found[buffer] = Unknown(
                buffer.site, Reason.OUTSIDE, f"{buffer.name}.{'dtype' if buffer.shape else 'shape'}"
            )
    return list(found.values())


def is_unknown(var: Var) -> bool:
    return var.kind is Kind.ARGUMENT or (var.kind is Kind.DATA and definition_of(var) is None)


def _values(kernel: Kernel) -> Iterator[tuple[Site, list[object]]]:
    for buffer in (*kernel.tensors, *kernel.allocations, *kernel.views):
        yield buffer.site, [buffer.shape, buffer.address]
    if kernel.launch:
        yield kernel.launch.site, [kernel.grid, kernel.threads]
    for statement in walk(kernel.body):
        if isinstance(statement, Op):
            if computed := [each for each in statement.arguments.values() if not _is_plain(each)]:
                yield statement.site, computed
        elif isinstance(statement, Branch):
            yield statement.site, [statement.condition]
        elif isinstance(statement, Loop) and statement.kind != "while":
            yield statement.site, [statement.starts, statement.extents, statement.num_stages]


def _is_plain(value: object) -> bool:
    """Most arguments are. The shape of a whole buffer is listed with the buffer."""
    return value.form is Form.WHOLE if isinstance(value, Region) else value is None or type(value) in (int, bool, str)
