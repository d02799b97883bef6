"""Defines functions and classes, and applies their decorators."""

import ast
import re

from tl_lint.base.source import Site
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Function
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.names import defaults_of
from tl_lint.python.trace import FunctionNode
from tl_lint.python.values import External, Unknown

_NO_FIELD = r":[^=#]*\b(ClassVar|KW_ONLY)\b"
_BINDINGS = {
    "staticmethod": "staticmethod",
    "classmethod": "classmethod",
    "property": "property",
    "functools.cached_property": "property",
}


def make_function(machine: Machine, node: FunctionNode, scope: Scope) -> Function:
    defaults = {name: machine.evaluate(default, scope) for name, default in defaults_of(node.args).items()}
    return Function(node, machine.activation.source, scope, defaults)


def define_function(machine: Machine, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> None:
    function = make_function(machine, node, scope)
    Importer.of(machine).note_definition(function, scope)
    machine.bind(node.name, _decorated(machine, function, node.decorator_list, scope), scope)


def define_class(machine: Machine, node: ast.ClassDef, scope: Scope) -> None:
    bases = [machine.evaluate(base, scope) for base in node.bases]
    body = Scope(scope, {}, machine.now())
    machine.execute(node.body, body)
    defined = Class(node.name, Site(machine.activation.source, node), bases, body.names)
    defined.fields = [
        statement.target.id
        for statement in node.body
        if isinstance(statement, ast.AnnAssign)
        and isinstance(statement.target, ast.Name)
        and not re.search(_NO_FIELD, machine.activation.source.lines[statement.lineno - 1])
    ]
    for member in body.names.values():
        for method in (member, getattr(member, "setter", None)):
            if isinstance(method, Function) and method.scope is body:
                method.owner, method.scope = defined, scope  # a method does not see its class's names
    if defined.is_enum:
        defined.make_members(machine)
    hooks = (each.members["__init_subclass__"] for each in defined.lineage()[1:] if "__init_subclass__" in each.members)
    if hook := next(hooks, None):
        machine.call(
            hook, [defined], {each.arg: machine.evaluate(each.value, scope) for each in node.keywords if each.arg}
        )
    Importer.of(machine).note_definition(defined, scope)
    machine.bind(node.name, _decorated(machine, defined, node.decorator_list, scope), scope)


def _decorated(machine: Machine, definition: Function | Class, nodes: list[ast.expr], scope: Scope) -> object:
    """A decorator that the evaluator cannot see into is taken to keep the behaviour of what it wraps."""
    value: object = definition
    for node in reversed(nodes):
        decorator = machine.evaluate(node, scope)
        definition.decorators.append(decorator)
        if isinstance(decorator, External) and decorator.path in _BINDINGS and isinstance(value, Function):
            value.binding = _BINDINGS[decorator.path]
            continue
        machine.node = node
        is_opaque = isinstance(value, Class) and isinstance(decorator, (External, Unknown))
        result = Unknown() if is_opaque else machine.call(decorator, [value], {})
        if not isinstance(result, Unknown):
            value = result
    return value
