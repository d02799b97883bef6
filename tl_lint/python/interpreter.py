"""The evaluator, put together."""

import ast
import re
from collections.abc import Sequence
from functools import reduce

from tl_lint.base.workspace import Document
from tl_lint.python import containers, expressions, joins, operators, statements
from tl_lint.python.imports import Importer
from tl_lint.python.library import Python
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import Flow
from tl_lint.python.values import SCALARS, Arguments, External, Items, Keywords, Table, Unknown, Value

_MUTATORS = re.compile(r"shuffle$|^heapq\.|insort")  # library functions that change a list


class Interpreter(Machine):
    """It knows Python and its standard library. Anything else is a `Library` to plug in."""

    evaluate = expressions.evaluate
    attribute = containers.attribute
    item = containers.item
    elements = containers.elements
    binary = operators.binary
    join = joins.join

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        Python(self)
        Importer(self)

    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> Flow | None:
        for watcher in self.watchers:
            watcher.note_block(body)
        return statements.execute(self, body, scope)

    def assign(self, target: ast.expr, value: object, scope: Scope) -> None:
        for watcher in self.watchers:
            watcher.note_bind(target, value, scope)
        statements.assign(self, target, value, scope)

    def bind(self, name: str, value: object, scope: Scope) -> None:
        for watcher in self.watchers:
            watcher.note_bind(name, value, scope)
        if type(value) is Unknown and value.name == "?":
            value.name = name
        if scope.outer_names and (owner := scope.outer_names.get(name)):
            owner.names[name] = self.updated(owner.born, owner.names.get(name, MISSING), value)
        else:
            scope.names[name] = value

    def call(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        return callee.call(self, args, keywords) if isinstance(callee, Value) else Unknown()

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        if isinstance(callee, Function) or (isinstance(callee, External) and _MUTATORS.search(callee.path)):
            for value in (*args, *keywords.values()):
                if isinstance(value, (Items, Table)):
                    value.vague = True
        if self.parser:
            return self.parser.unknown_call(callee.path if isinstance(callee, External) else "", args, keywords)
        return self.libraries.call_unknown(callee, args, keywords)

    def updated(self, born: int, old: object, new: object) -> object:
        if not self.is_doubtful(born):
            return new
        if old is MISSING:
            return Unknown() if type(new) in SCALARS else new
        return self.join(old, new)

    def join_all(self, values: Sequence[object]) -> object:
        return reduce(self.join, values) if values else Unknown()
