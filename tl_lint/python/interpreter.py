"""The evaluator, put together."""

import ast
import re
import sys
from collections.abc import Sequence
from functools import reduce

from tl_lint.base.workspace import Document
from tl_lint.python import containers, expressions, joins, operators, statements
from tl_lint.python.forgetting import lose_track, replaced
from tl_lint.python.imports import Importer
from tl_lint.python.library import Python
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import Flow
from tl_lint.python.values import SCALARS, Arguments, External, Keywords, Table, Unknown, Value

# The standard library changes its arguments in these few functions. Other code may, unless it is there to show them.
_MUTATORS = re.compile(r"shuffle$|^heapq\.|insort|^operator\.(i|_|set|del)")
_READERS = re.compile(
    r"(?i)print|assert|^(log|debug|info|warn|warning|error|critical|exception|write\w*|dumps?|save\w*|format|tabulate"
    r"|append|add|add_row|extend|join|get|put|subTest|set_postfix|DataFrame)$"
)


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
        if self.parser:
            result = self.parser.unknown_call(callee.path if isinstance(callee, External) else "", args, keywords)
        else:
            result = self.libraries.call_unknown(callee, args, keywords)
        if _may_change_arguments(callee):  # only now, as the models look for their own values in them
            lose_track(self, *args, *keywords.values())
        if isinstance(callee, Function):
            self._forget_outer_names(callee)
        return result

    def _forget_outer_names(self, skipped: Function) -> None:
        for name in skipped.outer_names:
            if owner := skipped.scope.owner(name):
                owner.names[name] = replaced(owner.names[name])

    def merged(self, *tables: Table) -> Table:
        result = Table((), self.now(), any(table.vague for table in tables))
        for table in tables:
            if table.vague:  # its other keys may be among these
                result.update({key: replaced(value) for key, value in result.items()})
            result.update(table)
            result.key_sites |= table.key_sites
        return result

    def updated(self, born: int, old: object, new: object) -> object:
        if not self.is_doubtful(born):
            return new
        if old is MISSING:
            return Unknown() if type(new) in SCALARS else new
        return self.join(old, new)

    def join_all(self, values: Sequence[object]) -> object:
        return reduce(self.join, values) if values else Unknown()


def _may_change_arguments(callee: object) -> bool:
    if not isinstance(callee, External):
        return isinstance(callee, Function) or (isinstance(callee, Unknown) and not _READERS.search(callee.name))
    package, dot, _ = callee.path.partition(".")
    if not dot or package in sys.stdlib_module_names or package == "pytest":
        return bool(_MUTATORS.search(callee.path))
    return not _READERS.search(callee.path.rpartition(".")[2])
