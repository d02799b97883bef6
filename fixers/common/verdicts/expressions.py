"""Follows the output through expressions and calls."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tl_lint.python.syntax.names import COMPREHENSIONS, root_name
from tl_lint.python.trace import FunctionNode

from . import ideals
from .facts import Decision, Fact, Ideal, Place, Verdict, either, merged, output
from .frames import Frame, Host
from .ledger import Ledger
from .wording import hints, is_report, named_truth, says

EXITS = ("sys.exit", "exit", "quit", "os._exit", "SystemExit")
LAYOUT = frozenset({"shape", "dtype", "device", "ndim", "dim", "size", "numel", "is_contiguous", "stride"})
_OF_THE_KERNEL = frozenset({"get_kernel_source", "get_profiler"})
_RAISING = re.compile(r"_?assert\w*|\w*_assert_\w+|fail")
_BLANK = re.compile(r"(new_)?(empty|zeros|ones|full)(_like)?")


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", "")).partition("#")[0]


def raises_by_name(call: ast.Call, path: str) -> bool:
    return bool(_RAISING.fullmatch(called_name(call))) or "assert" in path


class Expressions:
    def __init__(self, host: Host, frame: Frame) -> None:
        self.host, self.ledger = host, Ledger()
        self.stack = [frame]
        self.statement: ast.stmt = ast.Pass()
        self.arms: tuple[tuple[Verdict, bool], ...] = ()  # of the branches on the output that are open
        self.conditions = frozenset[int]()
        self.guards = 0  # handlers that would swallow a failure
        self.reports = self.escapes = self.launches = 0  # how many were met

    @property
    def frame(self) -> Frame:
        return self.stack[-1]

    def run_function(self, function: FunctionNode, frame: Frame, call: ast.Call, receiver: Fact | None) -> Fact:
        raise NotImplementedError

    def bind(self, target: ast.expr, fact: Fact) -> None:
        raise NotImplementedError

    # Verdicts

    def decided(self, node: ast.expr, fact: Fact) -> Fact:
        """The fact as a truth value."""
        if not fact.is_measured:
            return replace(fact, is_flag=True, ideal=fact.truth, parts=None)
        names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        decision = Decision((ast.dump(node), *map(self.frame.lookup, names)), node, self._place())
        decisions = fact.decisions | {decision}
        return replace(fact, is_measured=False, is_flag=True, ideal=fact.truth, decisions=decisions, parts=None)

    def test(self, node: ast.expr) -> Fact:
        return self.decided(node, self.value(node))

    def _place(self) -> Place:
        return Place(self.statement, self.frame.context, self.frame.calls)

    def verdict(self, node: ast.expr, fact: Fact, key: int | str | None = None) -> Verdict:
        excuses = tuple(branch.decisions for branch, arm in self.arms if branch.holds is (not arm))
        forks = tuple(branch.place.statement for branch, _ in self.arms)
        found = Verdict(node, self._place(), fact.truth, fact.decisions, fact.compares, key)
        return replace(found, slack=fact.slack, excuses=excuses, forks=forks, conditions=self.conditions)

    def branch(self, node: ast.expr, fact: Fact, *arms: Sequence[ast.AST]) -> Verdict:
        """The verdict that a choice would be. Words that contradict the numbers leave it unclear."""
        said, hinted = (_favoured(*map(reading, arms)) for reading in (says, hints))
        holds = next((each for each in (said, fact.truth, hinted) if each is not None), None)
        is_stated = said is not None or (hinted is holds and all(arms) and hints(arms[bool(holds)]) is False)
        is_torn = None not in (said, fact.truth) and said != fact.truth
        return replace(self.verdict(node, fact), holds=None if is_torn else holds, is_stated=is_stated)

    def used(self, node: ast.expr, fact: Fact | None = None) -> Fact:
        """The value, as something other than a condition: a flag in it is now a verdict that may be observed."""
        fact = fact or self.value(node)
        if fact.is_flag and fact.depends and (fact.truth is not None or not fact.pending):
            return replace(fact, pending=(self.verdict(node, fact),))
        if fact.parts and isinstance(node, (ast.Name, ast.Call)):
            pending: list[Verdict] = []
            for key, part in fact.parts.items():
                is_own = part.is_flag and part.depends and part.truth is not None and not str(key).startswith(".")
                pending += [self.verdict(node, part, key)] if is_own else part.pending
            return replace(fact, pending=tuple(pending))
        return fact

    def observe(self, fact: Fact, is_stated: bool, leaves_case: bool = False) -> None:
        for verdict in fact.pending:
            self.ledger.add(replace(verdict, is_stated=is_stated or verdict.is_stated), leaves_case)

    def demand(self, node: ast.expr, fact: Fact, holds: bool = True, is_call: bool = False) -> None:
        """The code raises unless the condition has that truth value."""
        if fact.depends:
            verdict = replace(self.verdict(node, fact), holds=holds, is_call=is_call, is_stated=True)
            compares = fact.compares and (is_call or fact.truth in (None, holds))
            self.ledger.add(replace(verdict, raises=not self.guards, compares=compares))

    # Values

    def value(self, node: ast.expr) -> Fact:
        if isinstance(node, ast.Constant):
            is_flag = isinstance(node.value, bool)
            return Fact(is_constant=True, is_flag=is_flag, ideal=bool(node.value) if is_flag else None)
        if isinstance(node, ast.Name):
            return self.frame.lookup(node.id)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.Attribute):
            return self._attribute(self.value(node.value), node.attr)
        if isinstance(node, ast.Subscript):
            return self._item(node)
        if isinstance(node, (ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Compare)):
            return self._operator(node)
        if isinstance(node, ast.IfExp):
            return self._choice(node)
        if isinstance(node, ast.NamedExpr):
            self.bind(node.target, fact := self.value(node.value))
            return fact
        if isinstance(node, COMPREHENSIONS):
            return self._comprehension(node)
        if isinstance(node, ast.Lambda):
            return Fact()
        return self._collection(node)

    def _collection(self, node: ast.expr) -> Fact:
        members = node.values if isinstance(node, ast.Dict) else list(ast.iter_child_nodes(node))
        facts = [self.used(each) for each in members if isinstance(each, ast.expr)]
        if isinstance(node, ast.Dict):
            keys = [getattr(each, "value", None) for each in node.keys]
            named = {key: fact for key, fact in zip(keys, facts, strict=True) if isinstance(key, (int, str))}
            return replace(merged(facts), parts=named if len(named) == len(facts) else None)
        if isinstance(node, (ast.Tuple, ast.List)) and not any(isinstance(each, ast.Starred) for each in node.elts):
            return replace(merged(facts), parts=dict(enumerate(facts)))
        return replace(merged(facts), ideal=None) if isinstance(node, ast.JoinedStr) else merged(facts)

    def _attribute(self, owner: Fact, name: str) -> Fact:
        if name in LAYOUT or name in _OF_THE_KERNEL:
            is_count = name in ("numel", "size") and owner.ideal is Ideal.LOW and bool(owner.decisions)
            return owner if is_count else Fact(is_layout=owner.depends)
        return owner.part(f".{name}")

    def _item(self, node: ast.Subscript) -> Fact:
        owner, index = self.value(node.value), self.used(node.slice)
        if index.depends and (owner.is_tensor or owner.is_measured):
            ideal = owner.ideal if owner.depends else Ideal.SAME
            compares = owner.compares or not owner.depends
            return Fact(True, False, ideal, owner.decisions | index.decisions, compares=compares, is_tensor=True)
        if index.depends:
            return replace(merged([owner, index]), ideal=None)
        try:
            return owner.part(ast.literal_eval(node.slice))
        except (ValueError, TypeError):
            return owner.part()

    def _operator(self, node: ast.BoolOp | ast.UnaryOp | ast.BinOp | ast.Compare) -> Fact:
        if isinstance(node, ast.BoolOp):
            facts = [*map(self.value, node.values)]
            tests = [self.decided(*each) for each in zip(node.values, facts, strict=True)]
            if all(each.is_flag or not (each.is_constant or each.pending) for each in facts):
                return ideals.joined(tests, isinstance(node.op, ast.And))
            # It chooses a value, as in `ok and "PASS" or "FAIL"`.
            chosen = (
                self.used(each, test) if fact.is_flag else fact
                for each, test, fact in zip(node.values, tests, facts, strict=True)
            )
            return replace(merged(chosen), ideal=None)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.Not, ast.Invert)):
            return ideals.denied(self.test(node.operand))
        if isinstance(node, ast.UnaryOp):
            fact = self.used(node.operand)
            return replace(fact, ideal=fact.ideal if fact.ideal is Ideal.SAME else None, is_constant=False)
        if isinstance(node, ast.BinOp):
            return self.combined(node, node.op, self.used(node.left), self.used(node.right))
        sides = [self.value(each) for each in (node.left, *node.comparators)]
        written = getattr(node.comparators[0], "value", "")
        if not any(each.depends for each in sides) or (written is None and sides[0].ideal is Ideal.SAME):
            return Fact(is_flag=True, is_layout=any(each.is_layout or each.depends for each in sides))
        truth = written if isinstance(written, bool) else None
        found = [ideals.compared(op, sides[at], sides[at + 1], truth) for at, op in enumerate(node.ops)]
        return self.decided(node, found[0] if len(found) == 1 else ideals.flag(found, found[-1].truth))

    def combined(self, node: ast.expr, op: ast.operator | ast.cmpop, left: Fact, right: Fact) -> Fact:
        if isinstance(op, ast.cmpop):
            return self.decided(node, ideals.compared(op, left, right))
        if isinstance(op, (ast.BitAnd, ast.BitOr)) and (left.is_flag or right.is_flag):
            return self.decided(node, ideals.joined([left, right], isinstance(op, ast.BitAnd)))
        return ideals.arithmetic(op, left, right)

    def _choice(self, node: ast.IfExp) -> Fact:
        test = self.test(node.test)
        branch = self.branch(node.test, test, [node.body], [node.orelse]) if test.depends else None
        reports = self.reports + self.escapes
        options = [self.used(node.body), self.used(node.orelse)]
        if branch and self.reports + self.escapes > reports:
            self.ledger.add(branch)
        return either(options, branch)

    def element(self, node: ast.expr) -> Fact:
        """One of the things that a loop takes from it."""
        if isinstance(node, ast.Call) and called_name(node) in ("zip", "enumerate"):
            members = [Fact()] * (called_name(node) == "enumerate") + [self.value(each).part() for each in node.args]
            return replace(merged(members), parts=dict(enumerate(members)))
        fact = self.value(node)
        return either([*fact.parts.values()]) if fact.parts and not isinstance(node, ast.Dict) else fact.part()

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> Fact:
        names, filters = dict(self.frame.names), []
        for generator in node.generators:
            self.bind(generator.target, self.element(generator.iter))
            filters += [self.used(each, self.test(each)) for each in generator.ifs]
        element = self.used(node.value if isinstance(node, ast.DictComp) else node.elt)
        self.frame.names = self.frame.names | names
        whole = merged([element, *filters])
        return replace(whole, ideal=None) if any(each.depends for each in filters) else whole

    # Calls

    def _call(self, call: ast.Call) -> Fact:
        host, context = self.host, self.frame.context
        is_method = isinstance(call.func, ast.Attribute)
        receiver = self.used(call.func.value if isinstance(call.func, ast.Attribute) else call.func)
        if self.ledger.is_compared and host.starts_another_case(call, context):
            for name in filter(None, map(root_name, call.args)):
                self.frame.owner(name).names[name] = Fact()
            return Fact()
        is_kernel = not is_method and receiver.ideal is Ideal.SAME
        if is_kernel or (not (is_method and receiver.depends) and host.launches(call, context)):
            return self._launch(call)
        local = self.frame.function(getattr(call.func, "id", ""))
        callee = host.callee(call, context) or (local and (local[0], context))
        mark = len(self.ledger.met)
        if callee:
            frame = Frame(callee[1], local[1] if local else self.stack[0], (*self.frame.calls, (self.statement, call)))
            fact = self.run_function(callee[0], frame, call, receiver if is_method else None)
        else:
            fact = self._library(call, receiver)
            if fact.is_measured and host.starts_another_case(call, context):  # the next kernel of a chain
                self.launches += 1
                return output()
        if fact.is_flag and fact.depends and fact.ideal is None and (callee or not fact.pending):
            fact = replace(fact, ideal=named_truth(called_name(call)))
        if host.enforces(call, context):
            self._credit(fact, mark)
        return fact

    def _credit(self, result: Fact, mark: int) -> None:
        first = result.parts.get(0, result) if result.parts else result
        self.ledger.is_compared_by_host = True
        self.ledger.enforced |= first.decisions if first.is_flag and first.truth is not False else set()
        for verdict in self.ledger.met[mark:]:
            if verdict.raises or not verdict.place.calls[len(self.frame.calls) :]:
                self.ledger.enforced |= verdict.decisions
                self.ledger.met.remove(verdict)

    def _launch(self, call: ast.Call) -> Fact:
        arguments = [*call.args, *(each.value for each in call.keywords)]
        facts = {root_name(each): self.value(each) for each in arguments}
        written = self.host.written_by(call, self.frame.context)
        if written is None:
            written = [name for name, fact in facts.items() if name and fact.is_blank]
            if not written and isinstance(self.statement, ast.Expr) and self.statement.value is call:
                written = [name for name, fact in facts.items() if name and fact.is_tensor]
        self.note_written(written)
        self.launches += 1
        for frame in self.stack:
            frame.has_launched = True
            frame.lasting |= frame.before_loop
        return output()

    def note_written(self, names: Iterable[str]) -> None:
        for name in names:
            self.frame.owner(name).names[name] = output()
            self.frame.changed.add(name)

    def _library(self, call: ast.Call, receiver: Fact) -> Fact:
        name, path = called_name(call), self.host.library_path(call.func, self.frame.context)
        if path in EXITS:
            for status in call.args[:1]:
                self.demand(status, self.test(status), holds=False)
            return Fact()
        arguments = [*map(self.used, call.args)]
        named: dict[int | str, Fact] = {f".{each.arg}": self.used(each.value) for each in call.keywords}
        is_method = isinstance(call.func, ast.Attribute) and (receiver.depends or receiver.is_tensor or not path)
        operands = [*([receiver] if is_method or receiver.depends else []), *arguments, *named.values()]
        whole = merged(operands)
        if is_report(call):
            self.reports += 1
            names = (named_truth(getattr(each.node, "id", "")) for each in whole.pending)
            self.observe(whole, any(each is not None for each in (says([call]), *names)))
            return Fact()
        if name in LAYOUT or name in _OF_THE_KERNEL or name in ("len", "isinstance", "type", "hasattr"):
            is_count = name == "len" and whole.decisions and whole.ideal is not Ideal.SAME
            return (
                replace(whole, is_flag=False)
                if is_count
                else self._attribute(whole, name if name in LAYOUT else "shape")
            )
        if _BLANK.fullmatch(name):
            return Fact(is_tensor=True, is_blank=True)
        if not whole.depends:
            is_tensor = whole.is_tensor or name == "npu" or path.startswith(("torch.", "numpy."))
            return Fact(is_tensor=is_tensor, is_blank=is_method and receiver.is_blank)
        if raises_by_name(call, path):
            fact = ideals.applied("equal", [each for each in operands if each is not receiver] or operands)
            self.demand(call, self.decided(call, fact), is_call=True)
            return Fact()
        if name in ideals.OPERATORS and len(operands) == 2:
            return self.combined(call, ideals.OPERATORS[name], *operands)
        fact = ideals.applied(name, operands)
        if fact.is_flag:
            return self.decided(call, fact)
        return replace(fact, parts=named) if named and not arguments and not is_method else fact


def _favoured(if_true: bool | None, if_false: bool | None) -> bool | None:
    """The truth value that passes, given what each arm says."""
    if if_true == if_false:
        return None
    return if_true if if_true is not None else not if_false
