"""Finds the cases of a test file: each one a row of values and the block that it runs."""

import ast
import copy
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from tl_lint.python.objects import Instance
from tl_lint.python.operators import truth
from tl_lint.python.syntax.blocks import blocks_of, statements_in
from tl_lint.python.syntax.names import bound_names, read_names, same_scope

from ..common.results import Refusal
from .build import Case, NoCheck, Setting, build_case
from .flatten import Flattener, as_loop
from .loaders import note_loaded_modules, without_loaders
from .outline import OTHER, level_in, script_of, setup_of, tests_of
from .suite import Suite, loads_module
from .trees import Block, assigned_name, assignment, calls_in, load, placed, spelling, walk
from .verdicts import stray_verdict

MAX_ROWS = 48  # of one list
_DEPTH = 6


class Found(NamedTuple):
    cases: list[Case]
    setup: Block  # what the script sets before any case: seeds and defaults
    obstacles: dict[str | None, Refusal]  # why a case of each level had to be passed over


def find_cases(suite: Suite, operator: str) -> Found:
    note_loaded_modules(suite)
    finder = _Finder(suite, operator)
    finder.search_script()
    finder.search_tests()
    unique = {case.identity: case for case in reversed(finder.cases)}
    cases = [case for case in finder.cases if unique[case.identity] is case]
    return Found(cases, setup_of(suite), finder.obstacles)


class _Finder:
    def __init__(self, suite: Suite, operator: str) -> None:
        self.suite, self.flattener, self.operator = suite, Flattener(suite), operator
        self.cases: list[Case] = []
        self.obstacles: dict[str | None, Refusal] = {}
        self._entered: set[int] = set()  # the lines of the functions whose cases have been looked for
        self._blocked = 0  # cases that could not be read
        self._shared = {statement.lineno for statement in setup_of(suite)}
        self._option: str | None = None  # the value given to `--level`

    def search_script(self) -> None:
        block, _ = self.flattener.localised(script_of(self.suite))
        has_option = '"--level"' in self.suite.source.text.replace("'", '"')
        for self._option in ("l0", "l1") if has_option else (None,):
            self._visit(block, Setting([], {}, None, self.suite.scope()), 0)
        self._option = None

    def search_tests(self) -> None:
        """The test functions that running the script did not lead to."""
        for function, owner in tests_of(self.suite):
            node = function.node
            if (
                isinstance(node, ast.FunctionDef)
                and node.lineno not in self._entered
                and (self.suite.reaches_kernel(node) or node.args.args or loads_module(node))
            ):
                for row in islice(product(*reversed(function.cases)), MAX_ROWS):
                    self._enter_test(node, {name: value for cells in row for name, value in cells.items()}, owner)

    def _enter_test(self, node: ast.FunctionDef, cells: dict[str, object], owner: str) -> None:
        level = self._level(node.name) or self._level(owner) or self._level_of_lists(node.decorator_list)
        if level == OTHER:
            return
        fixtures = {each.arg: self._fixture(each.arg) for each in node.args.args if each.arg not in cells}
        keywords = [ast.keyword(name, value) for name, value in fixtures.items() if value]
        scope = self.suite.scope()
        names = {name: self.suite.local(name) for name in cells}
        call = ast.Call(load(node.name), [], [*keywords, *(ast.keyword(name, load(names[name])) for name in cells)])
        without_loaders([placed(ast.Expr(call), node)], self.suite)
        scope.names.update({names[name]: value for name, value in cells.items()})
        try:
            bindings, body = self.flattener.instance(node, call, scope)
        except Refusal as refusal:
            self._note(level, refusal)
            return
        self._visit([*bindings, *body], Setting([], dict(scope.names), level, scope, node.name), 1)

    def _fixture(self, name: str) -> ast.expr | None:
        function = self.suite.functions.get(name)
        if function is None or function.args.args or any(isinstance(each, ast.Yield) for each in ast.walk(function)):
            return None
        function = self.flattener.functions[name] = copy.copy(function)
        function.decorator_list = []
        returned = function.body[-1]
        is_constant = len(function.body) == 1 and isinstance(returned, ast.Return)
        return (
            copy.deepcopy(getattr(returned, "value", None))
            if is_constant
            else placed(ast.Call(load(name), [], []), function)
        )

    def _note(self, level: str | None, refusal: Refusal) -> None:
        self.obstacles.setdefault(level, refusal)
        self._blocked += not isinstance(refusal, NoCheck)

    def _level(self, name: str) -> str | None:
        return level_in(name.replace(self.operator, "", 1))

    def _level_of_lists(self, nodes: Sequence[ast.AST]) -> str | None:
        levels = {self._level(spelling(node.id)) for node in walk(nodes) if isinstance(node, ast.Name)} - {None}
        return levels.pop() if len(levels) == 1 else None

    # The descent

    def _visit(self, block: Sequence[ast.stmt], setting: Setting, depth: int) -> bool:
        """Looks for the cases of a block, or else takes it as one. True if there is one."""
        if setting.level == OTHER:
            return False
        blocked, earlier = self._blocked, len(self.cases)
        if depth < _DEPTH and (cases := self._split(block, setting, depth)):
            if stray := stray_verdict(self.flattener, block, cases):
                self._take_together(block, setting, earlier, stray)
            return True
        if self._blocked > blocked or not self.flattener.launches(*block):
            return False
        try:
            case = build_case(self.flattener, setting, block)
        except Refusal as refusal:
            self._note(setting.level, refusal)
            return False
        self._entered |= self.flattener.inlined
        self.cases += [case] if case else []
        return True

    def _take_together(self, block: Sequence[ast.stmt], setting: Setting, earlier: int, stray: Refusal) -> None:
        """Cases that share a verdict become one."""
        try:
            case = build_case(self.flattener, setting, block)
        except Refusal:
            case = None
        if case is None:
            raise stray
        self.cases[earlier:] = [case]

    def _split(self, block: Sequence[ast.stmt], setting: Setting, depth: int) -> Block:
        """The statements in which cases were found."""
        launching = [each for each in block if self.flattener.launches(each)]
        runs = [each for each in launching if any(map(self.flattener.runner, calls_in(each)))]
        if len(runs) < 2 and not any(self._holds_cases([each]) for each in launching):
            return []
        scope = self.suite.scope(setting.scope.names)
        context, found = list(setting.context), []
        for at, statement in enumerate(block):
            here = setting._replace(context=list(context), scope=scope)
            if statement in launching and self._holds_cases([statement]):
                found += [statement] * self._descend(statement, here, depth + 1)
            elif statement in runs:
                end = next((index for index in range(at + 1, len(block)) if block[index] in launching), len(block))
                follows = [
                    each
                    for each in block[at + 1 : end]
                    if read_names([each]) & bound_names([statement]) - read_names([statement])
                ]
                found += [statement] * self._run_once(statement, follows, here, depth + 1)
            elif statement.lineno not in self._shared:
                context.append(statement)
                self._prepare(statement, here)
        return found

    def _run_once(self, statement: ast.stmt, follows: Block, setting: Setting, depth: int) -> bool:
        if isinstance(statement, (ast.If, ast.Try, ast.With)):
            return self._descend(statement, setting, depth)
        names = [spelling(getattr(call.func, "id", "")) for call in calls_in(statement) if self.flattener.runner(call)]
        level = next(filter(None, map(self._level, names)), setting.level)
        title = names[0] if names[0].startswith("test") else setting.title
        return self._visit([statement, *follows], setting._replace(level=level, title=title), _DEPTH)

    def _prepare(self, statement: ast.stmt, setting: Setting) -> None:
        self.suite.execute(statement, setting.scope)
        for name in bound_names([statement]):
            options = setting.scope.names.get(name)
            if self._option and isinstance(options, Instance) and "level" in options.members:
                options.members["level"] = self._option

    def _holds_cases(self, block: Sequence[ast.stmt], depth: int = 0) -> bool:
        """Whether it loops over launches, calls several runners, or calls a test function."""
        calls = [call for call in calls_in(*block) if self.flattener.runner(call)]
        for statement in statements_in(block):
            if isinstance(statement, ast.For) and self.flattener.launches(*statement.body):
                return True
            if not isinstance(statement, ast.FunctionDef) and as_loop(statement, self.flattener):
                return True
        functions = [function for call in calls if (function := self.flattener.runner(call))]
        return len(calls) > 1 or any(depth < _DEPTH and self._holds_cases(each.body, depth + 1) for each in functions)

    def _descend(self, statement: ast.stmt, setting: Setting, depth: int) -> bool:
        if isinstance(statement, ast.For):
            return self._rows(statement, setting, depth)
        if isinstance(statement, ast.If):
            taken = truth(self.suite.evaluate(statement.test, setting.scope))
            arms = (
                [statement.body, statement.orelse] if taken is None else [statement.body if taken else statement.orelse]
            )
            found = [self._visit(arm, setting, depth - 1) for arm in arms]
            return any(found) or taken is not None
        if blocks_of(statement):
            expects_failure = "raises" in "".join(map(ast.unparse, getattr(statement, "items", ()))).lower()
            return not expects_failure and self._visit(blocks_of(statement)[0], setting, depth - 1)
        if loop := as_loop(statement, self.flattener):
            return self._visit(loop, setting, depth - 1)
        calls = (node for node in same_scope([statement]) if isinstance(node, ast.Call))
        found = [self._call(call, statement, setting, depth) for call in calls if self.flattener.runner(call)]
        return any(found)

    def _call(self, call: ast.Call, statement: ast.stmt, setting: Setting, depth: int) -> bool:
        function = self.flattener.runner(call)
        assert function
        level = (
            self._level(spelling(function.name)) or self._level_of_lists([*call.args, *call.keywords]) or setting.level
        )
        if level == OTHER:
            return False
        self._entered.add(function.lineno)
        try:
            bindings, body = self.flattener.instance(function, call, setting.scope)
        except Refusal as refusal:
            self._note(level, refusal)
            return False
        title = function.name if function.name.startswith("test") else setting.title
        if self._holds_cases(function.body):
            return self._visit([*bindings, *body], setting._replace(level=level, title=title), depth)
        return self._visit([placed(ast.Expr(call), statement)], setting._replace(level=level, title=title), _DEPTH)

    def _rows(self, loop: ast.For, setting: Setting, depth: int) -> bool:
        level = self._level_of_lists([loop.iter]) or setting.level
        iterable = self.suite.evaluate(loop.iter, setting.scope)
        rows = self.suite.machine.elements(iterable)
        if rows is None:
            reason = "the cases of this loop cannot be worked out without running the test; write them as a list"
            self._note(level, self.suite.refusal(loop, reason))
            return False
        found = False
        written = self._written_rows(loop.iter, setting)
        for at, row in enumerate(rows[:MAX_ROWS]):
            scope = self.suite.scope(setting.scope.names)
            self.suite.machine.assign(loop.target, row, scope)
            cells = {name.id: scope.names[name.id] for name in ast.walk(loop.target) if isinstance(name, ast.Name)}
            here = setting._replace(cells=setting.cells | cells, level=level, scope=scope)
            if len(written) == len(rows) and self.suite.literal(row) is None:  # it holds a tensor, say
                here = here._replace(context=[*here.context, assignment(loop.target, written[at], loop)])
            found |= self._visit(loop.body, here, depth)
        return found

    def _written_rows(self, node: ast.expr, setting: Setting) -> list[ast.expr]:
        """The rows of a list that is written out in one place."""
        name = getattr(node, "id", "")
        statements = [*(piece.node for piece in self.suite.namespace.binders.get(name, ())), *setting.context]
        values = [getattr(each, "value", None) for each in statements if name and assigned_name(each) == name] or [node]
        is_display = len(values) == 1 and isinstance(values[0], (ast.List, ast.Tuple))
        rows: list[ast.expr] = getattr(values[0], "elts", []) if is_display else []
        return [] if any(isinstance(row, ast.Starred) for row in rows) else rows
