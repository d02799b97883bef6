"""Calls the checked code's own functions."""

import ast
from typing import Any

from tl_lint.python import limits
from tl_lint.python.expressions import SPREAD, SPREAD_KEYWORD
from tl_lint.python.machine import Machine
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation, Dropped, Flow, FunctionDefinition, Raised
from tl_lint.python.values import Arguments, Keywords, Table, Unknown, identity_of


def bind_arguments(
    machine: Machine, function: FunctionDefinition, args: Arguments, keywords: Keywords
) -> dict[str, Any]:
    """Parameters and their values, in order. One that the call leaves out, with no default, is unknown."""
    parameters, positional, rest_name, keywords_name = function.signature
    spread_at = None
    names: dict[str, Any] = {}
    for at, value in enumerate(args):
        if value is SPREAD:
            spread_at = at
            break
        if at < positional:
            names[parameters[at]] = value
    for at in range(len(names), len(parameters)):
        name = parameters[at]
        if name in keywords:
            names[name] = keywords[name]
        else:
            hidden = SPREAD_KEYWORD in keywords or (spread_at is not None and at < positional)
            names[name] = function.defaults[name] if name in function.defaults and not hidden else Unknown(name)
    if keywords_name:
        rest = [(name, value) for name, value in keywords.items() if name not in names and value is not SPREAD]
        names[keywords_name] = Table(rest, machine.now(), SPREAD_KEYWORD in keywords)
    if rest_name:
        names[rest_name] = tuple(args[positional:]) if spread_at is None else Unknown()
    return names


def may_enter(machine: Machine, function: FunctionDefinition, arguments: dict[str, Any]) -> bool:
    """Recursion is followed only while its known arguments change."""
    machine.steps += 1
    caller = machine.activation
    active = [identity_of(each.arguments, 4) for each in caller.stack() if each.function is function]
    if active and identity_of(arguments, 4) in active:
        return False
    if machine.steps > machine.step_limit:
        machine.cut_off(Dropped.CALL, machine.step_budget)
    elif caller.depth >= limits.CALL_DEPTH:
        machine.cut_off(Dropped.CALL, limits.CALL_DEPTH)
    elif len(active) >= limits.RECURSION_DEPTH:
        machine.cut_off(Dropped.CALL, limits.RECURSION_DEPTH)
    else:
        return True
    return False


def call_function(machine: Machine, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
    names = bind_arguments(machine, function, args, keywords)
    if not may_enter(machine, function, names):
        return machine.call_unknown(function, args, keywords)
    caller, node = machine.activation, machine.node
    activation = Activation(function.source, function, caller, machine.site)
    activation.arguments, activation.expects_failure = names.copy(), machine.expects_failure
    machine.entered.setdefault(function.node, []).append(activation)
    machine.activation = activation
    try:
        activation.result = _run(machine, function, Scope(function.scope, names, machine.now()))
    finally:
        machine.activation, machine.node = caller, node
    return activation.result


def _run(machine: Machine, function: FunctionDefinition, scope: Scope) -> object:
    if isinstance(function.node, ast.Lambda):
        return machine.evaluate(function.node.body, scope)
    activation = machine.activation
    try:
        if machine.execute(function.node.body, scope) is not Flow.RETURN:
            activation.returns.append(None)
    except Raised:
        if not activation.returns:  # no earlier path returned
            raise
    return machine.join_all(activation.returns) if activation.yields is None else activation.yields
