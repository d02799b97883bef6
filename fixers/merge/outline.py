"""The parts of a test file in which cases are looked for, and the levels that their names give."""

import ast
import copy
import re
from collections.abc import Iterator
from itertools import chain

from tl_lint.python.objects import Class, Function
from tl_lint.python.syntax.blocks import blocks_of
from tl_lint.python.syntax.names import bound_names, read_names
from tl_lint.python.syntax.slicing import reached_from

from .dataflow import is_setup
from .suite import Suite
from .trees import Block, is_optional_import

_LEVEL = re.compile(r"(?:^|[^a-z0-9]|test)l(?:evel_?)?([012])(?![0-9])", re.IGNORECASE)
_OTHER_LEVEL = re.compile(r"boundary|invalid|illegal|reject|perf(?:ormance)?(?:_|$)|benchmark", re.IGNORECASE)
_SETUP_FUNCTIONS = ("main", "setup_module", "setup_function")
OTHER = "other"


def level_in(name: str) -> str | None:
    match = _LEVEL.search(name)
    if match:
        return OTHER if match[1] == "2" else f"L{match[1]}"
    return OTHER if _OTHER_LEVEL.search(name) else None


def setup_of(suite: Suite) -> Block:
    """The settings that are made outside any test function, and that need no local variable."""
    functions = [
        node
        for name, node in suite.functions.items()
        if name in _SETUP_FUNCTIONS or "autouse=True" in "".join(map(ast.unparse, node.decorator_list))
    ]
    found: Block = []
    for block in (suite.source.tree.body, *(function.body for function in functions)):
        guards = [piece.node for piece in suite.namespace.pieces if piece.is_main_guard and piece.node in block]
        body = [
            each for statement in block for each in (blocks_of(statement)[0] if statement in guards else [statement])
        ]
        own = bound_names(guards if block is suite.source.tree.body else body)
        own -= {name for name in own if name in suite.namespace.imports}
        found += [each for each in body if is_setup(each, suite) and not read_names([each]) & own]
    return copy.deepcopy(found)


def script_of(suite: Suite) -> Block:
    """The top level, without the definitions and the variables that they read."""
    pieces = [piece for piece in suite.namespace.pieces if not piece.is_import]
    defined = [piece.binds for piece in pieces if piece.is_definition or is_optional_import(piece.node)]
    links = {piece: (piece.binds, piece.reads | piece.binds) for piece in pieces if not suite.carrier.skip(piece)}
    shared = reached_from(chain(suite.namespace.modules, suite.namespace.members, *defined), links.values())
    kept = {piece.node for piece in links if piece.binds & shared}
    nodes = (each for piece in pieces for each in (blocks_of(piece.node)[0] if piece.is_main_guard else [piece.node]))
    return [each for each in nodes if each not in kept]


def tests_of(suite: Suite) -> Iterator[tuple[Function, str]]:
    for definition in suite.module.definitions:
        members = definition.members.values() if isinstance(definition, Class) else [definition]
        for member in members:
            if isinstance(member, Function) and (member.name.startswith("test") or level_in(member.name)):
                yield member, "" if member is definition else definition.name
