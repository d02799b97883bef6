"""The structure of a script: what it defines, where each call stands, and what reaches what.

A required part counts wherever it is written, on a branch that runs by default or not, so nothing is evaluated here.
"""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from io import StringIO
from itertools import pairwise
from typing import TypeGuard, TypeVar

from tl_lint.base.source import Location, Positioned, Site, SourceFile, Span

Function = ast.FunctionDef | ast.AsyncFunctionDef
Node = TypeVar("Node", bound=ast.AST)

_LIBRARIES = ("torch", "torch_npu", "numpy", "tilelang", "pytest")


def is_library(package: str) -> bool:
    return package in _LIBRARIES or package in sys.stdlib_module_names


def callee(call: ast.Call) -> str:
    """The last name of what is called: `f` for `f()` and for `a.b().f()`."""
    function = call.func
    return function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((item.value for item in call.keywords if item.arg == name), None)


def constant(node: ast.AST | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None


def within(roots: Iterable[ast.AST], kind: type[Node]) -> Iterator[Node]:
    return (node for root in roots for node in ast.walk(root) if isinstance(node, kind))


def returned_values(function: Function) -> list[ast.expr]:
    """What the function itself returns, not the functions inside it."""
    inner = [node for node in ast.walk(function) if isinstance(node, Function) and node is not function]
    theirs = set(within(inner, ast.Return))
    return [node.value for node in within([function], ast.Return) if node.value and node not in theirs]


def first_line(source: SourceFile, statement: ast.stmt) -> int:
    """That of its first `@`, if it is decorated."""
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    line = decorators[0].lineno if decorators else statement.lineno
    while decorators and not source.lines[line - 1].lstrip().startswith("@"):
        line -= 1
    return line


def is_main_guard(node: ast.AST) -> TypeGuard[ast.If]:
    """Whether it is an `if` whose body can run only when the file is run as a script."""
    return isinstance(node, ast.If) and _truth_on_import(node.test) is False


def _truth_on_import(test: ast.expr) -> bool | None:
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return None if (inner := _truth_on_import(test.operand)) is None else not inner
        case ast.BoolOp():
            answers, decisive = set(map(_truth_on_import, test.values)), isinstance(test.op, ast.Or)
            return decisive if decisive in answers else None if None in answers else not decisive
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as op], comparators=[right]):
            sides = (test.left, *getattr(right, "elts", [right]))
            words = {each.id if isinstance(each, ast.Name) else repr(constant(each)) for each in sides}
            if words - {"'__mp_main__'"} == {"__name__", "'__main__'"}:
                return isinstance(op, ast.NotEq | ast.NotIn)
    return None


def run_on_import(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """A module's statements, with each main guard replaced by its `else`."""
    for statement in body:
        yield from run_on_import(statement.orelse) if is_main_guard(statement) else [statement]


def imported_names(nodes: Iterable[ast.AST]) -> dict[str, str]:
    """The dotted name behind each name that one of these nodes imports."""
    names = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                names[alias.asname or package] = alias.name if alias.asname else package
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                names[alias.asname or alias.name] = f"{node.module or ''}.{alias.name}".lstrip(".")
    return names


class Outline:
    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.module = source.tree
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes: list[ast.AST] = []  # in source order
        pending: list[ast.AST] = [self.module]
        while pending:
            node = pending.pop()
            self.nodes.append(node)
            children = list(ast.iter_child_nodes(node))
            self.parents.update(dict.fromkeys(children, node))
            pending.extend(reversed(children))

    def all(self, kind: type[Node]) -> list[Node]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def at(self, node: Positioned) -> Location:
        """A node's first line."""
        return Site(self.source, node).header

    @property
    def top(self) -> Location:
        """Where a finding about the whole file goes: its first line of code, which can carry a suppression."""
        body = self.module.body
        code = body[1:] if len(body) > 1 and ast.get_docstring(self.module) is not None else body
        return self.at(code[0]) if code else Location(self.source, self.source.line_span(1))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return self.all(ast.Call)

    def calls_to(self, *names: str) -> list[ast.Call]:
        """Calls by the last part of their qualified name, so that an alias makes no difference."""
        return [call for call in self.calls if self.called(call) in names]

    def called(self, call: ast.Call) -> str:
        return self.qualified(call.func).rpartition(".")[2] or callee(call)

    @cached_property
    def strings(self) -> list[tuple[ast.Constant, str]]:
        """String literals and the fixed parts of f-strings, without docstrings."""
        return [
            (node, node.value)
            for node in self.all(ast.Constant)
            if isinstance(node.value, str) and not isinstance(self.parents[node], ast.Expr)
        ]

    @cached_property
    def imports(self) -> dict[str, str]:
        return imported_names(self.nodes)

    def imports_of(self, *modules: str) -> list[ast.Import | ast.ImportFrom]:
        """The statements that import one of `modules`, directly or from a package."""
        found: list[ast.Import | ast.ImportFrom] = []
        for node in self.nodes:
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                is_package = (node.module or self.source.path.parent.name).endswith(self.source.path.parent.name)
                names = [node.module or "", *(alias.name for alias in node.names if is_package)]
            else:
                continue
            if any(name.rpartition(".")[2] in modules and not _is_library_module(name) for name in names):
                found.append(node)
        return found

    def qualified(self, node: ast.AST) -> str:
        """`tilelang.cache.clear_cache` for any spelling of it; "" for anything but a dotted name."""
        parts = []
        while isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return ""
        return ".".join([self.imports.get(node.id, node.id), *reversed(parts)])

    def refers_to(self, dotted: str) -> bool:
        return any(self.qualified(node) == dotted for node in self.nodes if isinstance(node, ast.Name | ast.Attribute))

    @cached_property
    def comments(self) -> list[tuple[Location, str]]:
        import tokenize  # few runs need it

        tokens = tokenize.generate_tokens(StringIO(self.source.text).readline)
        return [
            (Location(self.source, Span(line, start + 1, line, end + 1)), text)
            for kind, text, (line, start), (_, end), _ in tokens
            if kind == tokenize.COMMENT
        ]

    @cached_property
    def functions(self) -> dict[str, Function]:
        """Functions and methods that are not inside another function."""
        return {node.name: node for node in sorted(self._outermost_functions, key=self._is_method, reverse=True)}

    @cached_property
    def assignments(self) -> list[tuple[str, ast.stmt, ast.expr]]:
        """Each name that is assigned on its own, in any scope, with the statement and the value."""
        return [
            (target.id, node, node.value)
            for node in self.nodes
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            if isinstance(target, ast.Name)
        ]

    @cached_property
    def variables(self) -> dict[str, ast.expr]:
        """The last value assigned to each name outside any function."""
        return {name: value for name, statement, value in self.assignments if not self.function_of(statement)}

    def defines(self, name: str) -> bool:
        return name in self.functions or name in self.variables or name in self.imports

    def holds_prim_func(self, node: ast.AST) -> bool:
        return any(self.qualified(part).endswith("prim_func") for part in within([node], ast.expr))

    def binds(self, name: str) -> bool:
        """Whether the name is given a value in any scope."""
        return self.defines(name) or any(
            name in (getattr(node, "name", None), getattr(node, "arg", None))
            or (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
            for node in self.nodes
        )

    @cached_property
    def guard(self) -> ast.If | None:
        """The `if __name__ == "__main__"` block."""
        return next((node for node in reversed(self.module.body) if is_main_guard(node)), None)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        """The outermost function around a node."""
        return next((outer for outer in reversed([*self.ancestors(node)]) if isinstance(outer, Function)), None)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def block_of(self, statement: ast.AST) -> list[ast.stmt]:
        """The statements that a statement stands among. Empty for an `except` or `case` clause."""
        blocks = (getattr(self.parents[statement], field, []) for field in ("body", "orelse", "finalbody"))
        return next((block for block in blocks if isinstance(block, list) and statement in block), [])

    def runs_on_import(self, node: ast.AST) -> bool:
        steps = pairwise([node, *self.ancestors(node)])
        return not any(
            isinstance(outer, Function | ast.Lambda) or (is_main_guard(outer) and inner not in outer.orelse)
            for inner, outer in steps
        )

    def reach(self, *roots: ast.AST) -> list[ast.AST]:
        """`roots`, and the functions, classes and module-level values that they name, at any remove."""
        reached = list(roots)
        unseen = dict(self._definitions)
        for root in reached:
            for node in ast.walk(root):
                if isinstance(node, ast.Name | ast.Attribute):
                    name = node.id if isinstance(node, ast.Name) else f".{node.attr}"
                    reached += [unseen.pop(name)] if name in unseen else []
        return reached

    @cached_property
    def _definitions(self) -> dict[str, ast.AST]:
        """By name, and methods by `.name`."""
        classes = {node.name: node for node in self.module.body if isinstance(node, ast.ClassDef)}
        functions = {"." * self._is_method(node) + node.name: node for node in self._outermost_functions}
        return {**self.variables, **classes, **functions}

    @cached_property
    def _outermost_functions(self) -> list[Function]:
        return [node for node in self.nodes if isinstance(node, Function) and not self.function_of(node)]

    def _is_method(self, function: Function) -> bool:
        return isinstance(self.parents[function], ast.ClassDef)


def _is_library_module(dotted: str) -> bool:
    """Such as `tilelang.utils`, which is not the `utils.py` beside the script."""
    package, dot, _ = dotted.partition(".")
    return bool(dot) and is_library(package)
