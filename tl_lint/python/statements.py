"""Executes the statements of host code."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from tl_lint.base.source import Site
from tl_lint.python import containers, definitions, flow
from tl_lint.python.expected_failures import caught_names, expects_failure
from tl_lint.python.expressions import SPELLING, evaluate
from tl_lint.python.fallbacks import failing_import
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Machine
from tl_lint.python.managers import SUPPRESS
from tl_lint.python.operators import binary, truth
from tl_lint.python.scope import Scope, assigned_names
from tl_lint.python.trace import Flow, Raised
from tl_lint.python.values import Items, Members, Table, Unknown, Value


def execute(machine: Machine, statements: Sequence[ast.stmt], scope: Scope) -> Flow | None:
    for statement in statements:
        machine.steps += 1
        try:
            outcome = _HANDLERS[type(statement)](machine, statement, scope)
        except RecursionError:
            if machine.activation.depth > 1:
                raise
            forget(statement, scope)
            continue
        if outcome is None:
            continue
        if outcome in flow.PARTIAL_EXITS:
            rest = flow.either(machine, (statements[statements.index(statement) + 1 :], ()), scope)
            return Flow.MAYBE_BREAK if rest is Flow.MAYBE_BREAK else outcome
        return outcome
    return None


def forget(statement: ast.stmt, scope: Scope) -> None:
    scope.names.update({name: Unknown(name) for name in assigned_names([statement])})


def assign(machine: Machine, target: ast.expr, value: object, scope: Scope) -> None:
    if type(target) is ast.Name:
        machine.bind(target.id, value, scope)
    elif isinstance(target, (ast.Tuple, ast.List)):
        values = iter(unpacked(machine, target.elts, value))
        for part in target.elts:
            assign(machine, part.value if type(part) is ast.Starred else part, next(values), scope)
    elif isinstance(target, ast.Attribute):
        owner = evaluate(machine, target.value, scope)
        if isinstance(owner, Value):
            machine.node = target
            owner.set_attribute(machine, target.attr, value)
    elif isinstance(target, ast.Subscript):
        container, key = evaluate(machine, target.value, scope), evaluate(machine, target.slice, scope)
        machine.node = target
        containers.set_item(machine, container, key, value)


def unpacked(machine: Machine, targets: Sequence[ast.expr], value: object) -> Sequence[object]:
    """One value for each target."""
    kinds = list(map(type, targets))
    star = kinds.index(ast.Starred) if ast.Starred in kinds else None
    if star is None and isinstance(value, Value):
        values = value.unpack(machine, len(targets))
    else:
        values = containers.few_elements(machine, value)
    if values is not None and star is None and len(values) == len(targets):
        return values
    if values is not None and star is not None and len(values) >= len(targets) - 1:
        end = len(values) - (len(targets) - star - 1)
        return [*values[:star], machine.items(values[star:end]), *values[end:]]
    return [Unknown() for _ in targets]


def _assign(machine: Machine, node: ast.Assign, scope: Scope) -> None:
    value = evaluate(machine, node.value, scope)
    for target in node.targets:
        assign(machine, target, value, scope)


def _declare(machine: Machine, node: ast.AnnAssign, scope: Scope) -> None:
    if node.value:
        assign(machine, node.target, evaluate(machine, node.value, scope), scope)


def _update(machine: Machine, node: ast.AugAssign, scope: Scope) -> None:
    current, operand = evaluate(machine, node.target, scope), evaluate(machine, node.value, scope)
    op = SPELLING[type(node.op)]
    machine.node = node
    if (isinstance(current, Items) and op == "+") or (isinstance(current, Table) and op == "|"):
        machine.call(machine.attribute(current, "extend" if op == "+" else "update"), [operand], {})
        return
    if isinstance(current, (Items, Members)):  # for its other names: this one gets the result
        result = binary(machine, op, current, operand)
        current.vague = True
        assign(machine, node.target, result, scope)
        return
    subject = current.implied if isinstance(current, Unknown) and current.implied else current
    result = subject.in_place(machine, op, operand) if isinstance(subject, Value) else NotImplemented
    if result is NotImplemented:
        assign(machine, node.target, binary(machine, op, current, operand), scope)


def _expression(machine: Machine, node: ast.Expr, scope: Scope) -> None:
    value = evaluate(machine, node.value, scope)
    if machine.parser:
        machine.parser.note_discarded(value)


def _return(machine: Machine, node: ast.Return, scope: Scope) -> Flow:
    machine.activation.returns.append(node.value and evaluate(machine, node.value, scope))
    return Flow.RETURN


def _raise(machine: Machine, node: ast.Raise, scope: Scope) -> None:
    raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    machine.raises.append((Site(machine.activation.source, node), machine.activation))
    raise Raised(raised.id if isinstance(raised, ast.Name) else None)


def _assert(machine: Machine, node: ast.Assert, scope: Scope) -> None:
    test = evaluate(machine, node.test, scope)
    machine.assertions.append((Site(machine.activation.source, node), test, machine.activation))
    if truth(test) is False:
        raise Raised("AssertionError")


def _try(machine: Machine, node: ast.Try, scope: Scope) -> Flow | None:
    """Handlers run only for a failure that is certain."""
    try:
        outcome = _attempt(machine, node, scope)
    except Raised:
        execute(machine, node.finalbody, scope)
        raise
    return execute(machine, node.finalbody, scope) or outcome


def _attempt(machine: Machine, node: ast.Try, scope: Scope) -> Flow | None:
    expected, caught = expects_failure(node, machine.activation), machine.caught
    machine.expecting_failure += expected
    machine.caught = (*caught, *(name for handler in node.handlers for name in caught_names(handler)))
    try:
        try:
            if (at := failing_import(machine, node, scope)) is not None:
                execute(machine, node.body[:at], scope)
                raise Raised("ImportError")
            outcome = execute(machine, node.body, scope)
        finally:
            machine.expecting_failure -= expected
            machine.caught = caught
    except Raised as raised:
        if not node.handlers or raised.class_name == "SystemExit":
            raise
        handler = next((each for each in node.handlers if raised.class_name in caught_names(each)), node.handlers[-1])
        if handler.name:
            scope.names[handler.name] = Unknown(handler.name)
        return execute(machine, handler.body, scope)
    return outcome or execute(machine, node.orelse, scope)


def _with(machine: Machine, node: ast.With, scope: Scope, at: int = 0) -> Flow | None:
    if at == len(node.items):
        return execute(machine, node.body, scope)
    item, outer, expected = node.items[at], machine.contexts, machine.expecting_failure
    manager = evaluate(machine, item.context_expr, scope)
    if manager is SUPPRESS and isinstance(item.context_expr, ast.Call) and at == len(node.items) - 1:
        handler = ast.ExceptHandler(ast.Tuple(item.context_expr.args), None, [ast.Pass()])
        return _attempt(machine, ast.Try(node.body, [ast.copy_location(handler, item.context_expr)], [], []), scope)

    def inside(value: object) -> Flow | None:
        machine.contexts = [*outer, manager]
        try:
            if item.optional_vars:
                assign(machine, item.optional_vars, value, scope)
            return _with(machine, node, scope, at + 1)
        except Raised:
            if machine.expecting_failure == expected:
                raise
            return None
        finally:
            machine.contexts = outer

    return manager.around(machine, inside) if isinstance(manager, Value) else inside(manager)


def _declare_outer(machine: Machine, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
    for name in node.names:
        owner = scope.module if isinstance(node, ast.Global) else scope.parent and scope.parent.owner(name)
        if owner and owner is not scope:
            scope.outer_names = {**(scope.outer_names or {}), name: owner}


def _delete(machine: Machine, node: ast.Delete, scope: Scope) -> None:
    targets = list(node.targets)
    for target in targets:
        if isinstance(target, ast.Subscript):
            remove = machine.attribute(evaluate(machine, target.value, scope), "pop")
            machine.call(remove, [evaluate(machine, target.slice, scope)], {})
        elif isinstance(target, ast.Attribute):
            machine.call_external("delattr", [evaluate(machine, target.value, scope), target.attr], {})
        elif isinstance(target, ast.Name):
            if not isinstance(scope.lookup(target.id), Value):
                machine.bind(target.id, Unknown(), scope)
        elif isinstance(target, (ast.Tuple, ast.List)):
            targets += target.elts


_HANDLERS: dict[type[ast.AST], Callable[[Machine, Any, Scope], Flow | None]] = {
    **dict.fromkeys(ast.stmt.__subclasses__(), lambda *_: None),
    ast.Assign: _assign,
    ast.AnnAssign: _declare,
    ast.AugAssign: _update,
    ast.Expr: _expression,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Try: _try,
    getattr(ast, "TryStar", ast.Try): _try,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.AsyncFor: flow.run_for,
    ast.Global: _declare_outer,
    ast.Nonlocal: _declare_outer,
    ast.Delete: _delete,
    ast.If: flow.run_if,
    ast.Match: flow.run_match,
    ast.For: flow.run_for,
    ast.While: flow.run_while,
    ast.Break: lambda *_: Flow.BREAK,
    ast.Continue: lambda *_: Flow.CONTINUE,
    ast.FunctionDef: definitions.define_function,
    ast.AsyncFunctionDef: definitions.define_function,
    ast.ClassDef: definitions.define_class,
    ast.Import: lambda machine, node, scope: Importer.of(machine).run_import(node, scope),
    ast.ImportFrom: lambda machine, node, scope: Importer.of(machine).run_import_from(node, scope),
}
