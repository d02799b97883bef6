"""Turns a case into one block: its runners inlined, with no `try`, `return` or `continue` around the launch."""

import ast
import copy
from collections.abc import Callable, Sequence

from tl_lint.python.scope import Scope
from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import (
    COMPREHENSIONS,
    bound_names,
    declared_names,
    defaults_of,
    parameters_of,
    same_scope,
)

from .loaders import without_loaders, without_module_aliases
from .suite import Suite
from .trees import (
    LOOPS,
    RESULT,
    Block,
    assignment,
    calls_in,
    is_local,
    is_optional_import,
    last_name,
    load,
    placed,
    rename,
    replace,
    rewritten,
    spelling,
    unguarded,
)

_HARMLESS_DECORATORS = ("pytest.", "torch.no_grad", "torch.inference_mode", "unittest.", "staticmethod")
_DEPTH = 8

Exit = Callable[[ast.stmt], Block]


class Flattener:
    """`parameters` are the variables that stand for parameters and for the cells of a row."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self.functions = dict(suite.functions)
        self.parameters: set[str] = set()
        self.inlined: set[int] = set()  # the lines of the functions that were copied
        self.judged: set[tuple[object, ...]] = set()  # the positions of the decisions that some case enforces
        self._is_runner: dict[ast.FunctionDef, bool] = {}
        self._launchers: set[str] = set()  # local functions and variables that lead to the operator

    def launches(self, *nodes: ast.AST) -> bool:
        """Whether running this code reaches the operator."""
        running = [node for node in nodes if not isinstance(node, (ast.FunctionDef, ast.ClassDef))]
        return any(calls_in(*running)) and self._mentions_operator(running)

    def _mentions_operator(self, nodes: Sequence[ast.AST]) -> bool:
        called = {call.func.id for call in calls_in(*nodes) if isinstance(call.func, ast.Name)}
        return bool(called & self._launchers) or self.suite.reaches_kernel(*nodes)

    def note_launchers(self, block: Sequence[ast.stmt]) -> None:
        for statement in statements_in(block):
            if isinstance(statement, ast.FunctionDef) and is_local(statement.name):
                self.functions[statement.name] = statement
            if isinstance(statement, (ast.FunctionDef, ast.Assign)):
                aliases = isinstance(statement, ast.Assign) and getattr(statement.value, "id", "") in self._launchers
                if aliases or self._mentions_operator([statement]):
                    self._launchers |= bound_names([statement])

    def localised(self, body: Sequence[ast.stmt], parameters: Sequence[str] = ()) -> tuple[Block, dict[str, str]]:
        """A copy whose variables are unique, and their new names."""
        holder = ast.Module(copy.deepcopy([*body]), [])
        declared = declared_names(holder.body)
        # Imports move to the top of the example, so their fallbacks cannot run.
        block = rewritten(holder.body, lambda each: unguarded(each) if is_optional_import(each) else [each])
        block = rewritten(without_loaders(block, self.suite), _simplified)
        names = {
            name: self.suite.local(spelling(name)) for name in sorted({*bound_names(block), *parameters} - declared)
        }
        rename(block, names)
        block = without_module_aliases(block, self.suite)
        self.note_launchers(block)
        return block, names

    def runner(self, call: ast.Call) -> ast.FunctionDef | None:
        """The function of the test file that this call runs, if it leads to the operator and can be inlined."""
        function = self.functions.get(getattr(call.func, "id", ""))
        if function is None or not self._mentions_operator([ast.Call(call.func, [], [])]):
            return None
        if function not in self._is_runner:
            self._is_runner[function] = self.can_inline(function)
        return function if self._is_runner[function] else None

    def can_inline(self, function: ast.FunctionDef) -> bool:
        decorators = (each.func if isinstance(each, ast.Call) else each for each in function.decorator_list)
        is_plain = all(self.suite.library_path(each).startswith(_HARMLESS_DECORATORS) for each in decorators)
        nodes = list(same_scope(function.body))
        is_factory = any(isinstance(node, ast.FunctionDef) and node.decorator_list for node in nodes)
        return is_plain and not is_factory and not any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes)

    def runner_calls(self, statement: ast.stmt) -> list[ast.Call]:
        heads = [] if isinstance(statement, (ast.While, ast.FunctionDef)) else heads_of(statement)
        return [node for node in same_scope(heads) if isinstance(node, ast.Call) and self.runner(node)]

    def instance(self, function: ast.FunctionDef, call: ast.Call, scope: Scope) -> tuple[Block, Block]:
        """The assignments that give a copy of the function its arguments, and the body of that copy."""
        arguments = self._arguments(function, call, scope)
        self.inlined.add(function.lineno)
        body, names = self.localised(function.body, [each.arg for each in parameters_of(function.args)])
        self.parameters.update(names[name] for name in arguments)
        bindings: Block = [assignment(names[name], copy.deepcopy(value), call) for name, value in arguments.items()]
        self.note_launchers([*bindings, *body])
        block = without_module_aliases([*bindings, *body], self.suite)
        return [each for each in block if each in bindings], [each for each in block if each not in bindings]

    def _arguments(self, function: ast.FunctionDef, call: ast.Call, scope: Scope) -> dict[str, ast.expr]:
        positional: list[ast.expr] = []
        for node in call.args:
            positional += self._spread(node.value, scope).values() if isinstance(node, ast.Starred) else [node]
        named: dict[str, ast.expr] = {}
        for keyword in call.keywords:
            given = {keyword.arg: keyword.value} if keyword.arg else self._spread(keyword.value, scope)
            named.update({str(key): value for key, value in given.items()})
        signature = function.args
        order = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        known = defaults_of(signature) | dict(zip(order, positional, strict=False)) | named
        arguments = {
            name: known[name] for name in (*order, *(each.arg for each in signature.kwonlyargs)) if name in known
        }
        if signature.vararg:
            arguments[signature.vararg.arg] = ast.Tuple(positional[len(order) :], ast.Load())
        if signature.kwarg:
            rest = {name: value for name, value in named.items() if name not in arguments}
            arguments[signature.kwarg.arg] = ast.Dict([*map(ast.Constant, rest)], [*rest.values()])
        return arguments

    def _spread(self, node: ast.expr, scope: Scope) -> dict[int | str, ast.expr]:
        value = self.suite.evaluate(node, scope)
        elements = None if getattr(value, "vague", False) else self.suite.machine.elements(value)
        if elements is None:
            raise self.suite.refusal(node, "the arguments that are unpacked here cannot be worked out")
        keys = [*value] if isinstance(value, dict) else range(len(elements))
        return {key: ast.Subscript(copy.deepcopy(node), ast.Constant(key), ast.Load()) for key in keys}

    def flattened(self, block: Sequence[ast.stmt], scope: Scope, depth: int = 0) -> Block:
        """Changes the statements in place. `scope` serves only to count what `*row` unpacks."""
        result: Block = []
        for statement in block:
            if isinstance(statement, ast.Try) and self._only_reports(statement):
                result += self.flattened(unguarded(statement), scope, depth)
                continue
            while depth < _DEPTH and (calls := self.runner_calls(statement)):
                innermost = next(call for call in calls if not set(calls) & set(calls_in(call)) - {call})
                function = self.runner(innermost)
                assert function
                result += self.inlined_call(function, innermost, statement, scope, depth)
            for inner in blocks_of(statement):
                inner[:] = self.flattened(inner, scope, depth)
            if isinstance(statement, ast.Assign) and not self.launches(statement):
                self.suite.execute(statement, scope)
            result.append(statement)
        return result

    def inlined_call(
        self, function: ast.FunctionDef, call: ast.Call, statement: ast.stmt, scope: Scope, depth: int = 0
    ) -> Block:
        """What must run before the statement, in which a variable takes the place of the call."""
        name = self.suite.local(RESULT)
        bindings, body = self.instance(function, call, scope)
        body = self.flattened([*bindings, *body, placed(ast.Return(None), call)], scope, depth + 1)
        replace(statement, lambda node: load(name) if node is call else None)

        def returning(exit_: ast.stmt) -> Block:
            return [assignment(name, getattr(exit_, "value", None) or ast.Constant(None), exit_)]

        self._launchers.add(name)
        return self.structured(body, (ast.Return,), returning)

    def _only_reports(self, statement: ast.Try) -> bool:
        """Whether its handlers turn an exception into a failed case, and do not recover from it."""
        handling = [each for handler in statement.handlers for each in statements_in(handler.body)]
        leaves = (ast.Return, ast.Raise, ast.Continue, ast.Break)
        prints = any(last_name(call.func) in ("print", "append", "fail") for call in calls_in(*handling))
        is_check = any(isinstance(each, ast.Assert) for each in statement.body) or any(
            map(self.suite.can_raise, calls_in(*statement.body))
        )
        return (
            self.launches(*statement.body) or is_check or prints or any(isinstance(each, leaves) for each in handling)
        )

    def structured(self, block: Block, exits: tuple[type[ast.stmt], ...], leave: Exit) -> Block:
        """The block without its `exits`: what would follow one moves into the arms that do not take it."""
        for at, statement in enumerate(block):
            if isinstance(statement, exits):
                return [*block[:at], *leave(statement)]
            if not _exits([statement], exits):
                continue
            rest = block[at + 1 :]
            if isinstance(statement, ast.If):
                statement.body = self.structured([*statement.body, *copy.deepcopy(rest)], exits, leave)
                statement.orelse = self.structured([*statement.orelse, *rest], exits, leave)
            elif isinstance(statement, ast.With):
                statement.body = self.structured([*statement.body, *rest], exits, leave)
            elif isinstance(statement, LOOPS) and self._has_simple_returns(statement):
                statement.body = rewritten(
                    statement.body,
                    lambda each: [*leave(each), placed(ast.Break(), each)] if isinstance(each, ast.Return) else [each],
                )
                statement.orelse = self.structured([*statement.orelse, *rest], exits, leave)
            else:
                raise self.suite.refusal(
                    statement, "the case leaves this statement early, in a way that cannot be inlined"
                )
            return block[: at + 1]
        return block

    def _has_simple_returns(self, loop: ast.For | ast.While) -> bool:
        inner = [each for each in statements_in(loop.body) if isinstance(each, LOOPS)]
        return not _exits(loop.body, (ast.Break,)) and not _exits([*inner], (ast.Return,))


def _exits(block: Block, exits: tuple[type[ast.stmt], ...]) -> bool:
    for statement in block:
        own = tuple(each for each in exits if each is ast.Return) if isinstance(statement, LOOPS) else exits
        if isinstance(statement, exits) or any(_exits(inner, own) for inner in blocks_of(statement)):
            return True
    return False


def _simplified(statement: ast.stmt) -> Block:
    if isinstance(statement, (ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.Pass)):
        return []
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return []
    if isinstance(statement, ast.AnnAssign):
        return [assignment(statement.target, statement.value, statement)] if statement.value else []
    call = bare_call(statement)
    if call and last_name(call.func) == "assertTrue" and call.args:
        return [placed(ast.Assert(call.args[0]), statement)]
    if call and last_name(call.func) == "assertEqual" and len(call.args) > 1:
        return [placed(ast.Assert(ast.Compare(call.args[0], [ast.Eq()], [call.args[1]])), statement)]
    if isinstance(statement, ast.With) and any(
        last_name(call.func) == "subTest" for call in calls_in(*statement.items)
    ):
        return statement.body
    return [statement]


def as_loop(statement: ast.stmt, flattener: Flattener) -> Block | None:
    """The loop that a statement with a comprehension over cases amounts to."""
    found = (node for node in same_scope(heads_of(statement)) if isinstance(node, COMPREHENSIONS))
    node = next((each for each in found if flattener.launches(each)), None)
    if node is None or not any(flattener.runner(call) for call in calls_in(node)):
        return None
    element = node.value if isinstance(node, ast.DictComp) else node.elt
    collection = flattener.suite.local("results" if flattener.launches(element) else "collected")
    body: Block = [ast.Expr(ast.Call(ast.Attribute(load(collection), "append", ast.Load()), [element], []))]
    for generator in reversed(node.generators):
        for test in reversed(generator.ifs):
            body = [ast.If(test, body, [])]
        body = [ast.For(generator.target, generator.iter, body, [], lineno=1)]
    body = copy.deepcopy([placed(body[0], node)])
    names = bound_names(generator.target for generator in node.generators)
    rename(body, {name: flattener.suite.local(name) for name in sorted(names)})
    return body
