"""Turns the ways in which a test notes a failure (`ok &= ...`, `failed.append(...)`) into assertions."""

import ast
import re
from collections.abc import Sequence

from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import read_names, root_name, same_scope
from tl_lint.readers.torch.comparisons import FLAG_COMPARERS

from .suite import Suite
from .trees import RESULT, Block, assigned_name, is_local, last_name, negated, placed, spelling, walk

_BAD = re.compile(r"fail|bad|err|mismatch|wrong|broken|problem", re.IGNORECASE)
_GOOD = re.compile(r"ok|pass|good|success|match|correct", re.IGNORECASE)
_FLAG_CALLS = {"all", "any", "bool", *FLAG_COMPARERS}
_STOPS = ("pytest.fail", "pytest.skip", "pytest.xfail")
_EXITS = ("sys.exit", "exit", "quit")


def failure(origin: ast.AST, message: ast.expr | None = None) -> ast.Assert:
    return placed(ast.Assert(ast.Constant(False), message), origin)


class Verdicts:
    def __init__(self, suite: Suite, block: Block) -> None:
        self.suite, self.block = suite, block

    def is_flag(
        self, node: ast.expr, block: Sequence[ast.stmt] | None = None, key: object = None, depth: int = 6
    ) -> bool:
        """Whether it is a truth value. With a `key`, whether that item of it is."""
        block = self.block if block is None else block

        def again(inner: ast.expr, key: object = None, block: Sequence[ast.stmt] = block) -> bool:
            return depth > 0 and self.is_flag(inner, block, key, depth - 1)

        if isinstance(node, ast.Name):
            definitions = _definitions(node.id, block)
            return any(
                again(value, key if at is None else at) for value, at in definitions if at is None or key is None
            )
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            return key is None and again(node.value, node.slice.value)
        if isinstance(node, ast.Call) and (function := self._function(node)):
            returned = (each.value for each in same_scope(function.body) if isinstance(each, ast.Return))
            return any(value and again(value, key, function.body) for value in returned)
        if isinstance(node, ast.Tuple) and isinstance(key, int):
            return -len(node.elts) <= key < len(node.elts) and again(node.elts[key])
        if isinstance(node, ast.Dict):
            return any(
                getattr(name, "value", None) == key and again(value)
                for name, value in zip(node.keys, node.values, strict=True)
            )
        if key is not None:
            return False
        if isinstance(node, ast.Call):
            is_item = isinstance(node.func, ast.Attribute) and node.func.attr == "item" and again(node.func.value)
            return is_item or last_name(node.func) in _FLAG_CALLS
        if isinstance(node, ast.BinOp):
            return isinstance(node.op, ast.BitAnd) and again(node.left)
        if isinstance(node, ast.UnaryOp):
            return isinstance(node.op, ast.Not)
        return isinstance(node, (ast.Compare, ast.BoolOp)) or isinstance(getattr(node, "value", None), bool)

    def _function(self, call: ast.Call) -> ast.FunctionDef | None:
        symbols = self.suite.symbols(self.suite.source, [call.func]) if isinstance(call.func, ast.Name) else []
        node = self.suite.carrier.closure(symbols[0])[0].node if symbols else None
        return node if isinstance(node, ast.FunctionDef) else None

    def with_returns(self, statement: ast.stmt) -> Block:
        """An exit is followed by a `return`, since nothing after it runs."""
        call = bare_call(statement)
        is_exit = call and self.suite.library_path(call.func) in _EXITS
        return [statement, placed(ast.Return(None), statement)] if is_exit else [statement]

    def outcome(self, value: ast.expr | None, origin: ast.stmt) -> Block:
        """The assertion that a returned or collected value stands for."""
        if isinstance(value, ast.IfExp):
            arms = self.outcome(value.body, origin), self.outcome(value.orelse, origin)
            return [placed(ast.If(value.test, *arms), origin)]
        if isinstance(value, ast.Constant) and type(value.value) is int:  # an exit status
            return [failure(origin)] if value.value else []
        parts: list[ast.expr] = value.values if isinstance(value, ast.Dict) else getattr(value, "elts", [value])
        if isinstance(value, (ast.Name, ast.Call)) and self.is_flag(value, key=0):
            parts = [ast.Subscript(value, ast.Constant(0), ast.Load())]
        flag = next((part for part in parts if part and self.is_flag(part)), None)
        return [placed(ast.Assert(flag), origin)] if flag else []

    def asserted(self, outer: set[str], results: set[str], by_markers: bool) -> Block:
        """`outer` are the variables from around the case, and `results` those that depend on a launch.

        With `by_markers`, printing FAIL counts as failing.
        """
        consumed = set()
        for statement in statements_in(self.block):
            if not self._is_print(statement) and not _is_discarded(statement):
                consumed |= read_names(heads_of(statement)) - {_updated_name(statement)}
        self._outer, self._results, self._consumed, self._by_markers = outer, results, consumed, by_markers
        return self._signals(self.block, None)

    def _signals(self, block: Block, guard: ast.expr | None) -> Block:
        """`guard` is the innermost condition on the results under which the block runs."""
        result: Block = []
        for statement in block:
            if isinstance(statement, ast.If):
                test = statement.test
                judges = bool(read_names([test]) & self._results) or self.suite.reaches_kernel(test)
                counts_passes = judges and any(map(self._counts_a_pass, statement.body)) and self.is_flag(test)
                statement.body = self._signals(statement.body, test if judges else guard)
                statement.orelse = self._signals(statement.orelse, ast.UnaryOp(ast.Not(), test) if judges else guard)
                if counts_passes and not statement.orelse:
                    statement.orelse = [failure(statement)]
            else:
                for inner in blocks_of(statement):
                    inner[:] = self._signals(inner, None)
            result += self._signal(statement, guard)
        return result

    def _signal(self, statement: ast.stmt, guard: ast.expr | None) -> Block:
        call = bare_call(statement)
        if isinstance(statement, ast.Raise) or (call and self.suite.library_path(call.func) in _STOPS):
            raised = statement.exc if isinstance(statement, ast.Raise) else call
            return [failure(statement, next(iter(getattr(raised, "args", ())), None))]
        if call and self.suite.library_path(call.func) in _EXITS:
            return [placed(ast.Assert(negated(status)), statement) for status in call.args[:1]]
        if self._by_markers and (marked := self._marked(statement, guard)):
            return marked
        if self._is_print(statement):
            return []
        if self._by_markers and call and self._function(call):  # a checker that only prints its verdict
            return self.outcome(call, statement) or [statement]
        if isinstance(statement, ast.Expr) and _is_discarded(statement):
            return self.outcome(statement.value, statement)
        name = _updated_name(statement)
        if name is None or name in self._consumed:
            return [statement]
        signal = self._update(statement, spelling(name), name in self._outer or not is_local(name), guard)
        return [statement] if signal is None else signal

    def _update(self, statement: ast.stmt, name: str, is_outer: bool, guard: ast.expr | None) -> Block | None:
        """What the change of a variable that the case never reads says about the case."""
        is_bad = bool(_BAD.search(name))
        value = _added_value(statement)
        is_result = isinstance(value, ast.Name) and spelling(value.id) == RESULT
        if isinstance(statement, ast.Assign) and assigned_name(statement) and not is_result:
            if (
                isinstance(value, ast.Constant)
                and guard
                and value.value is is_bad
                and (is_outer or is_bad or _GOOD.search(name))
            ):
                return [failure(statement)]
            if isinstance(value, (ast.BoolOp, ast.BinOp)) and is_outer and self.is_flag(value):
                operands = value.values if isinstance(value, ast.BoolOp) else [value.left, value.right]
                others = [each for each in operands if last_name(each) != name]
                return [placed(ast.Assert(negated(each) if is_bad else each), statement) for each in others]
            return None
        if value is None:
            return None
        if isinstance(statement, ast.AugAssign) and isinstance(statement.op, (ast.BitAnd, ast.BitOr)):
            return [placed(ast.Assert(value if isinstance(statement.op, ast.BitAnd) else negated(value)), statement)]
        if guard and (
            is_bad or (isinstance(guard, ast.UnaryOp) and self.is_flag(guard.operand) and name == "collected")
        ):
            return [failure(statement)]
        if isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not):
            return [placed(ast.Assert(value.operand), statement)]
        if isinstance(value, ast.IfExp) and [getattr(arm, "value", 0) for arm in (value.body, value.orelse)] == [1, 0]:
            return [placed(ast.Assert(negated(value.test) if is_bad else value.test), statement)]
        if isinstance(value, ast.Constant) and not isinstance(value.value, bool):
            return []
        found = self.outcome(value, statement) if not is_bad or isinstance(value, ast.IfExp) else []
        return found if found or is_outer or name in ("results", "collected") else None

    def _counts_a_pass(self, statement: ast.stmt) -> bool:
        name = _updated_name(statement) or ""
        is_good = _GOOD.search(spelling(name)) and not _BAD.search(name)
        return bool(is_good) and name not in self._consumed and not isinstance(statement, ast.Assign)

    def _is_print(self, statement: ast.stmt) -> bool:
        call = bare_call(statement)
        path = self.suite.library_path(call.func) if call else ""
        return path == "print" or path.startswith(("logging.", "traceback.", "sys.std", "warnings.warn"))

    def _marked(self, statement: ast.stmt, guard: ast.expr | None) -> Block:
        for node in walk(heads_of(statement)):
            if isinstance(node, ast.IfExp) and _says_fail(node.body) != _says_fail(node.orelse):
                return [placed(ast.Assert(negated(node.test) if _says_fail(node.body) else node.test), statement)]
        return [failure(statement)] if guard and self._is_print(statement) and _says_fail(statement) else []


def _says_fail(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Constant) and "FAIL" in str(each.value).upper() for each in ast.walk(node))


def _is_discarded(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Name)


def _updated_name(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.AugAssign):
        return root_name(statement.target)
    if isinstance(statement, ast.Assign) and not isinstance(statement.targets[0], (ast.Tuple, ast.List)):
        is_tensor_write = isinstance(statement.targets[0], ast.Subscript) and not _is_scalar_like(statement.value)
        return None if is_tensor_write else root_name(statement.targets[0])
    call = bare_call(statement)
    return root_name(call.func) if call and last_name(call.func) in ("append", "add") and len(call.args) == 1 else None


def _is_scalar_like(value: ast.expr) -> bool:
    return isinstance(value, (ast.Name, ast.Tuple))


def _added_value(statement: ast.stmt) -> ast.expr | None:
    call = bare_call(statement)
    return call.args[0] if call else getattr(statement, "value", None)


def _definitions(name: str, block: Sequence[ast.stmt]) -> list[tuple[ast.expr, int | None]]:
    """Each value that a variable is given, with its position if it is unpacked from that value."""
    found: list[tuple[ast.expr, int | None]] = []
    for statement in statements_in(block):
        for target in statement.targets if isinstance(statement, ast.Assign) else ():
            names = [getattr(each, "id", "") for each in getattr(target, "elts", [target])]
            if name in names and isinstance(statement, ast.Assign):
                found.append((statement.value, names.index(name) if hasattr(target, "elts") else None))
    return found
