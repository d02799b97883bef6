"""The line by which a script says that it passed, whether a check can still follow it, and what decides it."""

import ast
import re
from collections.abc import Iterator

from tl_lint.readers.operator_folders.outline import Function, callee, constant, returned_values, within
from tl_lint.readers.operator_folders.script import BLOCKING_LEVELS, EXITS, Script

# What examples/bench_test.sh of tilelang-ascend looks for, whatever the exit status.
SUCCESS = re.compile(r"kernel output match!?|test passed!", re.IGNORECASE)
NEAR_SUCCESS = re.compile(r"(?:all (?:the )?)?(?:kernel )?tests? (?:have )?passed\b[.!]*", re.IGNORECASE)

_PRINTERS = ("print", "info", "write", "warning", "success")


def printed(script: Script, pattern: re.Pattern[str]) -> list[tuple[ast.Call, ast.Constant]]:
    """Each call that prints matching text, with the literal that holds it."""
    found = []
    for call in script.calls_to(*_PRINTERS):
        named = [script.variables.get(argument.id) for argument in call.args if isinstance(argument, ast.Name)]
        for literal in within([*call.args, *filter(None, named)], ast.Constant):
            if isinstance(literal.value, str) and pattern.search(literal.value):
                found.append((call, literal))
                break
    return found


def dropped_verdicts(script: Script) -> list[ast.Call]:
    """The calls whose result alone says whether an L0 or L1 case passed, and that stand as statements."""
    levels = script.level_functions(BLOCKING_LEVELS)
    deciders = [*levels, *filter(None, [script.functions.get("check_precision")])]
    return [
        call
        for function in deciders
        if _only_returns_verdict(script, function)
        for call in script.calls_to(function.name)
        if isinstance(script.parents[call], ast.Expr)
        and (function in levels or script.function_of(call) in script.reach(*levels))
    ]


def _only_returns_verdict(script: Script, function: Function) -> bool:
    can_be_false = any(
        not isinstance(value, ast.Constant) or value.value is False for value in returned_values(function)
    )
    keeps_record = any(callee(call) == "append" for call in within([function], ast.Call)) or any(
        within([function], ast.Global)
    )
    return can_be_false and not keeps_record and not script.can_fail(*script.reach(function))


def failing_statements(script: Script, function: Function) -> list[ast.stmt]:
    """The checks that stand directly in the function's own block."""
    return [
        each for each in function.body if isinstance(each, ast.Assert | ast.If | ast.Expr) and script.can_fail(each)
    ]


def check_after(script: Script, call: ast.Call) -> ast.stmt | None:
    """A statement that can still check a result once `call` has run."""
    pending, seen = [(script.statement_of(call), any(within([call], ast.IfExp)))], set()
    while pending:
        start, is_conditional = pending.pop()
        later = _later_in_function(script, start, is_conditional)
        if isinstance(later, ast.stmt):
            return later
        function = next((outer for outer in script.ancestors(start) if isinstance(outer, Function)), None)
        if later and function and function not in seen:
            seen.add(function)
            for caller in script.calls_to(function.name):
                if _is_repeated(script, caller) and script.compares(function):
                    return script.statement_of(caller)
                pending.append((script.statement_of(caller), True))  # the callee has given its own verdict
    return None


def _is_repeated(script: Script, call: ast.Call) -> bool:
    return any(isinstance(outer, ast.ListComp | ast.GeneratorExp | ast.DictComp) for outer in script.ancestors(call))


def _later_in_function(script: Script, start: ast.stmt, is_conditional: bool) -> ast.stmt | bool:
    """A later check, or else whether control returns to the caller. Under an `if`, the verdict is taken as known."""
    leaves_loop = False
    conditions: list[ast.expr] = []
    for node in _enclosing(script, start):
        block = script.block_of(node)
        for later in block[block.index(node) + 1 :] if isinstance(node, ast.stmt) and not leaves_loop else ():
            if isinstance(later, Function | ast.ClassDef) or _excludes(conditions, later):
                continue
            if _checks(script, later) or (not is_conditional and _fails_conditionally(script, later)):
                return later
            if isinstance(later, ast.Return | ast.Raise) or _is_exit(script, later):
                return isinstance(later, ast.Return)
            if isinstance(later, ast.Break):
                leaves_loop = True
                break
        parent = script.parents[node]
        if isinstance(parent, ast.For | ast.While) and block is parent.body:
            if not leaves_loop and not _runs_once(script, parent) and script.compares(*block):
                return parent
            leaves_loop = False
        elif isinstance(parent, ast.If) and parent is not script.guard:
            is_conditional = True
            conditions += [parent.test] if block is parent.body else []
    return True


def _runs_once(script: Script, loop: ast.For | ast.While) -> bool:
    cases = getattr(loop, "iter", None)
    if isinstance(cases, ast.Name) and sum(name.id == cases.id for name in script.all(ast.Name)) == 2:
        cases = script.variables.get(cases.id)  # assigned once, and used only here
    return (
        isinstance(cases, ast.List | ast.Tuple) and len(cases.elts) == 1 and not isinstance(cases.elts[0], ast.Starred)
    )


def _enclosing(script: Script, start: ast.stmt) -> Iterator[ast.AST]:
    for node in (start, *script.ancestors(start)):
        if isinstance(node, Function | ast.ClassDef | ast.Module):
            return
        yield node


def _checks(script: Script, statement: ast.stmt) -> bool:
    """Only what runs a comparison counts: a condition on a result that is already there does not."""
    called = [call for call in within([statement], ast.Call) if callee(call) not in _PRINTERS]
    return script.compares(*(call.func if callee(call) in script.functions else call for call in called))


def _fails_conditionally(script: Script, statement: ast.stmt) -> bool:
    is_exit_by_result = _is_exit(script, statement) and any(within([statement], ast.IfExp))
    return (isinstance(statement, ast.Assert | ast.If) or is_exit_by_result) and script.can_fail(statement)


def _is_exit(script: Script, statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and script.called(call) in EXITS


def _excludes(conditions: list[ast.expr], later: ast.stmt) -> bool:
    """Whether `later` is another arm of a dispatch such as `if level == "l0"`, `if level == "l1"`."""
    if not isinstance(later, ast.If) or later.orelse:
        return False
    subject, value = _equality(later.test)
    return bool(subject) and any(other == subject and held != value for other, held in map(_equality, conditions))


def _equality(test: ast.expr) -> tuple[str, object]:
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq) and constant(test.comparators[0]) is not None:
        return ast.dump(test.left), constant(test.comparators[0])
    return "", None
