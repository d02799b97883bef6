"""Writes `make_kernel()`: the function that defines the prim_func, with its arguments bound at the top."""

import ast
from collections.abc import Iterator
from functools import partial

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.python.objects import Function, Instance
from tl_lint.python.scope import MISSING
from tl_lint.python.syntax.blocks import DEFINITIONS, IMPORTS, blocks_of
from tl_lint.python.syntax.names import bound_names, read_names
from tl_lint.python.syntax.slicing import needed
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.tilelang.tracer import Macro
from tl_lint.targets.dtypes import HALF_FLOATS
from tl_lint.targets.hardware import Memory

from ..common.results import Refusal
from .advice import settings_for
from .editing import Rewriter, block
from .lines import Line
from .sources import Sources
from .syntax import holder, written_arguments


def narrow_accumulators(kernel: Kernel) -> list[Buffer]:
    return [each for each in kernel.allocations if each.memory is Memory.L0C and each.dtype in HALF_FLOATS]


class KernelFunction:
    """`text` is written in the names of `source`."""

    def __init__(self, kernel: TracedKernel, sources: Sources) -> None:
        self.kernel, self.sources = kernel, sources
        self.prim_func = kernel.specialisation.prim_func
        self.source = self.prim_func.function.source
        self.definer = self.prim_func.activation.function
        self.rewriter = Rewriter(self.source)  # its own: the factory may also be carried over as it is
        self._literal = partial(sources.literal, self.source)
        for buffer in narrow_accumulators(kernel):
            self._widen(buffer)
        self._write_out_shapes()
        docstring, body = self._body()
        bindings = self._bindings(ast.parse(block("def f():", body)).body)
        self.text = block("def make_kernel():", [docstring, *bindings, "\n" * bool(bindings), *body])

    def _widen(self, buffer: Buffer) -> None:
        argument = buffer.allocation and buffer.allocation.site_of("dtype")
        if not argument:
            raise Refusal.at(
                buffer.site, f"L0C buffer `{buffer.name}` must become float32, but its dtype is not written here"
            )
        self.sources[argument.source].replace(argument.node, '"float32"')
        if argument.source is self.source:
            self.rewriter.replace(argument.node, '"float32"')

    def _write_out_shapes(self) -> None:
        for buffer in self.kernel.tensors:
            call = getattr(buffer.site.node, "annotation", None)
            if not isinstance(call, ast.Call) or any(isinstance(each, ast.Starred) for each in call.args):
                continue
            written = written_arguments(("shape", "dtype"), call.args, call)
            shape = written.get("shape")
            if "dtype" in written and buffer.dtype and "float8" not in buffer.dtype:  # compilers spell it differently
                self.rewriter.replace(written["dtype"], f'"{buffer.dtype}"')
            if shape and buffer.static_shape is not None:
                self.rewriter.replace(shape, repr(buffer.static_shape))
            elif isinstance(shape, (ast.Tuple, ast.List)) and len(shape.elts) == len(buffer.shape or ()):
                for node, extent in zip(shape.elts, buffer.shape or (), strict=True):
                    if isinstance(extent, int) and not isinstance(node, ast.Starred):
                        self.rewriter.replace(node, str(extent))

    def _body(self) -> tuple[str, list[str]]:
        """The docstring, and the statements after it."""
        node = self.prim_func.function.node
        owner = self.definer.node if self.definer else self.source.tree
        if isinstance(owner, ast.Lambda) or isinstance(node, ast.Lambda):
            raise Refusal.at(self.kernel.site, "the kernel is made by a lambda, which has no body to carry over")
        if self.definer and self.prim_func.activation.result is self.prim_func:
            texts = [self.rewriter.statement(statement) for statement in owner.body]
            return (texts[0], texts[1:]) if ast.get_docstring(owner) else ("", texts)
        # The prim_func stands among host code: take it, with the local statements that it needs.
        lines = [Line(self.rewriter.statement(each)) for each in _leading_to(owner.body, node)]
        lines = needed(
            [*lines, Line(f"return {node.name}\n", wanted=True)] if self.definer else lines[-1:], [node.name]
        )
        return "", [line.text for line in lines] + ([] if self.definer else [f"return {node.name}\n"])

    def _bindings(self, body: list[ast.stmt]) -> list[str]:
        assert isinstance(body[0], ast.FunctionDef)
        used = read_names(body[0].body)
        activation = self.prim_func.activation
        values = {name: self._spell(name, value, body) for name, value in activation.arguments.items()}
        if unknown := [name for name, text in values.items() if text is None and name in used]:
            raise self._unknown(unknown, self.kernel.call_site)
        texts = [f"{name} = {text}\n" for name, text in values.items() if text]
        return [*self._outer_bindings(body, set(activation.arguments)), *texts]

    def _outer_bindings(self, nodes: list[ast.stmt], done: set[str]) -> Iterator[str]:
        """For the names of enclosing functions, and for globals that the script assigns as it goes."""
        for name in sorted(read_names(nodes) - done):
            value = self.prim_func.closure.names.get(name, MISSING)
            scope = self.definer and self.definer.scope.owner(name)
            is_global = not scope or scope.parent is None
            if name in done or value is MISSING or (is_global and self._is_constant(name)):
                continue
            done.add(name)
            function = value.function if isinstance(value, Macro) else value
            if isinstance(function, Function) and isinstance(function.node, ast.FunctionDef) and not is_global:
                yield from self._outer_bindings([function.node], done)
                yield self.rewriter.statement(function.node)
                yield "" if function.name == name else f"{name} = {function.name}\n"
            elif text := self._spell(name, value, nodes):
                yield f"{name} = {text}\n"
            elif not is_global:
                raise self._unknown([name], None)

    def _is_constant(self, name: str) -> bool:
        """Whether carrying its top-level statement over gives it the value that the kernel saw."""
        binders = [each for each in self.source.tree.body if name in bound_names([each])]
        if all(isinstance(each, (*DEFINITIONS, *IMPORTS, ast.Try)) for each in binders):
            return not any(isinstance(node, ast.Global) and name in node.names for node in ast.walk(self.source.tree))
        is_parsed = any(isinstance(self.prim_func.closure.names.get(each), Instance) for each in read_names(binders))
        return len(binders) == 1 and isinstance(binders[0], (ast.Assign, ast.AnnAssign)) and not is_parsed

    def _spell(self, name: str, value: object, body: list[ast.stmt]) -> str | None:
        """An object whose fields alone are read, such as `self` or parsed arguments, becomes a namespace."""
        text = self._literal(value)
        if text or not isinstance(value, Instance):
            return text
        nodes = [node for statement in body for node in ast.walk(statement)]
        reads = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        fields = [node.attr for node in nodes if isinstance(node, ast.Attribute) and node.value in reads]
        members = {field: self._literal(value.members.get(field, value.of.find(field))) for field in fields}
        if not fields or len(fields) < len(reads) or None in members.values():
            return None
        arguments = ", ".join(f"{field}={member}" for field, member in members.items())
        return f"{self.sources.module_name(self.source, 'types')}.SimpleNamespace({arguments})"

    def _unknown(self, names: list[str], call: Site | None) -> Refusal:
        name, flags = names[0], settings_for(names)
        if self.kernel.specialisation.generic:
            reason = f"nothing calls `{self.kernel.name}` with known arguments, so `{name}` has no value"
        else:
            reason = f"the value of `{name}` for `{self.kernel.name}` is not known without running the script"
        return Refusal.at(call or (self.definer.site if self.definer else self.kernel.site), reason, flags)


def _leading_to(body: list[ast.stmt], target: ast.stmt) -> Iterator[ast.stmt]:
    """The statements before `target` in its own block and in those around it, and then `target`."""
    around = holder(body, target)
    yield from body[: body.index(around)] if around else ()
    if around is target:
        yield target
    elif around:
        yield from _leading_to(next(each for each in blocks_of(around) if holder(each, target)), target)
