"""Finds where the script checks a launch's result."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.python.objects import Function
from tl_lint.python.syntax.blocks import statements_in
from tl_lint.python.syntax.names import bound_names, read_names, same_scope
from tl_lint.readers.torch.comparisons import COMPARERS, FLAG_COMPARERS, is_elementwise
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.tensor import known_tensor, tensors_in

from .recording import TENSOR_PREFIX, Step
from .selection import Selection
from .syntax import body_of, contains, denied_by, innermost_statement

_FAILS = re.compile(r"\braise\b|exit\(1|(return|=) False|(?i:fail|mismatch|not match|error)")
_MASKS = re.compile(r"is(nan|inf|posinf|neginf|finite)")


class Check(NamedTuple):
    """`kind` is "library", "checker" (the script's own function), "condition" or "difference".

    `step` is placed at the check's own node. `actual` and `expected` are expressions, where they are written out.
    """

    kind: str
    step: Step
    actual: ast.expr | None = None
    expected: ast.expr | None = None
    actual_value: object = None
    expected_value: object = None
    holds: bool = True  # what a condition is when the result is right

    @property
    def name(self) -> str:
        return str(self.step.callee).removeprefix(TENSOR_PREFIX)


def find_checks(selection: Selection, launch: Step) -> list[Check]:
    """In order, up to the next case."""
    steps = [step for step in selection.recorder.steps_taken if step.time > launch.time and not step.activation.generic]
    finder = _Finder(selection, launch, steps)
    found: dict[ast.AST, Check] = {}
    differences: list[Check] = []
    for step in steps:
        if step.time in selection.recorder.launches and (found or differences):
            break
        if not any(check.kind == "checker" and _is_under(step, check.step) for check in found.values()):
            for check in finder.checks_at(step):
                if check.kind == "difference":
                    differences.append(check)
                else:
                    found.setdefault(check.step.site.node, check)
    return sorted(found.values(), key=lambda check: (check.step.time, check.step.site.line)) or differences[:1]


def _is_under(step: Step, call: Step) -> bool:
    return any(each.parent is call.activation and each.call_site == call.site for each in step.activation.stack())


class _Finder:
    def __init__(self, selection: Selection, launch: Step, steps: list[Step]) -> None:
        self.selection, self.launch, self.steps = selection, launch, steps
        self.inputs = {tensor.storage for tensor in selection.recorder.launches[launch.time].inputs}

    def checks_at(self, step: Step) -> Iterator[Check]:
        if isinstance(step.callee, Function):
            yield from self._of_helper(step, step.callee)
        elif check := self._of_library(step):
            yield check
        elif is_elementwise(str(step.callee).removeprefix(TENSOR_PREFIX)) and (sides := self._sides(step)):
            yield from self._conditions(step)
            if str(step.callee).endswith("-") and all(node for node, _ in sides):
                yield Check("difference", step, sides[0][0], sides[1][0], sides[0][1], sides[1][1])

    def _depends(self, value: object, step: Step) -> bool:
        return self.launch.time in self.selection.dataflow.behind(value, step.time)

    def _sides(self, step: Step) -> list[tuple[ast.expr | None, object]]:
        """The operand that the launch decides, then the one that it does not. Empty unless there is one of each."""
        sides = _operands(step)[:2]
        if len(sides) < 2 or any(isinstance(value, (int, float)) for _, value in sides):
            return []
        first, second = (self._depends(value, step) for _, value in sides)
        return [] if first == second else sides if first else sides[::-1]

    def _of_library(self, step: Step) -> Check | None:
        name = str(step.callee).removeprefix(TENSOR_PREFIX)
        if name not in COMPARERS or is_elementwise(name) or not (sides := self._sides(step)):
            return None
        tensor = known_tensor(sides[0][1])
        is_mask = tensor and tensor.origin and _MASKS.fullmatch(tensor.origin.name)
        statement = innermost_statement(body_of(step.activation), step.site.node)
        is_denied = isinstance(statement, ast.Assert) and denied_by(statement.test) is step.site.node
        if is_mask or is_denied or not all(node for node, _ in sides):
            return None
        return Check("library", step, sides[0][0], sides[1][0], sides[0][1], sides[1][1])

    def _of_helper(self, step: Step, function: Function) -> Iterator[Check]:
        operands = [(node, value) for node, value in _operands(step) if tensors_in([value])]
        results = [each for each in operands if self._depends(each[1], step)]
        others = [each for each in operands if each not in results]
        result = self.selection.recorder.results.get(step.time)
        if not results or not others or isinstance(function.node, ast.Lambda):
            return
        inner = [each for each in self.steps if each.time > step.time and _is_under(each, step)]
        if any(each.time in self.selection.recorder.launches for each in inner):
            return
        returned = [
            each.value for each in same_scope(function.node.body) if isinstance(each, ast.Return) and each.value
        ]
        gives_verdict = any(map(_is_verdict, returned))
        if not gives_verdict and (tensors_in([result]) or any(map(self._of_library, inner))):
            return
        asserts = any(isinstance(each, (ast.Assert, ast.Raise)) for each in ast.walk(function.node))
        conditions = [] if gives_verdict else list(self._conditions(step))
        if conditions or not results[0][0] or not (gives_verdict or asserts):
            yield from conditions
            return
        shape = getattr(known_tensor(results[0][1]), "shape", None)
        references = [each for each in others if self._may_be_reference(each[1], shape)]
        node, value = references[0] if len(references) == 1 else (None, None)
        yield Check("checker", step, results[0][0], node, results[0][1], value)

    def _may_be_reference(self, value: object, shape: object) -> bool:
        tensor = known_tensor(value)
        if not tensor or tensor.storage in self.inputs or (tensor.origin and tensor.origin.effect is Effect.RANDOM):
            return False
        return shape is None or tensor.shape in (None, shape)

    def _conditions(self, meeting: Step) -> Iterator[Check]:
        """The assertions on what is worked out from the place where result and reference meet."""
        derived: set[str] = set()
        node = meeting.site.node
        for statement in statements_in(body_of(meeting.activation)):
            if (statement.end_lineno or 0) < node.lineno:
                continue
            test = statement.test if isinstance(statement, (ast.Assert, ast.If)) else None
            if test and (contains(test, node) or read_names([test]) & derived):
                holds = _truth_when_right(statement)
                if holds is not None and not _MASKS.search(ast.unparse(test)) and self._ran(statement, meeting):
                    yield Check("condition", meeting._replace(site=meeting.site.at(test)), holds=holds)
            elif isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
                if contains(statement, node) or read_names([statement]) & derived:
                    derived |= bound_names([statement])
                else:
                    derived -= bound_names([statement])

    def _ran(self, statement: ast.stmt, meeting: Step) -> bool:
        recorder = self.selection.recorder
        asserted = (site for site, _, activation in recorder.machine.assertions if activation is meeting.activation)
        return any(
            site.node is statement for site in (*asserted, *(each.site for each in meeting.activation.decisions))
        )


def _operands(step: Step) -> list[tuple[ast.expr | None, object]]:
    """Each argument's expression, where that can be told, with its value."""
    node = step.site.node
    if isinstance(node, ast.BinOp):
        return list(zip((node.left, node.right), step.args, strict=False))
    if not isinstance(node, ast.Call) or any(isinstance(each, ast.Starred) for each in node.args):
        return [(None, value) for value in (*step.args, *step.keywords.values())]
    has_receiver = len(step.args) > len(node.args) and isinstance(node.func, ast.Attribute)
    receiver = [node.func.value] if has_receiver and isinstance(node.func, ast.Attribute) else []
    written = {each.arg: each.value for each in node.keywords}
    keywords = [(written.get(name), value) for name, value in step.keywords.items() if name not in ("rtol", "atol")]
    return [*zip([*receiver, *node.args], step.args, strict=False), *keywords]


def _is_verdict(node: ast.expr) -> bool:
    node = node.elts[0] if isinstance(node, ast.Tuple) and node.elts else node
    if isinstance(node, ast.Call):
        return (name := ast.unparse(node.func)) in ("bool", "all") or name.rpartition(".")[2] in FLAG_COMPARERS
    if isinstance(node, ast.Name):
        return bool(re.search(r"ok|pass|good|success", node.id))
    return isinstance(node, (ast.Compare, ast.BoolOp)) or (isinstance(node, ast.Constant) and type(node.value) is bool)


def _truth_when_right(statement: ast.stmt) -> bool | None:
    if not isinstance(statement, ast.If):
        return True
    then, otherwise = ("".join(map(ast.unparse, arm)) for arm in (statement.body, statement.orelse))
    if (
        re.search(r"(?i)\bpassed\b|\bmatch\b", then)
        and _FAILS.search(otherwise)
        and not re.search(r"(?i)fail|not", then)
    ):
        return True
    return None if bool(_FAILS.search(then)) == bool(_FAILS.search(otherwise)) else not _FAILS.search(then)
