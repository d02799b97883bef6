"""Puts the statements of a case into a regular form."""

import ast

from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import bound_names, changed_names, read_names, same_scope
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.readers.torch.references import names_a_reference

from .dataflow import Dataflow, sliced
from .suite import Suite
from .trees import Block, assignment, last_name, load, replace, rewritten, without

_BOOKKEEPING = ("disable_cache", "clear_cache", "print")
_TRANSFERS = ("cpu", "detach", "float", "double", "numpy")


def with_named_operands(statement: ast.stmt, flow: Dataflow) -> Block:
    """Gives a variable to each tensor that is compared, and to each call of a reference."""
    suite = flow.suite
    if blocks_of(statement) or isinstance(statement, ast.FunctionDef):
        return [statement]
    calls = [node for node in same_scope([statement]) if isinstance(node, ast.Call)]
    operands: list[ast.expr] = []
    for call in calls:
        is_checker = bool(suite.symbols(suite.source, [call.func])) and isinstance(call.func, ast.Name)
        compares = is_checker or last_name(call.func) in COMPARERS or "assert" in last_name(call.func)
        if names_a_reference(last_name(call.func)) and is_checker and not suite.can_raise(call):
            is_compared_here = isinstance(statement, ast.Assert) or flow.reads_values(statement)
            operands += [call] if is_compared_here and not flow.reads_values(call) else []
        elif (
            compares
            and not _launches(call.func, flow)
            and any(flow.reads_values(each) or _launches(each, flow) for each in call.args[:2])
        ):
            operands += [each for each in call.args[:2] if not _is_named(each) and not isinstance(each, ast.Starred)]
    named: Block = []
    for operand in operands:
        if any(node is operand for node in ast.walk(statement)):
            is_result = flow.reads_values(operand) or _launches(operand, flow)
            name = suite.local("y" if is_result and not named else "ref")
            named.append(assignment(name, operand, statement))
            replace(statement, dict[ast.AST, ast.AST]({operand: load(name)}).get)
    return [*named, statement]


def _launches(node: ast.expr, flow: Dataflow) -> bool:
    return bool(read_names([node]) & flow.kernels) or flow.suite.reaches_kernel(node)


def _is_named(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr in _TRANSFERS and _is_named(node.func.value)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return _is_named(node.value)
    if isinstance(node, ast.Call):
        return last_name(node.func).startswith("is")  # a mask, such as `torch.isnan(y)`
    return not isinstance(node, (ast.Subscript, ast.BinOp, ast.Attribute))


def trimmed(suite: Suite, block: Block) -> Block:
    """Without what follows the last assertion, such as a benchmark, and without what nothing needs."""
    flow = Dataflow(suite, block)

    def checks(statement: ast.stmt) -> bool:
        return isinstance(statement, ast.Assert) or flow.is_judgement(statement)

    last = max(at for at, each in enumerate(block) if any(map(checks, statements_in([each]))))
    block = rewritten(
        block[: last + 1], lambda each: [] if _is_bookkeeping(each, suite) and not checks(each) else [each]
    )
    essential = {*flow.launches, *filter(checks, statements_in(block))}
    while True:
        block = sliced(block, essential)
        needed = {name for each in statements_in(block) for name in read_names(heads_of(each)) - _tallies(each)}
        idle = {each for each in statements_in(block) if _tallies(each) - needed and each not in essential}
        if not idle:
            return block
        block = without(block, idle)


def _tallies(statement: ast.stmt) -> set[str]:
    """The variable that it only adds to: a count of cases, or a list of timings."""
    if isinstance(statement, ast.AugAssign) and isinstance(statement.value, ast.Constant):
        return bound_names([statement])
    call = bare_call(statement)
    return changed_names([statement]) if call and last_name(call.func) in ("append", "add_argument") else set()


def _is_bookkeeping(statement: ast.stmt, suite: Suite) -> bool:
    call = bare_call(statement)
    if call is None:
        return isinstance(statement, ast.Expr)
    return last_name(call.func) in _BOOKKEEPING or suite.library_path(call.func).startswith("sys.path")
