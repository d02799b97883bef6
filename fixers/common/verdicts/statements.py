"""Follows the output through statements, and notes where a decision on it can be observed."""

import ast
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of
from tl_lint.python.syntax.names import (
    FILLING_METHODS,
    bound_names,
    declared_names,
    parameters_of,
    read_names,
    root_name,
)
from tl_lint.python.trace import FunctionNode

from .expressions import EXITS, Expressions, called_name
from .facts import Fact, Verdict, either, merged
from .frames import Frame, Host
from .ledger import decisions_of
from .wording import is_report, named_truth, says

_DEEPEST = 12
_HARMLESS_LIBRARIES = {"torch", "torch_npu", "numpy", "tilelang", "shmem", "matplotlib", *sys.stdlib_module_names}
_JUMPS = (ast.Return, ast.Continue, ast.Break, ast.Raise)


def verdicts_in(block: Sequence[ast.stmt], host: Host, context: Any, lasting: Iterable[str] = ()) -> list[Verdict]:
    """In the order in which they run. What the block returns, or leaves in a `lasting` variable, is observed."""
    reader = _Reader(host, Frame(context, own=bound_names(block), lasting={*lasting}))
    reader.run(block)
    return reader.ledger.outstanding()


class _Reader(Expressions):
    def run(self, block: Sequence[ast.stmt]) -> None:
        outer = self.statement
        for at, statement in enumerate(block):
            self.statement = statement
            if isinstance(statement, ast.If):
                if self._if(statement, block[at + 1 :]):
                    break
            elif blocks_of(statement):
                self._compound(statement)
            else:
                self._simple(statement)
                if self._leaves([statement]):
                    break
        self.statement = outer

    def _simple(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.FunctionDef):
            self.frame.functions[statement.name] = statement
        elif isinstance(statement, ast.Assert):
            self.demand(statement.test, self.test(statement.test))
        elif isinstance(statement, ast.Expr):
            self._action(statement.value)
        elif isinstance(statement, ast.Raise) and statement.exc:
            self.value(statement.exc)
        elif isinstance(statement, ast.Break):
            self.escapes += self.launches > self.frame.launches_before_loop  # it gives up the remaining cases
        elif isinstance(statement, ast.Return):
            self._return(self.used(statement.value) if statement.value else Fact())
        elif isinstance(statement, ast.AugAssign):
            old, new = self.value(statement.target), self.used(statement.value)
            fact = self.combined(statement.value, statement.op, old, new)
            self._store(statement.target, replace(fact, pending=(*old.pending, *new.pending)), new)
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            fact = self.value(statement.value)
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if isinstance(statement.value, ast.Lambda) and isinstance(target, ast.Name):
                    self.frame.functions[target.id] = statement.value
                self._store(target, fact, self.used(statement.value, fact))
                self._share(target, statement.value)
                self._share(statement.value, target)

    # Where values go

    def bind(self, target: ast.expr, fact: Fact) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            is_plain = not any(isinstance(each, ast.Starred) for each in target.elts[:-1])
            for at, each in enumerate(target.elts):
                self.bind(each, fact.part(at if is_plain and not isinstance(each, ast.Starred) else None))
        elif isinstance(target, ast.Name):
            is_unread = fact.is_flag and fact.depends and fact.ideal is None
            fact = replace(fact, ideal=named_truth(target.id.partition("#")[0]) if is_unread else fact.ideal)
            self.frame.owner(target.id).names[target.id] = fact
        elif name := root_name(getattr(target, "value", target)):
            self._add_to(name, fact)

    def _add_to(self, name: str, fact: Fact) -> None:
        old = self.frame.lookup(name)
        self.frame.owner(name).names[name] = old if old.is_tensor and old.depends else merged([old, fact])
        self.frame.changed.add(name)

    def _store(self, target: ast.expr, fact: Fact, news: Fact) -> None:
        name = root_name(target)
        if isinstance(target, ast.Subscript) and name and not self.frame.lookup(name).is_tensor:
            news = merged([news, self.used(target.slice)])
        if name and self._outlives(name, is_rebound=isinstance(target, ast.Name)):
            self._escape(news)
        self.bind(target, fact if isinstance(target, (ast.Name, ast.Tuple, ast.List)) else news)

    def _share(self, variable: ast.expr, other: ast.expr) -> None:
        """After `a = b.c` or `b.c = a`, to change `a` is to change `b`."""
        name = root_name(other)
        if isinstance(variable, ast.Name) and name and not isinstance(other, ast.Call) and self._outlives(name, False):
            self.frame.borrowed.add(variable.id)

    def _outlives(self, name: str, is_rebound: bool) -> bool:
        frame, owner = self.frame, self.frame.owner(name)
        if frame.lookup(name).is_tensor and not frame.lookup(name).decisions:
            return False
        return name in owner.lasting or name not in owner.own or (name in frame.borrowed and not is_rebound)

    def _escape(self, fact: Fact) -> None:
        self.escapes += 1
        self.observe(fact, is_stated=True, leaves_case=True)

    def _return(self, fact: Fact) -> None:
        is_outermost = self.frame.parent is None
        if self.frame.has_launched or is_outermost:
            self.escapes += not fact.depends and fact.is_constant
            clear = tuple(each for each in fact.pending if is_outermost or each.holds is not None)
            self.observe(replace(fact, pending=clear), is_stated=True, leaves_case=True)
        inner = self.arms[len(self.arms) - sum(each.place.calls == self.frame.calls for each, _ in self.arms) :]
        self.frame.returns.append((fact, (*self.frame.departures, *inner)))

    def _action(self, node: ast.expr) -> None:
        """An expression whose value is thrown away."""
        if isinstance(node, ast.BoolOp) and isinstance(node.values[-1], ast.Call):  # `ok or sys.exit(1)`
            action, condition = ast.Expr(node.values[-1]), node.values[0]
            if len(node.values) == 2 and (self._fails([action]) or is_report(node.values[-1])):
                arms = ([action], []) if isinstance(node.op, ast.And) else ([], [action])
                self._if(ast.If(condition, [*arms[0]], [*arms[1]]), [], self.statement)
                return
        call = node if isinstance(node, ast.Call) else None
        owner = call and isinstance(call.func, ast.Attribute) and root_name(call.func)
        path = self.host.library_path(call.func, self.frame.context) if call else ""
        is_followed = call and (
            self.host.callee(call, self.frame.context) or self.frame.function(root_name(call) or "")
        )
        if call and owner and not is_followed and re.fullmatch(FILLING_METHODS, called_name(call)):
            added = merged(map(self.used, (*call.args, *(each.value for each in call.keywords))))
            if self._outlives(owner, is_rebound=False):
                self._escape(added)
            for each in call.args:
                self._share(each, call.func)
            self._add_to(owner, added)
            return
        launches = self.launches
        fact = self.used(node)
        self.observe(fact, is_stated=True)
        if not call or is_followed or self.launches != launches:
            return
        self.reports += 1
        is_foreign = path.partition(".")[0] not in _HARMLESS_LIBRARIES and not (
            owner and self.frame.lookup(owner).is_tensor
        )
        if fact.is_measured and is_foreign:  # for all that is known, it raises
            compares = fact.compares and named_truth(called_name(call)) is not None
            self.demand(call, replace(self.decided(call, fact), compares=compares), is_call=True)

    def run_function(self, function: FunctionNode, frame: Frame, call: ast.Call, receiver: Fact | None) -> Fact:
        names = [each.arg for each in parameters_of(function.args)]
        order = names[bool(receiver and names[:1] in (["self"], ["cls"])) :]
        nodes = dict(zip(order, call.args, strict=False)) | {each.arg or "**": each.value for each in call.keywords}
        given = {name: self.value(node) for name, node in nodes.items()}
        rest = [self.used(each) for each in call.args[len(order) :]]
        is_spread = any(isinstance(each, ast.Starred) for each in call.args) or not given.keys() <= {*names}
        if is_spread or rest or function.args.vararg:
            given = dict.fromkeys(order, replace(merged([*given.values(), *rest]), is_tensor=False))
        if receiver and order != names and isinstance(call.func, ast.Attribute):
            given[names[0]], nodes[names[0]] = receiver, call.func.value
        body = (
            function.body
            if isinstance(function.body, list)
            else [ast.copy_location(ast.Return(function.body), function.body)]
        )
        seen = (*given.values(), *(frame.parent.lookup(name) for name in read_names([function]) if frame.parent))
        matters = any(each.depends for each in seen) or self.host.leads_to_launch(call, self.frame.context)
        if len(self.stack) > _DEEPEST or any(each is call for _, each in self.frame.calls):
            return merged(given.values())
        if not matters and not self.arms:
            return Fact(is_tensor=any(each.is_tensor for each in given.values()) or "torch" in read_names(body))
        frame.borrowed, frame.own = {*names}, {*names} | bound_names(body) - declared_names(body)
        frame.names = {name: given.get(name) or Fact() for name in names}
        self.stack.append(frame)
        self.run(body)
        self.stack.pop()
        for name in frame.changed & nodes.keys() & {*names}:
            if (variable := root_name(nodes[name])) and frame.names[name].depends:
                self._add_to(variable, frame.names[name])
        self.note_written(self.host.written_by(call, self.frame.context) or ())
        return _chosen(frame.returns) if frame.returns else Fact()

    # Control

    def _fails(self, block: Sequence[ast.stmt]) -> bool:
        for statement in block:
            call = bare_call(statement) or getattr(statement, "exc", None)
            path = self.host.library_path(call.func, self.frame.context) if isinstance(call, ast.Call) else ""
            if isinstance(call, ast.Call) and path in EXITS:
                return any(
                    isinstance(each, ast.JoinedStr) or (isinstance(each, ast.Constant) and each.value)
                    for each in call.args
                )
            is_false = isinstance(statement, ast.Assert) and getattr(statement.test, "value", True) in (False, 0)
            if (
                is_false
                or isinstance(statement, ast.Raise)
                or (isinstance(call, ast.Call) and called_name(call) == "fail")
            ):
                return True
        return False

    def _leaves(self, block: Sequence[ast.stmt]) -> bool:
        calls = filter(None, map(bare_call, block))
        exits = any(self.host.library_path(call.func, self.frame.context) in EXITS for call in calls)
        return exits or any(isinstance(each, _JUMPS) for each in block)

    def _if(self, node: ast.If, rest: Sequence[ast.stmt], statement: ast.stmt | None = None) -> bool:
        """True if `rest`, which follows it, has been read as part of the arm that does not leave."""
        self.statement = statement or node
        test, own = self.test(node.test), (node.body, node.orelse)
        if not test.depends:
            return self._plain_if(node, test)
        leaves = [self._leaves(arm) for arm in own]
        arms = [[*arm, *rest] if any(leaves) and not leaves[at] else arm for at, arm in enumerate(own)]
        branch = self.branch(node.test, test, *own)
        if not branch.is_stated and (longer := self.branch(node.test, test, *arms)).holds is not None:
            branch = longer
        fails = [self._fails(arm) for arm in (own if any(map(self._fails, own)) else arms)]
        if fails[0] != fails[1]:
            self.demand(node.test, test, holds=fails[1])
            self.run(arms[fails[0]])
            return any(leaves)
        reports, escapes, before, mark = self.reports, self.escapes, self._variables(), len(self.ledger.met)
        outer, outcomes, acts, judges = self.arms, [], [], []
        for is_true, arm in zip((True, False), arms, strict=True):
            self._restore(before)
            self.arms, met, done = (*outer, (branch, is_true)), len(self.ledger.met), self.reports + self.escapes
            self.run(arm)
            outcomes.append(self._variables())
            acts.append(self.reports + self.escapes > done)
            judges.append(len(self.ledger.met) > met)
        self.arms = outer
        self._join(outcomes, branch)
        if leaves[0] != leaves[1] and any(isinstance(each, ast.Return) for each in own[leaves[1]]):
            self.frame.departures.append((branch, leaves[1]))
        tracks_extreme = bool(read_names([node.test]) & bound_names([node]))  # `if error > worst: worst = error`
        is_stated = branch.is_stated or (self.escapes > escapes and not tracks_extreme)
        if branch.holds is None:
            is_fork = all(judges[at] or not acts[at] for at in (0, 1))
        else:
            is_fork = judges[branch.holds] and says(own[branch.holds]) is not False
        is_silent = not any(acts) or (tracks_extreme and self.reports == reports)
        if not is_fork and not is_silent:
            inner, self.ledger.met[mark:] = self.ledger.met[mark:], []
            self._note_branch(replace(branch, is_stated=is_stated), test, leaves_case=self.escapes > escapes)
            self.ledger.met += inner
        self.reports, self.escapes = reports, escapes
        return any(leaves)

    def _note_branch(self, branch: Verdict, test: Fact, leaves_case: bool) -> None:
        if branch.holds is None and test.pending:
            self.observe(test, branch.is_stated, leaves_case)
        else:
            self.ledger.add(branch, leaves_case and branch.is_stated)

    def _plain_if(self, node: ast.If, test: Fact) -> bool:
        taken = self.host.taken(node, self.frame.context)
        if taken is not None:
            self.run(arm := node.body if taken else node.orelse)
            return self._leaves(arm)
        if test.is_layout and not self.frame.calls and says(node.body) is False and not self._fails(node.body):
            layout = self.decided(node.test, Fact(is_measured=True, ideal=False))
            self.ledger.add(replace(self.verdict(node.test, layout), is_stated=True))
        self._any_of([node.body, node.orelse])
        return False

    def _any_of(self, blocks: Sequence[Sequence[ast.stmt]]) -> None:
        before, outcomes, conditions = self._variables(), [], self.conditions
        for block in blocks:
            self._restore(before)
            self.conditions = conditions | {id(block)}
            self.run(block)
            self.conditions = conditions
            outcomes += [] if self._leaves(block) else [self._variables()]
        self._join(outcomes or [before], None)

    def _compound(self, statement: ast.stmt) -> None:
        frame = self.frame
        if isinstance(statement, ast.Try):
            self._try(statement)
        elif isinstance(statement, ast.With):
            swallows = any("suppress" in ast.unparse(each.context_expr) for each in statement.items)
            self.guards += swallows
            self.run(statement.body)
            self.guards -= swallows
        elif isinstance(statement, ast.For):
            earlier, frame.before_loop = frame.before_loop, {*frame.names} - bound_names([statement.target])
            launches, frame.launches_before_loop = frame.launches_before_loop, self.launches
            source = self.element(statement.iter)
            self.bind(statement.target, source)
            if source.decisions and not source.is_flag and not source.parts:  # a loop over what went wrong
                self._if(ast.If(statement.iter, statement.body, []), [], statement)
            else:
                self.run(statement.body)
            frame.before_loop, frame.launches_before_loop = earlier, launches
            self.run(statement.orelse)
        else:
            for head in (each for each in heads_of(statement) if isinstance(each, ast.expr)):
                if (test := self.test(head)).depends:
                    self.ledger.add(replace(self.verdict(head, test), holds=None))
            self._any_of(blocks_of(statement))

    def _try(self, statement: ast.Try) -> None:
        """A handler is the other arm of the checks in the body."""
        swallows = not all(self._fails(each.body) for each in statement.handlers)
        mark, before = len(self.ledger.met), self._variables()
        self.guards += swallows
        self.run(statement.body)
        self.guards -= swallows
        checks = self.ledger.met[mark:]
        self.run(statement.orelse)
        if checks and swallows:
            branch, outer = replace(checks[0], holds=True, decisions=decisions_of(checks)), self.arms
            passed, self.arms = self._variables(), (*outer, (branch, False))
            if self._leaves([*statement.body, *statement.orelse]) and self.frame.returns:
                fact, arms = self.frame.returns.pop()
                self.frame.returns.append((fact, (*arms, (branch, True))))
            self._restore(before)
            self.run(statement.handlers[0].body)
            self.arms = outer
            self._join([passed, self._variables()], branch)
            self.frame.departures += [(branch, True)] * self._leaves(statement.handlers[0].body)
        self.run(statement.finalbody)

    def _variables(self) -> list[dict[str, Fact]]:
        return [dict(frame.names) for frame in self.stack]

    def _restore(self, variables: list[dict[str, Fact]]) -> None:
        for frame, names in zip(self.stack, variables, strict=True):
            frame.names = dict(names)

    def _join(self, outcomes: list[list[dict[str, Fact]]], branch: Verdict | None) -> None:
        for frame, *tables in zip(self.stack, *outcomes, strict=True):
            frame.names = {}
            for name in {name: None for table in tables for name in table}:
                options = [table[name] for table in tables if name in table]
                frame.names[name] = either(options, branch if len(options) == 2 else None)


def _chosen(returns: Sequence[tuple[Fact, tuple[tuple[Verdict, bool], ...]]]) -> Fact:
    """What a function gives, with the branches that choose between its `return` statements."""
    branch = next((arms[0][0] for _, arms in returns if arms), None)
    if branch is None:
        return either([fact for fact, _ in returns])
    sides = [
        [
            (fact, tuple(each for each in arms if each[0] is not branch))
            for fact, arms in returns
            if (branch, arm) in arms
        ]
        for arm in (True, False)
    ]
    decided = either([_chosen(side) if side else Fact(is_constant=True) for side in sides], branch)
    others = [(fact, arms) for fact, arms in returns if all(each is not branch for each, _ in arms)]
    return either([decided, _chosen(others)]) if others else decided
