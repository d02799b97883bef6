"""Which names a stretch of code binds, and which it takes from around it."""

import ast
import re
from collections.abc import Iterable, Iterator

from tl_lint.python.syntax.blocks import bare_call

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)
NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)
FILLING_METHODS = "append|extend|insert|update|setdefault|add"


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    stars = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *stars]


def defaults_of(arguments: ast.arguments) -> dict[str, ast.expr]:
    positional = zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False)
    keyword_only = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {parameter.arg: value for parameter, value in (*positional, *keyword_only) if value}


def same_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and those under them, in order, without the insides of functions, classes and comprehensions."""
    pending = [*nodes][::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (ast.Name, ast.Constant)):
            pending += reversed(_parts(node)[0] if isinstance(node, SCOPES) else [*ast.iter_child_nodes(node)])


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    """What these nodes bind in their own scope."""
    names: set[str] = set()
    for node in same_scope(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, NAMED):
            names.add(node.name or "*")
    return names - {"*"}


def declared_names(nodes: Iterable[ast.AST]) -> set[str]:
    """What these nodes declare `global` or `nonlocal` in their own scope."""
    return {name for node in same_scope(nodes) if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}


def outer_references(nodes: Iterable[ast.AST]) -> Iterator[ast.Name]:
    """Every name, read or written, that belongs to the scope of these nodes or to one around it."""
    for node in same_scope(nodes):
        if isinstance(node, ast.Name):
            yield node
        elif isinstance(node, SCOPES):
            inside = _parts(node)[1]
            own = bound_names(inside) - declared_names(inside)
            if isinstance(node, FUNCTIONS):
                own.update(parameter.arg for parameter in parameters_of(node.args))
            if isinstance(node, ast.ClassDef):  # methods do not see the names of the class body
                yield from (name for each in inside if isinstance(each, FUNCTIONS) for name in outer_references([each]))
                inside = [each for each in inside if not isinstance(each, FUNCTIONS)]
            yield from (name for name in outer_references(inside) if name.id not in own)


def read_names(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in same_scope(nodes):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
        elif isinstance(node, SCOPES):
            names.update(name.id for name in outer_references([node]) if isinstance(name.ctx, ast.Load))
    return names


def root_name(node: ast.expr) -> str | None:
    """The `a` of `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def changed_names(nodes: Iterable[ast.AST], methods: str = ".+") -> set[str]:
    """The names whose objects these statements change: `a[0] = 1`, `a.b = 1`, or `a.f()` if `methods` matches `f`."""
    names = set()
    for node in same_scope(nodes):
        if isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
            names.add(root_name(node))
        elif (call := bare_call(node)) and re.fullmatch(methods, getattr(call.func, "attr", "")):
            names.add(root_name(call))
    return {name for name in names if name}


def fresh_name(name: str, taken: set[str]) -> str:
    """`name`, or the first free one of `name_2`, `name_3`... It is added to `taken`."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate)
    return candidate


def _parts(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """What a scope's node evaluates outside the scope, and what inside."""
    if isinstance(node, ast.Lambda):
        return [node.args], [node.body]
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return [*node.decorator_list, node.args, *filter(None, [node.returns])], [*node.body]
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *node.keywords], [*node.body]
    assert isinstance(node, COMPREHENSIONS)
    first, *others = node.generators
    results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    return [first.iter], [first.target, *first.ifs, *others, *results]
