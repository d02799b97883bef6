"""Writes a kernel as text that reads like Python, for `audit --ir` and for tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from tl_lint.base.compiler_version import version_text
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Section, Statement, is_unknown, unknowns
from tl_lint.ir.scalars import Calculation, Constant, Reason, Unknown, Variable, definition_of, variable_of
from tl_lint.ir.symbolic import Expr, Var, render
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_PREFIXES = {"neg": "-", "~": "~", "not": "not "}


def ir_lines(kernel: Kernel) -> list[str]:
    return list(_Printer(kernel).lines())


class _Printer:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.bound = {variable_of(op.arguments.get("result")) for op in kernel.ops_of(OpKind.LOAD)}
        self.names: dict[Var | Buffer, str] = {}
        self.taken: Counter[str] = Counter()

    def lines(self) -> Iterator[str]:
        kernel, toolchain = self.kernel, self.kernel.toolchain
        yield f"kernel {kernel.name}({self.keywords(kernel.arguments.items())}):"
        version = version_text(toolchain.version or ())
        parts = (toolchain.dialect.value, version, toolchain.target, toolchain.platform)
        yield f"  toolchain {', '.join(filter(None, parts))}"
        yield from (f"  pass {key} = {value}" for key, value in (kernel.passes or {}).items())
        for each in kernel.parameters:
            role = "output" if each.position in (kernel.outputs or ()) else "parameter"
            role = "workspace" if each.position in (kernel.workspaces or ()) else role
            declared = self.buffer(each) if isinstance(each, Buffer) else f"{self.name(each.var)}: {each.dtype}"
            yield f"  {role} {declared}"
        ids = [
            f"{self.name(var)} < {self.value(size)}" for var, size in zip(kernel.block_ids, kernel.grid, strict=True)
        ]
        ids += [f"{self.name(kernel.vector_id)} < 2"] if kernel.vector_id else []
        ids += [f"threads={self.value(kernel.threads)}"] if kernel.threads else []
        yield f"  launch {', '.join(ids)}"
        yield from (f"  buffer {self.buffer(buffer)}" for buffer in (*kernel.allocations, *kernel.views))
        yield from self.block(kernel.body, "  ")
        yield from (
            f"  # unknown at line {each.site.line}: {each.name} ({each.reason.value})" for each in unknowns(kernel)
        )

    def block(self, body: list[Statement], indent: str) -> Iterator[str]:
        for statement in body:
            if isinstance(statement, Op):
                if text := self.operation(statement):
                    yield f"{indent}{text}  # line {statement.site.line}"
            elif isinstance(statement, Branch):
                yield f"{indent}if {self.value(statement.condition)}:"
                yield from self.block(statement.then, f"{indent}  ")
                if statement.otherwise:
                    yield f"{indent}else:"
                    yield from self.block(statement.otherwise, f"{indent}  ")
            else:
                yield f"{indent}{self.loop(statement) if isinstance(statement, Loop) else self.section(statement)}:"
                yield from self.block(statement.body, f"{indent}  ")

    def section(self, section: Section) -> str:
        ids = [
            f"{self.name(var)} < {self.value(size)}"
            for var, size in zip(section.thread_ids, section.threads, strict=True)
        ]
        return f"scope {section.name!r}" + "".join(f", {each}" for each in ids)

    def loop(self, loop: Loop) -> str:
        if loop.kind == "while":
            return f"while {self.value(loop.condition)}"
        ranges = [
            f"{self.value(start)}:{self.value(start + extent)}"
            for start, extent in zip(loop.starts, loop.extents, strict=True)
        ]
        ranges += [f"num_stages={self.value(loop.num_stages)}"] if loop.num_stages else []
        return f"for {', '.join(map(self.name, loop.variables))} in {loop.kind}({', '.join(ranges)})"

    def operation(self, op: Op) -> str:
        arguments, defaults = op.arguments, op.spec.signature.defaults
        if op.kind is OpKind.LOAD:
            var = variable_of(arguments.get("result"))
            return f"{self.name(var)}: {var.dtype or '?'} = {self.value(arguments['value'])}" if var else ""
        if op.kind is OpKind.STORE:
            return f"{self.value(op.target)} = {self.value(arguments['value'])}"
        if op.kind is OpKind.UNKNOWN:
            return self.value(arguments["value"])
        names = [*op.spec.signature.positional, *arguments]
        given = {name: arguments[name] for name in names if arguments.get(name) is not defaults.get(name)}
        is_in_mode = op.is_atomic is not op.spec.is_atomic
        return f"{'atomic ' * is_in_mode}{op.name}({self.keywords(given.items())})"

    def keywords(self, pairs: Iterable[tuple[str, object]]) -> str:
        return ", ".join(f"{name}={self.value(value)}" for name, value in pairs)

    def buffer(self, buffer: Buffer) -> str:
        shape = "?" if buffer.shape is None else ", ".join(map(self.value, buffer.shape))
        text = f"{self.name(buffer)}: {buffer.dtype or '?'}[{shape}] in {buffer.memory.label if buffer.memory else '?'}"
        text += "" if buffer.strides is None else f" with strides {self.value(buffer.strides)}"
        text += "" if buffer.versions is None else f" in {self.value(buffer.versions)} versions"
        text += "" if buffer.address is None else f" at {self.value(buffer.address)}"
        return f"{text}, a view of {self.name(buffer.storage)}" if buffer.base else text

    def name(self, named: Var | Buffer) -> str:
        """Two things of one name are told apart by a number."""
        if isinstance(named, Var) and is_unknown(named):
            return f"unknown({named.name})"
        if isinstance(named, Var) and named not in self.bound and (definition := definition_of(named)) is not None:
            return self.operand(definition)
        if named not in self.names:
            name = named.name.strip("?") or "_"
            self.taken[name] += 1
            self.names[named] = name if self.taken[name] == 1 else f"{name}'{self.taken[name]}"
        return self.names[named]

    def value(self, value: object) -> str:
        if isinstance(value, Expr):
            return render(value, self.name)
        if isinstance(value, Variable):
            return self.name(value.var)
        if isinstance(value, Region):
            return self.region(value)
        if isinstance(value, Calculation):
            return self.calculation(value)
        if isinstance(value, Unknown):
            operands = value.operands if value.reason is Reason.CALL else ()
            return f"unknown({', '.join([value.name, *map(self.value, operands)])})"
        if isinstance(value, tuple):
            return f"({', '.join(map(self.value, value))})"
        return f"{value.dtype}({float(value)!r})" if isinstance(value, Constant) else repr(value)

    def region(self, region: Region) -> str:
        if region.form is Form.WHOLE or region.buffer.memory is Memory.VAR:
            return self.name(region.buffer)
        parts = []
        for axis, start in enumerate(region.starts):
            extent, step = region.extents[axis] if region.extents else 1, region.steps[axis] if region.steps else 1
            ends = [start] if extent == 1 else [start, start + extent * step, *[step] * (step != 1)]
            parts.append(":".join(map(self.value, ends)))
        return f"{self.name(region.buffer)}[{', '.join(parts)}]"

    def calculation(self, value: Calculation) -> str:
        if value.op in _PREFIXES:
            return f"{_PREFIXES[value.op]}{self.operand(value.operands[0])}"
        if _is_infix(value):
            return f" {value.op} ".join(map(self.operand, value.operands))
        name = {"cast": value.dtype or "?", "reinterpret": f"bits_as_{value.dtype}"}.get(value.op, value.op)
        return f"{name}({', '.join(map(self.value, value.operands))})"

    def operand(self, value: object) -> str:
        is_compound = _is_infix(value) if isinstance(value, Calculation) else isinstance(value, Expr) and not value.var
        return f"({self.value(value)})" if is_compound else self.value(value)


def _is_infix(value: Calculation) -> bool:
    return value.op in ("and", "or", "not") or not value.op[0].isalpha()
