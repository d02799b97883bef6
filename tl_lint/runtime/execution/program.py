"""Turns one core's statements into a Python generator, which yields where the core may have to wait."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType
from typing import Any, NamedTuple

from tl_lint.analysis.cost.parallel import parallel_verdicts
from tl_lint.analysis.lowering.stages import Stage
from tl_lint.analysis.lowering.trees import ops_in
from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Statement, walk
from tl_lint.ir.scalars import Calculation, is_element, regions_in, sources_of, type_of, variable_of
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, variables_of
from tl_lint.runtime.execution.control import Control
from tl_lint.runtime.execution.copies import Transfer
from tl_lint.runtime.execution.elements import ChipElement, Guarded, TensorElement
from tl_lint.runtime.execution.expressions import Scope, Speller
from tl_lint.runtime.execution.functions import FOLDS
from tl_lint.runtime.execution.instructions import Instruction, is_scalar_operand, model_of, positional
from tl_lint.runtime.execution.lanes import Element, Irregular, Lanes
from tl_lint.runtime.execution.moves import Move
from tl_lint.runtime.execution.nests import is_fold, linear, loop_shares, nest_of
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.execution.results import Unsupported, Watch
from tl_lint.runtime.execution.tensors import View
from tl_lint.runtime.steps import NotModelled
from tl_lint.targets.dtypes import is_float
from tl_lint.targets.hardware import Memory
from tl_lint.targets.mainline.pass_configs import UNGUARDED_ACCESS
from tl_lint.targets.operations import OpKind

Maker = Callable[[Processor, Callable[[Buffer], View]], object]
_WAITS = (OpKind.SET_CROSS_FLAG, OpKind.WAIT_CROSS_FLAG, OpKind.SYNC_ALL)
_OTHERS = ("printf", "dump_tensor", "set_deq_scale")
# On the Ascend 950: what `Control` has under another name, or under the same; and what changes nothing here.
_CONTROLS = {
    OpKind.SET_FLAG: ("set_flag", "src dst eventId"),
    OpKind.WAIT_FLAG: ("wait_flag", "src dst eventId"),
    OpKind.BARRIER: ("pipe_barrier", "pipe"),
    OpKind.SET_CROSS_FLAG: ("set_cross_flag", "pipe flag mode"),
    OpKind.WAIT_CROSS_FLAG: ("wait_cross_flag", "flag pipe"),
}
_UNGUARDED = (UNGUARDED_ACCESS, "PassConfigKey.TL_DISABLE_SAFE_MEMORY_ACCESS")
_LOCKS = ("ascend_get_buf", "ascend_rls_buf")
_WITHOUT_EFFECT = ("set_mmad_direction", "simd.mem_bar", "ascend_threadfence", "sync_threads", "sync_warp")


class Program(NamedTuple):
    """The code defines `run(cid, vid)`. It needs `constants`, `core`, `control`, `given` and what `makers` make."""

    code: CodeType
    constants: dict[str, object]
    makers: dict[str, Maker]
    loop_names: dict[int, Sequence[tuple[str, str]]]  # by line


class _Line(NamedTuple):
    depth: int
    text: str
    loops: tuple[tuple[str, str], ...]


def compiled(kernel: Kernel, body: list[Statement], given: Sequence[Var], watches: Sequence[Watch]) -> Program:
    writer = _Writer(kernel, watches)
    writer.function(body, given)
    source = "\n".join("    " * line.depth + line.text for line in writer.lines)
    try:
        code = compile(source, f"<kernel {kernel.name}>", "exec")
    except (SyntaxError, RecursionError):
        raise Unsupported(kernel.site, "its blocks or expressions are nested too deeply") from None
    constants = {**writer.speller.constants, "Guarded": Guarded, "Irregular": Irregular}
    return Program(code, constants, writer.makers, {at: line.loops for at, line in enumerate(writer.lines, 1)})


class _Writer:
    def __init__(self, kernel: Kernel, watches: Sequence[Watch]) -> None:
        self.kernel, self.watches, self.site = kernel, watches, kernel.site
        self.is_950 = kernel.toolchain.is_950
        self.speller = Speller(self._load, self.is_950)
        self.in_vf = False  # whether the statement is in a vector function
        self.lines: list[_Line] = []
        self.makers: dict[str, Maker] = {}
        self.depth = 0
        self.loops: list[Loop] = []
        self.loop_names: tuple[tuple[str, str], ...] = ()
        self.variables: dict[Buffer, str] = {}  # `T.alloc_var`
        self.copy: dict[Buffer, Index] = {}  # which of its copies a buffer stands for, in a stage of a pipeline
        self.guards = False  # whether the compiler guards the statement's GM indexes
        self.lane_variables: list[Var] = []
        self.elements: list[Element] = []

    def emit(self, *texts: str) -> None:
        self.lines += [_Line(self.depth, text, self.loop_names) for text in texts]

    @contextmanager
    def block(self, header: str, on_lanes: bool | None = None) -> Iterator[None]:
        self.emit(header)
        self.depth += 1
        self.speller.scopes.append(Scope(self.speller.on_lanes if on_lanes is None else on_lanes))
        at = len(self.lines)
        yield
        head = self.speller.scopes.pop().head or ([] if len(self.lines) > at else ["pass"])
        self.lines[at:at] = [_Line(self.depth, text, ()) for text in head]
        self.depth -= 1

    def made(self, maker: Maker) -> str:
        self.makers[name := self.speller.fresh("m")] = maker
        return name

    def function(self, body: list[Statement], given: Sequence[Var]) -> None:
        self.speller.scopes.clear()
        self.emit("def run(cid, vid):")
        self.speller.scopes.append(scope := Scope(on_lanes=False))
        self.depth = 1
        for var, value in [(self.kernel.block_id, "cid"), (self.kernel.vector_id, "vid")]:
            scope.head += [f"{self.speller.bind(var)} = {value}"] if var else []
        scope.head += [f"{self.speller.bind(var)} = given[{at}]" for at, var in enumerate(given)]
        self.shares = dict(loop_shares(body))
        self._declare(None)
        self.statements(body)
        self.emit("yield from ()")
        self.lines[1:1] = [_Line(1, text, ()) for text in scope.head]

    def _declare(self, loop: Loop | None) -> None:
        """Each `T.alloc_var` starts as 0, and again on each trip of the loop that allocates it."""
        for buffer, context in self.kernel.allocations.items():
            is_here = loop is None or (context.loops and context.loops[-1].variables == loop.variables)
            if buffer.memory is Memory.VAR and is_here and not isinstance(loop, Stage):
                name = self.variables.setdefault(buffer, self.speller.fresh("x"))
                self.emit(f"{name}, {name}_ = {self.speller.typed(0, buffer.dtype or '')}, 0")

    def statements(self, body: list[Statement]) -> None:
        for statement in body:
            self.site = getattr(statement, "site", self.site)
            self.in_vf = self.is_950 and all(op.context.vector_function for op in ops_in([statement]))
            try:
                if isinstance(statement, Op):
                    self._operation(statement)
                elif isinstance(statement, Branch):
                    self._branch(statement)
                elif isinstance(statement, Loop):
                    self._loop(statement)
            except NotModelled as error:
                raise Unsupported(self.site, str(error)) from None
            if not self.speller.on_lanes:
                self._watch(statement)

    def _watch(self, statement: Statement) -> None:
        if any(loop.kind == "Parallel" for loop in self.loops):
            return
        is_whole = isinstance(statement, Loop) and statement.kind == "Parallel"
        for number, watch in enumerate(self.watches):
            for each in walk([statement]) if is_whole else [statement]:
                if isinstance(each, (Op, Loop)) and _covers(each, watch.line):
                    self.emit(f"control.watch({number}, {self.speller.constant(each.site)})")
                    break

    def _steer(self, values: object, use: str, minds_padding: bool) -> None:
        if any(isinstance(each, Region) for each in sources_of([values])):
            self.emit(f"if core.seen: core.steer({self.speller.constant(self.site)}, {use!r}, {minds_padding})")

    # Blocks

    def _branch(self, branch: Branch) -> None:
        name, condition = self.speller.fresh("b"), self.speller.index(branch.condition)
        if self.speller.on_lanes:
            self.emit(f"{name} = lanes.test({condition})")
            for mask, body in ((name, branch.then), (f"~{name}", branch.otherwise)):
                with self.block(f"if lanes.enter({mask}):"):
                    self.statements(body)
                self.emit("lanes.leave()")
            return
        for header, body in ((f"if {condition}:", branch.then), ("else:", branch.otherwise)):
            with self.block(header):
                self.site = branch.site
                self._steer(branch.condition, "condition", any(map(_has_lasting_effect, ops_in(body))))
                self.statements(body)

    def _loop(self, loop: Loop) -> None:
        if loop.kind == "while":
            self._while(loop)
            return
        limits = [self.speller.fresh("n") for _ in loop.variables]
        for name, start, extent in zip(limits, loop.starts, loop.extents, strict=True):
            self.emit(f"{name} = range({self.speller.index(start)}, {self.speller.index(start + extent)})")
        self._steer((loop.starts, loop.extents), "loop's count", False)
        nest = nest_of(loop)
        watched = any(_covers(op, watch.line) for watch in self.watches for op in ops_in(loop.body))
        if not nest or (watched and loop.kind != "Parallel"):
            self._trips(loop, limits, 0)
            return
        self._lanes(nest, limits)
        with self.block("except Irregular:"):
            self.emit("lanes.undo()", "if not lanes.pipe: core.pipes.settle()")
            self._trips(loop, limits, 0)

    def _trips(self, loop: Loop, limits: list[str], axis: int) -> None:
        var, name, outer = loop.variables[axis], self.speller.fresh("i"), self.loop_names
        with self.block(f"for {name} in {limits[axis]}:"):
            self.speller.scopes[-1].names[var] = name
            self.loop_names += ((name, var.name),) if var.name != "?" else ()
            if loop in self.shares and not axis:
                self.emit(f"control.advance({len(self.loops)}, *{self.shares[loop]}, {name}, {limits[axis]})")
            if axis + 1 < len(limits):
                self._trips(loop, limits, axis + 1)
            else:
                self._body(loop, loop.body)
        self.loop_names = outer

    def _body(self, loop: Loop, body: list[Statement]) -> None:
        self.loops.append(loop)
        copy = self.copy
        if isinstance(loop, Stage):
            self.copy = dict.fromkeys(loop.copied, Expr.of(loop.variables[0]) - loop.starts[0])
        self._declare(loop)
        self.statements(body)
        self.copy = copy
        self.loops.pop()

    def _while(self, loop: Loop) -> None:
        ops = ops_in(loop.body)
        read = {each.buffer.storage for each in sources_of([loop.condition]) if isinstance(each, Region)}
        can_end = any(op.name == "loop_break" or any(each.buffer.storage in read for each in op.writes) for op in ops)
        can_end = can_end or any(buffer.memory is Memory.GM for buffer in read)
        with self.block(f"for _ in control.trips({self.speller.constant(loop.site)}, {can_end}):"):
            self.emit(f"{(name := self.speller.fresh('b'))} = {self.speller.index(loop.condition)}")
            self._steer(loop.condition, "condition", False)
            self.emit(f"if not {name}: break")
            arms = [each.then for each in loop.body if isinstance(each, Branch)]
            self._body(loop, arms[0] if isinstance(loop.condition, Expr) else loop.body)

    def _lanes(self, nest: list[Loop], limits: list[str]) -> None:
        speller, elements = self.speller, list[Element]()
        for inner in nest[1:]:
            pairs = zip(inner.starts, inner.extents, strict=True)
            limits = [*limits, *(f"range({speller.index(at)}, {speller.index(at + size)})" for at, size in pairs)]
        regions = [region for op in ops_in(nest[-1].body) for region in op.reads + op.writes]
        is_parallel = any(loop.kind == "Parallel" for loop in (*self.loops, *nest))
        pipe = "s" if not is_parallel else None if any(each.buffer.memory is Memory.GM for each in regions) else "v"
        pipe = ("v" if self.in_vf else "s") if self.is_950 else pipe
        self.emit(f"lanes = {self.made(lambda core, view: Lanes(core, elements, view, pipe))}")
        with self.block("try:", on_lanes=True):
            self.elements, self.lane_variables = elements, [var for loop in nest for var in loop.variables]
            head, axes = speller.scopes[-1].head, speller.fresh("a")
            head.append(f"{axes} = lanes.begin({', '.join(f'len({each})' for each in limits)})")
            for at, var in enumerate(self.lane_variables):
                head.append(f"{speller.bind(var)} = {axes}[{at}] + {limits[at]}.start")
            self.loops += nest
            self.statements(nest[-1].body)
            del self.loops[-len(nest) :]
            self.emit("lanes.commit()")

    # Regions and elements

    def _tuple(self, indexes: Sequence[Index]) -> str:
        return f"({''.join(f'{self.speller.index(each)}, ' for each in indexes)})"

    def _copy_of(self, region: Region) -> str:
        if region.buffer.shape is None:
            raise NotModelled("the dtype of this result is not modelled")
        if len(region.starts) != len(region.buffer.shape) or region.extents is None:
            raise NotModelled(f"`{region.buffer.name}` does not have one index for each dimension")
        return self.speller.index(self.copy.get(region.buffer.storage, 0))

    def _position(self, region: Region) -> str:
        extents = region.extents or ()
        if region.steps:  # the compiler ignores them, and takes everything from the start to the stop
            extents = tuple(extent * step for extent, step in zip(extents, region.steps, strict=True))
        return f"({self._copy_of(region)}, {self._tuple(region.starts)}, {self._tuple(extents)})"

    def _location(self, region: Region, stores: bool = False, updates: bool = False) -> str:
        speller, variables = self.speller, self.lane_variables
        outside = [scope for scope in speller.scopes if not scope.on_lanes]
        fixed = {var for scope in outside for var in scope.names}
        parts = [part for index in region.starts if (part := linear(index, variables, fixed))]
        is_linear = len(parts) == len(region.starts)
        slopes = tuple(slopes for _, slopes in parts) if is_linear else None
        self.elements.append(Element(self.site, region.buffer, slopes, stores, updates))
        number = len(self.elements) - 1
        scopes, speller.scopes = speller.scopes, outside
        copy, rests = self._copy_of(region), [speller.index(rest) for rest, _ in parts]
        speller.scopes = scopes
        if not is_linear:
            return f"lanes.points({number}, {copy}, {self._tuple(region.starts)})"
        return f"lanes.box({number}, {copy}, ({''.join(f'{each}, ' for each in rests)}))"

    def _element(self, region: Region, stores: bool) -> tuple[str, str]:
        """The object that reaches it, and its place."""
        site, buffer, copy = self.site, region.buffer, self._copy_of(region)
        if region.form is not Form.ELEMENT:
            raise NotModelled(f"a slice of `{buffer.name}` is used as one value")
        if buffer.memory is Memory.GM:
            variables = {var for start in region.starts for var in variables_of(start)}
            is_guarded = self.guards and bool(variables) and all(var.kind is not Kind.DATA for var in variables)
            is_guarded = not any(map(self.kernel.is_on, _UNGUARDED)) if self.is_950 else is_guarded
            name = self.made(lambda core, view: TensorElement(core, site, view(buffer), is_guarded))
            return name, f"{copy}, {self._tuple(region.starts)}"
        pipe = "v" if self.in_vf else "s" if all(loop.kind != "Parallel" for loop in self.loops) else None
        name = self.made(lambda core, _: ChipElement(core, site, buffer, stores, pipe))
        offset: Index = 0
        for start, size in zip(region.starts, buffer.shape or (), strict=True):
            offset = offset * size + start
        return name, self.speller.index(offset) + ("" if copy == "0" else f" + {copy} * {name}.room")

    def _load(self, region: Region) -> str:
        if region.buffer.memory is Memory.VAR:
            return self.speller.marked(self.variables[region.buffer])
        if self.speller.on_lanes:
            return f"lanes.load({self._location(region)})"
        name, place = self._element(region, stores=False)
        return f"{name}.load({place})"

    # Operations

    def _operation(self, op: Op) -> None:
        if op.kind is OpKind.LOAD:
            self._binding(op)
        elif op.kind is OpKind.STORE:
            self._store(op, op.arguments["dst"], op.arguments["value"])
        elif op.name == "loop_break":
            self.emit("break")
        elif op.kind in (OpKind.COPY, OpKind.GEMM, OpKind.TILE, OpKind.REDUCE):
            (self._move if self.is_950 and op.spec.is_transfer else self._instruction)(op)
        elif self.is_950:
            self._other_on_950(op)
        elif op.kind is OpKind.OTHER and op.name not in _OTHERS:
            if op.name != "tile.datacachecleanandinvalid_experiment":  # there is no cache here
                raise NotModelled(f"`T.{op.name}` is not modelled: it needs several devices")
        else:
            names = (*op.spec.signature.positional, *(["values"] if "values" in op.arguments else []))
            self._control(op, op.name, names)

    def _control(self, op: Op, method: str, names: Sequence[str]) -> None:
        arguments = [self.speller.constant(op), *(self._argument(op.arguments.get(name)) for name in names)]
        self.emit(f"{'yield from ' * (op.kind in _WAITS)}control.{method}({', '.join(arguments)})")
        self._steer(list(op.arguments.values()), "argument", False)

    def _other_on_950(self, op: Op) -> None:
        if hasattr(Control, op.name):
            self._control(op, op.name, op.spec.signature.positional)
        elif op.kind in _CONTROLS:
            method, names = _CONTROLS[op.kind]
            self._control(op, method, names.split())
        elif op.spec.is_atomic and op.target and op.target.buffer.memory is Memory.GM:
            name, place = self._element(op.target, stores=True)
            fold = self.speller.constant(FOLDS[op.name.removeprefix("atomic_")])
            self.emit(f"at = {place}")
            self._steer(op.target.starts, "address", True)
            self.emit(
                f"{name}.store(at, {self.speller.typed(op.arguments['value'], op.target.dtype or '')}, 1, {fold})"
            )
        elif op.name in _LOCKS:  # taken to order everything, so that no hazard is reported that they prevent
            self.emit("core.pipes.settle()")
        elif op.name not in _WITHOUT_EFFECT:
            raise NotModelled(f"`T.{op.name}` is not modelled{' on chip' * op.spec.is_atomic}")

    def _move(self, op: Op) -> None:
        sides = [each for each in (op.source, op.target) if each and each.extents is not None and not each.steps]
        if len(sides) != 2:
            raise NotModelled(f"how much this `T.{op.name}` moves is not modelled")
        name = self.made(lambda core, view: Move(core, op, view))
        others = [self._argument(op.arguments.get(each)) for each in ("pad_value", "sub_blockid")]
        self.emit(f"{name}.run({', '.join([*map(self._position, sides), *others])})")

    def _argument(self, value: Any) -> str:
        if isinstance(value, tuple):
            return f"({''.join(f'{self._argument(each)}, ' for each in value)})"
        if isinstance(value, Region) and not is_element(value):
            return self._position(value)
        return repr(value) if value is None or isinstance(value, str) else self.speller.scalar(value)

    def _binding(self, op: Op) -> None:
        var, site = variable_of(op.arguments["result"]), self.speller.constant(op.site)
        assert var
        value = self.speller.scalar(op.arguments["value"])
        name = self.speller.bind(var)
        if self.speller.on_lanes:
            self.emit(f"{name}, {name}_ = lanes.bind({site}, {value})")
        else:
            self.emit(f"{name} = {value}", f"{name}_ = core.take({site}, {name}) if core.seen else 0")

    def _store(self, op: Op, target: Region, value: Any) -> None:
        speller, buffer, dtype = self.speller, target.buffer, target.dtype or ""
        updates = any(each.buffer is buffer and each.starts == target.starts for each in regions_in(value))
        if buffer.memory is Memory.VAR:
            name, site = self.variables[buffer], speller.constant(op.site)
            mark = f"core.take({site}, value, {name if updates else None}, {name}_) if core.seen else 0"
            self.emit(f"value = {speller.typed(value, dtype)}", f"{name}, {name}_ = value, {mark}")
            return
        if not is_float(dtype) and not self.is_950 and (source := self._rounded(op, value)):
            value = Calculation("nearbyint", [source], source.dtype)
        if speller.on_lanes and is_fold(op):
            fold, term = speller.constant(FOLDS[value.op]), speller.typed(value.operands[1], dtype)
            self.emit(f"lanes.fold({self._location(target, True)}, {fold}, {term})")
            return
        if speller.on_lanes:
            self.emit(f"lanes.store({self._location(target, True, updates)}, {speller.typed(value, dtype)})")
            return
        self.guards = bool(self.loops) and not any(isinstance(each, Loop) for each in walk(self.loops[-1].body))
        name, place = self._element(target, stores=True)
        self.emit(f"at = {place}")
        self._steer(target.starts, "address", buffer.memory is Memory.GM)
        store = f"{name}.store(at, {speller.typed(value, dtype)}, {updates})"
        if self.guards and any(each.buffer.memory is Memory.GM for each in op.reads + op.writes):
            self.emit(f"try: {store}", f"except Guarded: {'pass' if buffer.memory is Memory.GM else f'{name}.pad(at)'}")
        else:
            self.emit(store)
        self.guards = False

    def _rounded(self, op: Op, value: Any) -> Region | None:
        """The float that a vectorised loop only converts: that is a copy, which rounds where C would truncate."""
        verdict = self.kernel.analysis(parallel_verdicts).get(op.context.loops[-1]) if op.context.loops else None
        source = value.operands[0] if isinstance(value, Calculation) and value.op == "cast" else value
        is_copy = verdict and verdict.vectorised and is_float(type_of(source) or "")
        return source if is_copy and isinstance(source, Region) else None

    def _instruction(self, op: Op) -> None:
        source, target = op.source, op.target
        if (
            op.spec.is_transfer
            and source
            and target
            and (source.buffer.memory is Memory.GM) != (target.buffer.memory is Memory.GM)
        ):
            gm, tile = (source, target) if source.buffer.memory is Memory.GM else (target, source)
            name = self.made(lambda core, view: Transfer(core, op, gm, tile, view(gm.buffer)))
            arguments = [self._position(gm), self._position(tile)]
            if gm is source and (pad_value := op.arguments.get("pad_value")) is not None:
                arguments.append(self.speller.scalar(pad_value))
            self.emit(f"{name}.{'load' if gm is source else 'store'}({', '.join(arguments)})")
            return
        if op.kind is not OpKind.COPY:
            model_of(op, self.is_950)  # so that it stops the run even on a path that is not taken
        name = self.made(lambda core, _: Instruction(core, op))
        for parameter, value in op.arguments.items():
            if is_scalar_operand(op, parameter, self.is_950) and not isinstance(value, (int, float)):
                if isinstance(value, Region) and value.buffer.memory is not Memory.VAR and not self.is_950:
                    self.emit("core.pipes.settle()")  # the code generator puts a barrier before it reads one
                    starts = value.starts
                    if op.spec.scalar_dtypes and value.buffer.memory is Memory.UB:  # it keeps only the first index
                        starts = (*[0] * (len(starts) - 1), starts[0])
                    value = Region(value.buffer, starts, value.extents, Form.ELEMENT, value.site)
                self.emit(f"{name}.set({parameter!r}, {self.speller.typed(value, type_of(value) or '')})")
        regions = {each: op.region(each) for each in positional(op, self.is_950)}
        key = [
            self._position(region) if region else self._argument(op.arguments[each]) for each, region in regions.items()
        ]
        self.emit(f"{name}.run({', '.join(key)})")


def _covers(statement: Op | Loop, line: int) -> bool:
    site: Site = statement.site
    return site.line <= line <= (getattr(site.node, "end_lineno", None) or site.line)


def _has_lasting_effect(op: Op) -> bool:
    """A store to an element on chip may be to a lane that nothing reads."""
    return any(each.buffer.memory in (Memory.GM, Memory.VAR) for each in op.writes)
