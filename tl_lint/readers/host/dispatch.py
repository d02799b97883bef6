"""Finds the places where a wrapper lists the inputs that it can handle, and has nothing for the rest."""

import ast
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.python.trace import FunctionDefinition
from tl_lint.python.values import Table, Value
from tl_lint.readers.host.model import Host


class Key(Enum):
    """What a dispatch looks at, from the most to the least telling."""

    PERMUTATION = "permutation"
    SHAPE = "shape"
    RANK = "rank"
    DTYPE = "dtype"


class Dispatch(NamedTuple):
    """`failure` is the exception that other inputs raise, or None when they just fall through."""

    site: Site
    function: str
    key: Key
    cases: int
    failure: str | None


_KEYS = {
    Key.RANK: re.compile(r"ndim|\.dim\(\)|\blen\(|\brank\b"),
    Key.DTYPE: re.compile(r"dtype"),
    Key.PERMUTATION: re.compile(r"perm|\baxes\b|\bdims\b"),
    Key.SHAPE: re.compile(r"shape|\.size\(|numel"),
}


def incomplete_dispatches(host: Host) -> list[Dispatch]:
    reached: set[ast.AST] = set()
    functions: dict[ast.AST, FunctionDefinition] = {}
    for wrapper in host.roles.wrappers:
        for activation in wrapper.descendants() if wrapper.source is host.source else ():
            if activation.function and activation.source is host.source:
                functions[activation.function.node] = activation.function
                reached.update(decision.node for decision in activation.decisions)
    if not functions:
        return []
    factories = {each.factory for each in host.program.specialisations}
    calls = [each.site for each in host.tensors.launches]
    for activation in factories | {each.activation for each in host.tensors.launches}:
        calls += [each.call_site for each in activation.stack() if each.call_site]
    finder = _Finder(reached, {site.line for site in calls if site.source is host.source})
    excluded = {each.function.node for each in factories if each.function}
    return [each for node, function in functions.items() if node not in excluded for each in finder.within(function)]


class _Finder:
    def __init__(self, reached: set[ast.AST], kernel_lines: set[int]) -> None:
        self.reached, self.kernel_lines = reached, kernel_lines

    def within(self, function: FunctionDefinition) -> Iterator[Dispatch]:
        if not isinstance(function.node, ast.Lambda):
            yield from self._block(function, function.node.body, is_last=True)
            yield from _table_lookups(function)

    def _block(self, function: FunctionDefinition, block: Sequence[ast.stmt], is_last: bool) -> Iterator[Dispatch]:
        at = 0
        while at < len(block):
            first = block[at]
            at += 1
            if isinstance(first, (ast.With, ast.For)):
                yield from self._block(function, first.body, is_last=False)
            if not isinstance(first, ast.If) or first not in self.reached:
                continue
            arms = _chain(first)
            while at < len(block) and isinstance(block[at], ast.If) and _all_return(arms) and not arms[-1].orelse:
                arms += _chain(block[at])
                at += 1
            for arm in arms:
                yield from self._block(function, arm.body, is_last=False)
            if dispatch := self._dispatch(function, arms, block[at:], is_last):
                yield dispatch
            else:
                yield from self._block(function, arms[-1].orelse, is_last=False)

    def _dispatch(
        self, function: FunctionDefinition, arms: list[ast.If], after: Sequence[ast.stmt], is_last: bool
    ) -> Dispatch | None:
        rest = arms[-1].orelse or (after if _all_return(arms) else ())
        failure = _failure(rest)
        cases = [arm for arm in arms if _failure(arm.body) is None]
        launching = [arm for arm in cases if any(arm.lineno <= line <= _end(arm.body) for line in self.kernel_lines)]
        cases = launching or cases
        if not cases or (failure is None and (rest or len(cases) < 2)):
            return None
        keys = [_key(function, arm.test, allows_remainders=bool(failure and launching)) for arm in cases]
        if None in keys:
            return None
        key = next(key for key in Key if key in keys)
        is_enumeration = key in (Key.PERMUTATION, Key.SHAPE)
        if (len(cases) > 1) + bool(launching) + is_enumeration < 2:
            return None
        if failure is None and (
            _is_checked_earlier(function, arms[0], key) or not _falls_through(function, arms, after, is_last)
        ):
            return None
        return Dispatch(function.site.at(cases[0].test), function.name, key, len(cases), failure)


def _key(function: FunctionDefinition, test: ast.expr, allows_remainders: bool) -> Key | None:
    """None unless the test holds only for listed values."""
    if isinstance(test, ast.BoolOp):
        keys = [_key(function, each, allows_remainders) for each in test.values]
        is_wider = isinstance(test.op, ast.Or) and None in keys
        return None if is_wider else next((key for key in Key if key in keys), None)
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], (ast.Eq, ast.In, ast.Is)):
        return None
    subject, listed = test.left, test.comparators[0]
    if _is_literal(subject):
        subject, listed = listed, subject
    if not _is_literal(listed) or (isinstance(subject, ast.BinOp) and not allows_remainders):
        return None
    return _key_named(function, subject)


def _key_named(function: FunctionDefinition, subject: ast.expr) -> Key | None:
    text = ast.unparse(subject)
    named = next((key for key, pattern in _KEYS.items() if pattern.search(text)), None)
    return named or (Key.SHAPE if _names([subject], ast.Load) & _names_of_sizes(function) else None)


def _is_checked_earlier(function: FunctionDefinition, first: ast.If, key: Key) -> bool:
    """Whether the function has refused some inputs by the same key, which may be all that the arms leave out."""
    checks = (each for each in ast.walk(function.node) if isinstance(each, (ast.Assert, ast.If)))
    refusals = (each for each in checks if isinstance(each, ast.Assert) or _failure(each.body))
    return any(each.lineno < first.lineno and _key_named(function, each.test) is key for each in refusals)


def _names_of_sizes(function: FunctionDefinition) -> set[str]:
    assignments = (each for each in ast.walk(function.node) if isinstance(each, ast.Assign))
    sized = [each for each in assignments if _KEYS[Key.SHAPE].search(ast.unparse(each.value))]
    return _names(sized, ast.Store)


def _is_literal(node: ast.expr) -> bool:
    if isinstance(node, (ast.Tuple, ast.List, ast.Set)):
        return all(map(_is_literal, node.elts))
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) == "torch.Size" and all(map(_is_literal, node.args))
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "torch"
    if isinstance(node, ast.UnaryOp):
        return _is_literal(node.operand)
    is_constant = isinstance(node, ast.Constant) and type(node.value) in (int, str)
    return is_constant or (isinstance(node, ast.Name) and len(node.id) > 3 and node.id.isupper())


def _chain(statement: ast.stmt) -> list[ast.If]:
    arms = [statement] if isinstance(statement, ast.If) else []
    while arms and len(arms[-1].orelse) == 1 and isinstance(following := arms[-1].orelse[0], ast.If):
        arms.append(following)
    return arms


def _end(block: Sequence[ast.stmt]) -> int:
    return block[-1].end_lineno or block[-1].lineno


def _all_return(arms: Sequence[ast.If]) -> bool:
    return all(isinstance(arm.body[-1], (ast.Return, ast.Raise)) for arm in arms)


def _failure(block: Sequence[ast.stmt]) -> str | None:
    """What a block raises, if it does nothing else of note."""
    last = block[-1] if block and all(isinstance(each, (ast.Expr, ast.Assign)) for each in block[:-1]) else None
    if isinstance(last, ast.Assert) and isinstance(last.test, ast.Constant) and not last.test.value:
        return "AssertionError"
    if isinstance(last, ast.Raise) and last.exc:
        return ast.unparse(last.exc.func if isinstance(last.exc, ast.Call) else last.exc)
    return None


def _falls_through(
    function: FunctionDefinition, arms: Sequence[ast.If], after: Sequence[ast.stmt], is_last: bool
) -> bool:
    """Whether other inputs get None back, or meet a name that only the arms assign."""
    earlier = [each for each in ast.walk(function.node) if isinstance(each, ast.stmt) and each.lineno < arms[0].lineno]
    if _all_return(arms):
        return (
            is_last and not after and any(isinstance(arm.body[-1], ast.Return) and arm.body[-1].value for arm in arms)
        )
    assigned = set.intersection(*[_names(arm.body, ast.Store) for arm in arms])
    known = _names([each for each in earlier if each is not function.node and _end([each]) < arms[0].lineno], ast.Store)
    known |= {each.arg for each in function.parameters} | _names(after, ast.Store)
    return bool(assigned & _names(after, ast.Load) - known)


def _names(block: Sequence[ast.AST], context: type[ast.AST]) -> set[str]:
    nodes = (node for statement in block for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _is_kernel_table(value: object) -> bool:
    """A dict display from tuples of integers to kernels or functions."""
    if not isinstance(value, Table) or not value.key_sites or value.vague:
        return False
    has_sizes = all(isinstance(key, tuple) and set(map(type, key)) == {int} for key in value)
    return has_sizes and all(isinstance(each, Value) and each.truth() for each in value.values())


def _table_lookups(function: FunctionDefinition) -> Iterator[Dispatch]:
    tables = {name: value for name, value in function.scope.module.names.items() if type(value) is Table}
    for name, table in tables.items():
        if not _is_kernel_table(table):
            continue
        nodes = list(ast.walk(function.node))
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        failure = _missed_lookup(nodes, name) if uses else None
        if failure:
            is_permutation = all(sorted(key) == list(range(len(key))) for key in table)
            key = Key.PERMUTATION if is_permutation else Key.SHAPE
            first = min(uses, key=lambda use: use.lineno)
            yield Dispatch(function.site.at(first), function.name, key, len(table), failure)


def _missed_lookup(nodes: Sequence[ast.AST], table: str) -> str | None:
    """What a key that is not in the table raises. None if there may be a fallback."""
    if any(isinstance(node, ast.Try) for node in nodes):
        return None
    gets = [node for node in nodes if isinstance(node, ast.Assign) and f"{table}.get(" in ast.unparse(node.value)]
    misses = [f"not in {table}", *[f"{ast.unparse(node.targets[0])} is None" for node in gets]]
    for node in nodes:
        if isinstance(node, (ast.If, ast.IfExp)):
            test = ast.unparse(node.test)
            if isinstance(node, ast.If) and test.endswith(tuple(misses)):
                return _failure(node.body)
            if table in test:
                return None
    is_indexed = any(isinstance(node, ast.Subscript) and ast.unparse(node.value) == table for node in nodes)
    return "KeyError" if is_indexed else None
