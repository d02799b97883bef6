"""Finds where the script checks a launch's result."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.python.objects import Function
from tl_lint.python.syntax.names import same_scope
from tl_lint.readers.torch.comparisons import COMPARERS, FLAG_COMPARERS, is_elementwise
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.tensor import known_tensor, tensors_in

from ..common.verdicts import Verdict, unclear
from .recording import TENSOR_PREFIX, Step
from .selection import Selection
from .syntax import body_of, denied_by, innermost_statement
from .verdicts import verdicts_on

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
    verdict: Verdict | None = None  # of a condition

    @property
    def compares(self) -> bool:
        """Whether it holds the output against a reference, unlike a test for NaN."""
        return self.verdict is None or self.verdict.compares

    @property
    def name(self) -> str:
        return str(self.step.callee).removeprefix(TENSOR_PREFIX)


def find_checks(selection: Selection, launch: Step) -> list[Check]:
    """In order, up to the next case. Raises Refusal for a verdict that cannot be enforced."""
    comparisons, differences = _comparisons(selection, launch)
    verdicts = verdicts_on(selection, launch, [check.step for check in comparisons])
    # A checker is asked about wrong outputs too, so it cannot hold a verdict that ends the script.
    whole = [each for each in comparisons if not any(_lies_in(verdict, each.step) for verdict, _ in verdicts)]
    if len(whole) < len(comparisons):
        verdicts = verdicts_on(selection, launch, [check.step for check in whole])
    for verdict, step in verdicts:
        if verdict.holds is None:
            raise unclear(step.site)
    checks = [*whole, *(Check("condition", step, verdict=verdict) for verdict, step in verdicts)]
    checks += [] if any(each.compares for each in checks) else differences[:1]
    return sorted(checks, key=lambda check: (check.step.time, -check.step.activation.depth, check.step.site.line))


def _comparisons(selection: Selection, launch: Step) -> tuple[list[Check], list[Check]]:
    """The calls that compare, and the differences that are taken by hand."""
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
    return [*found.values()], differences


def _lies_in(verdict: Verdict, call: Step) -> bool:
    """Whether the call decides it."""
    places = (decision.place for decision in verdict.decisions if decision not in verdict.enforced)
    return any(call.site.node is node for place in (verdict.place, *places) for _, node in place.calls)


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
        elif str(step.callee).endswith("-") and (sides := self._sides(step)) and all(node for node, _ in sides):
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
        if not results[0][0] or not (gives_verdict or (asserts and not returned)):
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
