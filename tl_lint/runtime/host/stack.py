"""Python's call stack, as the activations that the readers reason about."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from functools import cache
from traceback import walk_stack
from types import FrameType
from typing import NamedTuple

from tl_lint.base.source import Positioned, Site
from tl_lint.python import limits
from tl_lint.python.expected_failures import expects_failure
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Function
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.names import parameters_of, same_scope
from tl_lint.python.trace import Activation, FunctionNode
from tl_lint.runtime.host.code import Script, Scripts


class _Level(NamedTuple):
    frame: FrameType  # held, so that the next call of the same function is another object
    script: Script
    activation: Activation


class Stack:
    """`summarise` turns an argument of one of the user's functions into a value of the evaluator."""

    def __init__(self, machine: Machine, scripts: Scripts, summarise: Callable[[object], object]) -> None:
        self._machine, self._scripts, self._summarise = machine, scripts, summarise
        self._levels: list[_Level] = []
        self._functions: dict[FunctionNode, Function] = {}
        self._gives_value = cache(_gives_value)
        self._outside = {frame for frame, _ in walk_stack(sys._getframe())}  # whatever started the run

    def locate(self) -> Site:
        """Moves the machine to where the user's code is. While it reads a kernel, it knows its place itself."""
        machine = self._machine
        if machine.parser:
            return machine.site
        frames: list[tuple[FrameType, Script]] = []
        frame: FrameType | None = sys._getframe(1)
        while frame and frame not in self._outside:
            if script := self._scripts.of(frame.f_code):
                frames.append((frame, script))
            frame = frame.f_back
        known, levels = self._levels, list[_Level]()
        site = None
        for frame, script in reversed(frames):
            depth, node = len(levels), script.function(frame.f_code)
            if depth < len(known) and known[depth].frame is frame:
                levels.append(known[depth])
            elif node or frame.f_code.co_name == "<module>" or not levels or levels[-1].script is not script:
                parent = levels[-1].activation if levels else None
                levels.append(_Level(frame, script, self._enter(frame, script, node, parent, site)))
            site = Site(script.source, _running(frame, script))
        self._levels = levels
        if site:
            machine.activation, machine.node = levels[-1].activation, site.node
        machine.allow(limits.STEPS_PER_ENTRY)
        return machine.site

    def _enter(
        self, frame: FrameType, script: Script, node: FunctionNode | None, parent: Activation | None, call: Site | None
    ) -> Activation:
        if node is None:
            return Activation(script.source, None, parent, call)
        names = [each.arg for each in parameters_of(node.args)]
        given = {name: frame.f_locals.get(name) for name in names}
        if node not in self._functions:
            self._functions[node] = function = Function(node, script.source, Scope(None, {}), {})
            if names and hasattr(owner := type(given[names[0]]), function.name):
                function.owner = Class(owner.__name__, None, (), {})
        activation = Activation(script.source, self._functions[node], parent, call)
        activation.arguments = {name: self._summarise(value) for name, value in given.items()}
        activation.result = [] if self._gives_value(node) else None  # filled as its tensors turn up in its callers
        activation.returns = [activation.result]
        return activation

    def expects_failure(self) -> bool:
        """Whether a test of illegal input is running, as of the last `locate`."""
        return any(
            _tests_failure(node, activation)
            for frame, script, activation in self._levels
            for node in script.handlers
            if node.body[0].lineno <= frame.f_lineno <= (node.body[-1].end_lineno or 0)
        )

    def release(self) -> None:
        self._levels = []


def _running(frame: FrameType, script: Script) -> Positioned:
    return script.node(frame.f_code, frame.f_lasti, frame.f_lineno)


def _gives_value(node: FunctionNode) -> bool:
    if isinstance(node, ast.Lambda):
        return True
    return any(isinstance(each, (ast.Return, ast.Yield)) and each.value for each in same_scope(node.body))


def _tests_failure(node: ast.Try | ast.With, activation: Activation) -> bool:
    if isinstance(node, ast.Try):
        return expects_failure(node, activation)
    calls = [item.context_expr.func for item in node.items if isinstance(item.context_expr, ast.Call)]
    return any("raises" in ast.unparse(each).lower() for each in calls)
