"""Moves code out of the loop into functions: a reference that the test computes in place, and library assertions."""

import ast
import re

import libcst as cst

from tl_lint.python.syntax.blocks import bare_call, blocks_of, statements_in
from tl_lint.python.syntax.names import bound_names, outer_references, read_names
from tl_lint.python.syntax.slicing import free_names
from tl_lint.readers.torch.comparisons import CLOSENESS_ASSERTIONS
from tl_lint.readers.torch.references import names_a_reference

from .dataflow import Dataflow
from .loop import Loop
from .trees import Block, assignment, calls_in, is_local, last_name, load, placed, rewritten, spelling


def extract_references(loop: Loop, operator: str) -> Block:
    """Functions for the expected values that no function of the project computes. The loop calls them instead."""
    suite, flow = loop.suite, Dataflow(loop.suite, loop.block)
    compared = {check.golden.name for check in loop.checks}
    guessed = {
        name for name in bound_names(loop.block) if names_a_reference(spelling(name)) and not name.endswith("#check")
    }
    expected = compared or guessed - flow.results
    assigning = [each for each in statements_in(loop.block) if isinstance(each, ast.Assign)]
    for statement in statements_in(assigning):
        helpers = [call.func for call in calls_in(statement) if suite.symbols(suite.source, [call.func])]
        is_named = any(names_a_reference(last_name(call.func)) for call in calls_in(statement))
        if is_named or (helpers and bound_names([statement]) & expected and statement not in flow.launches):
            return []
    functions: Block = []
    for block in [loop.block, *(inner for each in statements_in(loop.block) for inner in blocks_of(each))]:
        for statement in reversed([*block]):
            if (
                statement in block
                and statement in assigning
                and bound_names([statement]) & expected
                and statement not in flow.launches
            ):
                functions.insert(
                    0, _extracted(block, statement, loop, flow, f"golden_{operator}#{len(functions)}", expected)
                )
    return functions


def _extracted(block: Block, last: ast.stmt, loop: Loop, flow: Dataflow, name: str, expected: set[str]) -> ast.stmt:
    end = block.index(last) + 1
    start = end - 1
    while start and _can_move(block[start - 1], block[start:end], loop, flow, expected):
        start -= 1
    body = block[start:end]
    returned = [
        each
        for each in _in_order(body)
        if each in bound_names(body) and (each in expected or each in bound_names([last]))
    ]
    values: list[ast.expr] = [load(each) for each in returned]
    result = values[0] if len(values) == 1 else ast.Tuple(values, ast.Load())
    is_single = len(body) == 1 and isinstance(last, ast.Assign)
    function, call = _function(
        name,
        [placed(ast.Return(getattr(last, "value", None)), last)]
        if is_single
        else [*body, placed(ast.Return(result), last)],
    )
    stored: list[ast.expr] = [ast.Name(each, ast.Store()) for each in returned]
    target = stored[0] if len(stored) == 1 else ast.Tuple(stored, ast.Store())
    block[start:end] = [
        assignment(last.targets[0] if is_single and isinstance(last, ast.Assign) else target, call, last)
    ]
    return function


def _can_move(statement: ast.stmt, moved: Block, loop: Loop, flow: Dataflow, expected: set[str]) -> bool:
    """Whether only the reference uses what it makes."""
    bound = bound_names([statement])
    inside = set(statements_in([statement, *moved]))
    outside = read_names(each for each in statements_in(loop.block) if each not in inside and not blocks_of(each))
    is_private = bool(bound & (read_names(moved) | expected)) and not (bound - expected) & outside
    is_random = any(re.match("rand|uniform|normal", last_name(call.func)) for call in calls_in(statement))
    return is_private and not is_random and not inside & set(flow.launches)


def wrap_library_assertions(loop: Loop) -> Block:
    """A function for each `assert_close` that could not be written inline."""
    functions: Block = []

    def wrapped(statement: ast.stmt) -> Block:
        call = bare_call(statement)
        if call is None or last_name(call.func) not in CLOSENESS_ASSERTIONS:
            return [statement]
        function, use = _function(f"compare#{len(functions)}", [statement])
        functions.append(function)
        return [placed(ast.Expr(use), statement)]

    loop.block = rewritten(loop.block, wrapped)
    return functions


def _function(name: str, body: Block) -> tuple[ast.stmt, ast.Call]:
    free = free_names(body)
    parameters = [each for each in _in_order(body) if each in free and is_local(each)]
    function = ast.parse("def f(): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.name, function.body, function.args.args, function.lineno = (
        name,
        body,
        [ast.arg(each) for each in parameters],
        0,
    )
    return function, ast.Call(load(name), [load(each) for each in parameters], [])


def _in_order(body: Block) -> list[str]:
    return list(dict.fromkeys(name.id for name in outer_references(body)))


def with_short_docstring(text: str) -> str:
    """A function whose docstring is cut to its first sentence."""
    module = cst.parse_module(text)
    function = module.body[0]
    docstring = function.get_docstring() if isinstance(function, cst.FunctionDef) else None
    if not isinstance(function, cst.FunctionDef) or not docstring or not isinstance(function.body, cst.IndentedBlock):
        return text
    line = function.body.body[0]
    if "\n" not in docstring and "\n" not in module.code_for_node(line).strip():
        return text
    paragraph = " ".join(docstring.split("\n\n")[0].split())
    sentence = re.split(r"(?<=[.。])\s", paragraph)[0]
    sentence = sentence if len(sentence) <= 100 else docstring.split("\n")[0].strip()
    quoted = ast.unparse(ast.Module([ast.Expr(ast.Constant(sentence))], []))
    return module.with_deep_changes(line, body=[cst.Expr(cst.parse_expression(quoted))]).code
