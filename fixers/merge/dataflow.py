"""Which statements of a case launch the kernel, which judge its results, and which can be left out."""

import ast
from collections.abc import Collection, Sequence
from itertools import pairwise

from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import bound_names, changed_names, read_names
from tl_lint.python.syntax.slicing import pruned

from ..common.effects import acts_in_place
from ..common.verdicts import LAYOUT
from .suite import Suite
from .trees import (
    LOOPS,
    RESULT,
    Block,
    assigned_name,
    assignment,
    binding_counts,
    calls_in,
    is_local,
    last_name,
    position,
    rename,
    rewritten,
    walk,
    without,
)


class Dataflow:
    """`results` are the variables that depend on a launch. `kernels` are those that hold a compiled kernel."""

    def __init__(self, suite: Suite, block: Sequence[ast.stmt]) -> None:
        self.suite = suite
        self.launches: list[ast.stmt] = []
        self.results: set[str] = set()
        self.kernels: set[str] = set()
        self._read = read_names(block)
        called = {getattr(call.func, "id", "") for call in calls_in(*block)}
        for statement in statements_in(block):
            heads = heads_of(statement)
            bound, reads = bound_names(heads), read_names(heads)
            if reads & self.kernels or suite.reaches_kernel(*heads):
                self.kernels |= bound & called
                if any(calls_in(*heads)) and not isinstance(statement, ast.FunctionDef):
                    self._note_launch(statement, bound, reads)
            if reads & self.results:
                is_decided = isinstance(statement, ast.If) and self.reads_values(statement.test)
                affected = [statement] if is_decided else heads
                self.results |= set(filter(is_local, bound_names(affected) | changed_names(affected)))

    def _note_launch(self, statement: ast.stmt, bound: set[str], reads: set[str]) -> None:
        self.launches.append(statement)
        works_in_place = not bound & self._read
        self.results |= {name for name in reads if is_local(name)} if works_in_place else bound - self.kernels

    def is_judgement(self, statement: ast.stmt) -> bool:
        """Whether it can fail because of the values that a launch gave."""
        if blocks_of(statement) or isinstance(statement, ast.FunctionDef):
            return False
        if any(position(call) in self.suite.judging for call in calls_in(statement)):
            return True
        if isinstance(statement, ast.Assert):
            return self.reads_values(statement.test)
        return any(self.reads_values(call) and self.suite.can_raise(call) for call in calls_in(statement))

    def reads_values(self, root: ast.AST) -> bool:
        """Whether it looks at the elements of a result, and not only at its shape or type."""
        passed_over: set[ast.AST] = set()
        for node in ast.walk(root):
            if isinstance(node, ast.Attribute) and node.attr in LAYOUT:
                passed_over.update(ast.walk(node))
            elif isinstance(node, ast.Call) and last_name(node.func) in ("len", "isinstance"):
                passed_over.update(node.args)
            elif isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Is, ast.IsNot)):
                passed_over.add(node.left)
            elif isinstance(node, ast.Name) and node.id in self.results and node not in passed_over:
                return True
        return isinstance(root, ast.expr) and self.suite.reaches_kernel(root)


def sliced(block: Sequence[ast.stmt], essential: Collection[ast.stmt]) -> Block:
    """The block without assignments that nothing reads, and without compound statements that this leaves empty."""

    def is_wanted(statement: ast.stmt) -> bool:
        is_action = not blocks_of(statement) and not bound_names([statement])
        return statement in essential or is_action or acts_in_place(statement)

    return pruned(block, is_wanted)


def without_copies(block: Block, spared: Collection[str] = ()) -> Block:
    """Removes `a = b` between variables that are assigned once, which inlining leaves behind."""
    block = _without_temporaries(block)
    while True:
        block = rewritten(block, _unpacked)
        counts = binding_counts(block)
        looped = set(walk(each for each in statements_in(block) if isinstance(each, LOOPS)))
        for statement in statements_in(block):
            target, source = assigned_name(statement), getattr(getattr(statement, "value", None), "id", "")
            if target and counts[target] == 1 and is_local(source) and is_local(target) and target not in spared:
                is_last = not any(source in bound_names(heads_of(each)) for each in _after(statement, block))
                if is_last and (statement not in looped or counts.get(source) == 1):
                    break
        else:
            return block
        block = without(block, [statement])
        rename(block, {source: target} if source.startswith(f"{RESULT}#") else {target: source})


def _without_temporaries(block: Block) -> Block:
    """`result = value` and `a, b = result` as one statement."""
    for inner in [block, *(each for statement in statements_in(block) for each in blocks_of(statement))]:
        for first, second in list(pairwise(inner)):
            name = assigned_name(first) or ""
            is_passed_on = name.startswith(f"{RESULT}#") and name == getattr(getattr(second, "value", None), "id", None)
            if (
                is_passed_on
                and isinstance(first, ast.Assign)
                and isinstance(second, ast.Assign)
                and sum(getattr(node, "id", "") == name for node in walk(block)) == 2
            ):
                second.value = first.value
                inner.remove(first)
    return block


def _after(statement: ast.stmt, block: Block) -> list[ast.stmt]:
    order = list(statements_in(block))
    return order[order.index(statement) + 1 :]


def _unpacked(statement: ast.stmt) -> Block:
    """`a, b = c, d` as two statements, if both are plain copies."""
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        target, value = statement.targets[0], statement.value
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
            is_plain = not any(isinstance(each, ast.Starred) for each in (*target.elts, *value.elts))
            if (
                is_plain
                and any(isinstance(each, ast.Name) for each in value.elts)
                and not bound_names([target]) & read_names([value])
            ):
                return [assignment(one, other, statement) for one, other in zip(target.elts, value.elts, strict=True)]
    return [statement]


def is_setup(statement: ast.stmt, suite: Suite) -> bool:
    """Whether it sets a seed, a default or a switch of a library."""
    call = bare_call(statement)
    path = suite.library_path(call.func) if call else ""
    if call:
        return path.startswith(("torch", "numpy", "random", "os.environ")) and last_name(call.func).startswith(_SETTERS)
    owners = [
        each.value for each in getattr(statement, "targets", ()) if isinstance(each, (ast.Attribute, ast.Subscript))
    ]
    return any(suite.library_path(owner).startswith(("torch", "os.environ")) for owner in owners)


_SETTERS = ("set", "use_", "manual_seed", "seed")
