"""The places in a script where the value of a name may be decided."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.python.syntax.names import defaults_of
from tl_lint.python.values import is_known
from tl_lint.readers.converted_scripts.likeness import is_prim_func

from .editing import Rewriter
from .selection import Selection
from .syntax import written_arguments


class Change(NamedTuple):
    source: SourceFile
    start: int
    end: int
    text: str


def _line_breaks(node: ast.expr) -> str:
    return "\n" * ((node.end_lineno or node.lineno) - node.lineno)


class SetSites:
    def __init__(self, selection: Selection, name: str, current: object, value: object) -> None:
        self.selection, self.name, self.current, self.text = selection, name, current, repr(value)
        self._rewriters = {each: Rewriter(each) for each in selection.program.machine.sources}

    def _host_nodes(self) -> Iterator[tuple[SourceFile, ast.AST]]:
        """In the order written, without kernel bodies, and with the functions that the case calls first."""
        path = [each.function.node for each in self.selection.case_activation.stack() if each.function]
        for source in self._rewriters:
            first = [each for each in source.tree.body if each in path or not isinstance(each, ast.FunctionDef)]
            pending: list[ast.AST] = [*reversed([*first, *(each for each in source.tree.body if each not in first)])]
            while pending:
                node = pending.pop()
                yield source, node
                if not is_prim_func(node):
                    pending += reversed(list(ast.iter_child_nodes(node)))

    def _replacing(self, source: SourceFile, node: ast.expr) -> Change:
        breaks = _line_breaks(node)
        needs_brackets = breaks or self.text.startswith("-")
        return Change(
            source,
            *self._rewriters[source].extent(node),
            f"({self.text}{breaks})" if needs_brackets else self.text,
        )

    def _appending(self, source: SourceFile, node: ast.expr | ast.stmt | ast.keyword, text: str) -> Change:
        end = self._rewriters[source].extent(node)[1]
        return Change(source, end, end, text)

    def _is_current(self, node: ast.expr) -> bool:
        """Whether it is plain arithmetic on literals that gives the name's present value."""
        if not all(
            isinstance(
                each, (ast.Constant, ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List, ast.operator, ast.unaryop, ast.Load)
            )
            for each in ast.walk(node)
        ):
            return False
        recorder = self.selection.recorder
        value = recorder.machine.evaluate(node, self.selection.program.module.scope)
        return is_known(self.current) and type(value) is type(self.current) and value == self.current

    def named_constants(self) -> list[Change]:
        """Every literal that gives this name its present value: by assignment, keyword, default, key or option."""
        changes = [self._replacing(source, node) for source, node in self._named_values() if self._is_current(node)]
        for source, node in self._host_nodes():
            if isinstance(node, ast.Assign) and self._is_chained(node) and self._is_current(node.value):
                changes.append(self._appending(source, node, f"; {self.name} = {self.text}"))
            elif isinstance(node, ast.Call) and self._is_option(node):
                changes += self._option_default(source, node)
        return changes

    def named_assignments(self) -> Iterator[Change]:
        """Each statement that works the name out, overruled."""
        for source, node in self._host_nodes():
            if (
                isinstance(node, (ast.Assign, ast.AnnAssign))
                and node.value
                and "symbolic" not in ast.unparse(node.value)
            ):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                if [ast.unparse(each) for each in targets] == [self.name]:
                    yield self._replacing(source, node.value)
                elif any(
                    isinstance(each, ast.Name) and each.id == self.name and isinstance(each.ctx, ast.Store)
                    for target in targets
                    for each in ast.walk(target)
                ):
                    yield self._appending(source, node, f"; {self.name} = {self.text}")

    def equal_constants(self) -> Iterator[Change]:
        for source, node in self._host_nodes():
            if isinstance(node, (ast.Constant, ast.BinOp, ast.Tuple, ast.List)) and self._is_current(node):
                yield self._replacing(source, node)

    def factory_argument(self) -> list[Change]:
        spec = self.selection.specialisation
        site, function = spec.call_site, spec.factory.function
        if not site or not function or not isinstance(site.node, ast.Call) or self.name not in spec.arguments:
            return []
        call = site.node
        placed = [] if any(isinstance(each, ast.Starred) for each in call.args) else call.args
        written = written_arguments((each.arg for each in function.parameters), placed, call)
        if self.name in written:
            return [self._replacing(site.source, written[self.name])]
        given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        last = max(given, key=lambda each: (each.lineno, each.col_offset), default=None)
        end = self._rewriters[site.source].extent(call)[1] - 1
        argument = f"{self.name}={self.text}"
        return [
            self._appending(site.source, last, f", {argument}") if last else Change(site.source, end, end, argument)
        ]

    def _named_values(self) -> Iterator[tuple[SourceFile, ast.expr]]:
        for source, node in self._host_nodes():
            pairs: list[tuple[object, ast.expr | None]] = []
            if isinstance(node, ast.AnnAssign) or (isinstance(node, ast.Assign) and len(node.targets) == 1):
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                is_unpacked = isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple)
                sides = (
                    zip(getattr(target, "elts", ()), getattr(node.value, "elts", ()), strict=False)
                    if is_unpacked
                    else [(target, node.value)]
                )
                pairs = [(getattr(each, "id", None), value) for each, value in sides]
            elif isinstance(node, ast.keyword):
                pairs = [(node.arg, node.value)]
            elif isinstance(node, ast.Dict):
                pairs = [
                    (getattr(key, "value", None), value) for key, value in zip(node.keys, node.values, strict=True)
                ]
            elif isinstance(node, ast.arguments):
                pairs = [*defaults_of(node).items()]
            yield from ((source, value) for name, value in pairs if name == self.name and value)

    def _is_chained(self, node: ast.Assign) -> bool:
        return len(node.targets) > 1 and any(getattr(each, "id", None) == self.name for each in node.targets)

    def _is_option(self, call: ast.Call) -> bool:
        words = [
            each.value
            for each in (*call.args, *(each.value for each in call.keywords if each.arg == "dest"))
            if isinstance(each, ast.Constant)
        ]
        names = [str(word).lstrip("-").replace("-", "_").lower() for word in words]
        return getattr(call.func, "attr", "") == "add_argument" and self.name.lower() in names

    def _option_default(self, source: SourceFile, call: ast.Call) -> list[Change]:
        written = {each.arg: each.value for each in call.keywords}
        if "default" in written:
            return [self._replacing(source, written["default"])] if self._is_current(written["default"]) else []
        if is_known(self.current) and self.current is not None and self.current is not False:
            return []
        flag = f"--{str(getattr(call.args[0], 'value', '')).lstrip('-')}" if len(call.args) == 1 else None
        flags = repr(flag) if flag else ", ".join(map(ast.unparse, call.args))
        dest = f", dest={ast.unparse(written['dest'])}" if "dest" in written else ""
        text = f"{ast.unparse(call.func)}({flags}{dest}, default={self.text}{_line_breaks(call)})"
        return [Change(source, *self._rewriters[source].extent(call), text)]
