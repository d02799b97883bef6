"""NaN and infinity in a test: where they enter the inputs, and whether their positions are compared."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.base.workspace import Document
from tl_lint.python.syntax.names import root_name
from tl_lint.readers.operator_folders.outline import callee, constant, keyword, within
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.readers.torch.comparisons import COMPARERS

_OUTPUT_NAME = re.compile(r"out|result|workspace|dst|actual|got|poison|sentinel|canary|guard|^[yc]\d?(?:_|$)", re.I)
_FILLED_BY = {"full": 1, "full_like": 1, "new_full": 1, "fill_": 0, "uniform_": 0}  # position of the value
_SCATTERED_BY = ("masked_fill", "masked_fill_", "index_fill_", "index_fill", "scatter_", "where", "tensor")
_PROBES = ("isnan", "isinf", "isposinf", "isneginf")


class Injection(NamedTuple):
    node: ast.expr | ast.stmt
    value: str  # "NaN" or "Inf"
    is_whole: bool  # every element gets it


class SpecialValues(NamedTuple):
    script: Script
    injections: list[Injection]
    equal_nan: list[ast.keyword]
    compares_masks: bool

    @property
    def may_mix(self) -> bool:
        """Whether some input may hold special values among finite ones, if only through a variable."""
        stores = (node for node in self.script.all(ast.Assign) if isinstance(node.targets[0], ast.Subscript))
        return not all(injection.is_whole for injection in self.injections) or any(
            _is_variable(node.value) and _is_input(self.script, node) for node in stores
        )


def special_values(document: Document) -> Sequence[SpecialValues]:
    return [
        SpecialValues(
            script,
            [found for node in script.nodes if (found := _injection(script, node)) and _is_input(script, node)],
            [item for item in script.all(ast.keyword) if item.arg == "equal_nan" and constant(item.value) is True],
            _compares_masks(script),
        )
        for script in document.model(checking_scripts)
    ]


def _special(script: Script, node: ast.expr | None) -> str | None:
    if isinstance(node, ast.Name) and node.id in script.variables:
        node = script.variables[node.id]
    if isinstance(node, ast.IfExp):
        node = node.body
    if isinstance(node, ast.UnaryOp):
        node = node.operand
    if isinstance(node, ast.Call) and callee(node) == "float" and node.args:
        spelling = str(constant(node.args[0]))
    else:
        module, _, spelling = script.qualified(node).rpartition(".") if node else ("", "", "")
        if module not in ("math", "torch", "numpy"):
            return None
    return {"nan": "NaN", "inf": "Inf", "infinity": "Inf"}.get(spelling.lower().lstrip("+-"))


def _is_variable(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and callee(node) == "float" and node.args:
        node = node.args[0]
    return isinstance(node, ast.Name | ast.Subscript)


def _injection(script: Script, node: ast.AST) -> Injection | None:
    if isinstance(node, ast.Tuple | ast.List) and [_special(script, end) for end in node.elts] == ["NaN", "NaN"]:
        # A case's value range, from which only NaN can be drawn.
        return None if isinstance(script.parents[node], ast.Return | ast.Assign) else Injection(node, "NaN", True)
    if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript):
        indexes = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
        value = None if isinstance(constant(target.slice), str) else _special(script, node.value)
        return Injection(node, value, all(map(_selects_all, indexes))) if value else None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Add):
        for tensor, scalar in ((node.left, node.right), (node.right, node.left)):
            is_tensor = isinstance(tensor, ast.Call) and script.qualified(tensor.func).startswith(("torch.", "numpy."))
            if is_tensor and (value := _special(script, scalar)):
                return Injection(node, value, True)
    if isinstance(node, ast.Call) and (name := script.called(node)) in _FILLED_BY:
        positional = node.args[_FILLED_BY[name] : _FILLED_BY[name] + 1]
        value = _special(script, positional[0] if positional else keyword(node, "fill_value"))
        is_slice = isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Subscript)
        return Injection(node, value, not is_slice) if value else None
    if isinstance(node, ast.Call) and script.called(node) in _SCATTERED_BY:
        values = (_special(script, part) for part in within(node.args, ast.expr))
        return Injection(node, "NaN", False) if "NaN" in values else None  # -inf here is usually an attention mask
    return None


def _selects_all(index: ast.expr) -> bool:
    if isinstance(index, ast.Slice):
        return not (index.lower or index.upper or index.step)
    return constant(index) is Ellipsis


def _is_input(script: Script, node: ast.AST) -> bool:
    """False in the reference, and for an output filled with NaN to expose elements that the kernel skips."""
    if script.is_in_reference(node):
        return False
    statement = script.statement_of(node)
    if isinstance(statement, ast.Assign):
        filled = statement.targets[0]
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and isinstance(statement, ast.Expr):
        filled = node.func.value
    else:
        return True
    name = next((name.id for name in within([filled], ast.Name)), "")
    if _OUTPUT_NAME.search(name) or "mask" in name or "bias" in name:
        return False
    checks = [
        call
        for call in within([script.function_of(node) or script.module], ast.Call)
        if script.called(call) in (*COMPARERS, "check_precision") and call.args
    ]
    return not any(root_name(call.args[0]) == name for call in checks)


def _compares_masks(script: Script) -> bool:
    """Generous: any tensor probe for special values counts, and so does a checker that is written elsewhere."""
    for node in script.nodes:
        if isinstance(node, ast.Attribute | ast.Name):
            name = script.qualified(node) or getattr(node, "attr", "")
            if name.rpartition(".")[2] in _PROBES and not name.startswith("math."):
                return True
        is_check = isinstance(node, ast.Call) and script.called(node) in COMPARERS
        if (is_check or isinstance(node, ast.Compare)) and [*map(callee, within([node], ast.Call))].count(
            "isfinite"
        ) > 1:
            return True
    return any(re.search("check|compar|verif", name) for name in script.imports)
