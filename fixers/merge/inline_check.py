"""Writes the two-gate check of one output."""

import ast
import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tl_lint.python.syntax.blocks import statements_in

from .literals import LIBRARY, dtype_name, number
from .recognition import Demand
from .terms import Criterion, Operand
from .trees import LEVEL, Block, load, replace, spelling

_CHECK = """
{widen}
assert y_cpu.shape == ref_cpu.shape, "the shapes differ"
assert torch.equal(y_cpu.isnan(), ref_cpu.isnan()), "the NaNs differ"
inf = y_cpu.isinf() | ref_cpu.isinf()
assert torch.equal(y_cpu[inf], ref_cpu[inf]), "the infinities differ"
m = torch.isfinite(ref_cpu)
abs_err = (y_cpu[m] - ref_cpu[m]).abs()
matched = abs_err <= {atol} + {rtol} * ref_cpu[m].abs()
ratio = matched.sum().item() / matched.numel() if m.any() else 1.0
max_abs = abs_err.max().item() if m.any() else 0.0
assert ratio >= {required_ratio}{second_gate}, f"precision fail: ratio={{ratio:.4f}} max_abs={{max_abs:.3e}}"
"""
_AS_FLOAT = "y_cpu, ref_cpu = ACTUAL.detach().cpu().float(), GOLDEN.detach().cpu().float()"
_KEEPING_INTEGERS = """
is_float = ACTUAL.is_floating_point() or GOLDEN.is_floating_point()
wide = torch.float64 if is_float else torch.int64
y_cpu, ref_cpu = ACTUAL.detach().cpu().to(wide), GOLDEN.detach().cpu().to(wide)
"""
_NAMES = ("atol", "rtol", "max_abs_limit", "required_ratio")


class Limits(NamedTuple):
    atol: float
    rtol: float
    max_abs_limit: float
    required_ratio: float

    def __str__(self) -> str:
        if not self.atol and not self.rtol and self.required_ratio == 1:
            return "exact"
        cap = f", max error {number(self.max_abs_limit)}" if math.isfinite(self.max_abs_limit) else ""
        return f"atol {number(self.atol)}, rtol {number(self.rtol)}, ratio {number(self.required_ratio)}{cap}"


class Check(NamedTuple):
    """`limits` has one entry for each occasion on which the check runs. `selectors` say how to tell those apart."""

    actual: Operand
    golden: Operand
    limits: list[Limits]
    selectors: list[dict[tuple[object, ...], object]]


def checks_for(occasions: Sequence[Sequence[Demand]], is_result: Callable[[str], bool]) -> list[Check] | None:
    """The checks that replace adjacent assertions. Each occasion has what each of them demands then."""
    found = [_limits([each for demand in demands for each in demand.criteria], is_result) for demands in occasions]
    if any(each is None or [*each] != [*(found[0] or ())] for each in found):
        return None
    selectors = [demands[0].dtypes for demands in occasions]
    return [Check(*pair, [each[pair] for each in found if each], selectors) for pair in found[0] or ()]


def _limits(
    criteria: list[Criterion], is_result: Callable[[str], bool]
) -> dict[tuple[Operand, Operand], Limits] | None:
    groups: dict[frozenset[Operand], list[Criterion]] = {}
    for each in dict.fromkeys(criteria):
        each = each._replace(actual=each.actual._replace(origin=None), golden=each.golden._replace(origin=None))
        groups.setdefault(frozenset((each.actual, each.golden)), []).append(each)
    found = {}
    for group in groups.values():
        cap = min((each.atol for each in group if each.ratio is None), default=math.inf)
        ratios = [each for each in group if each.ratio is not None] or [group[0]._replace(atol=cap)]
        if len(ratios) > 1:
            return None
        actual, golden, atol, rtol, ratio = ratios[0]
        if not rtol and is_result(golden.name) and not is_result(actual.name):
            actual, golden = golden, actual
        found[actual, golden] = Limits(atol, rtol, cap, float(ratio or 1))
    return found


def text_of(operand: Operand) -> str:
    return spelling(operand.name) + "".join(f"[{key!r}]" for key in operand.keys)


def selector(check: Check) -> tuple[object, ...] | None:
    """The path of an expression whose value decides the limits, preferring a dtype."""
    for path in sorted(check.selectors[0], key=lambda path: (".dtype" in path) + 2 * (path == (LEVEL,))):
        by_value: dict[object, Limits] = {}
        pairs = zip(check.selectors, check.limits, strict=True)
        if all(path in values and by_value.setdefault(values[path], limits) == limits for values, limits in pairs):
            return path
    return None


def written(check: Check, variables: dict[str, str]) -> Block:
    """`variables` gives the names that the check's own variables have in the case."""
    words = dict(zip(_NAMES, map(number, check.limits[0]), strict=True))
    is_capped = any(math.isfinite(each.max_abs_limit) for each in check.limits)
    names = [name for name in _NAMES if is_capped or name != "max_abs_limit"]
    text, path = "", None
    if len(set(check.limits)) > 1:
        words, path = {name: name for name in _NAMES}, selector(check)
        assert path
        arms = {values[path]: limits for values, limits in zip(check.selectors, check.limits, strict=True)}
        for value, limits in arms.items():
            text += f"{'elif' if text else 'if'} SELECTOR == {repr(value) if dtype_name(value) else ascii(value)}:\n"
            text += f"    {', '.join(names)} = {', '.join(number(getattr(limits, name)) for name in names)}\n"
    is_exact = any(not each.atol and not each.rtol for each in check.limits)
    second_gate = f" and max_abs <= {words['max_abs_limit']}" if is_capped else ""
    text += _CHECK.format(**words, second_gate=second_gate, widen=_KEEPING_INTEGERS if is_exact else _AS_FLOAT)
    parts = {
        "ACTUAL": _expression(check.actual.name, check.actual.keys),
        "GOLDEN": _expression(check.golden.name, check.golden.keys),
        "SELECTOR": _expression(str(path[0]), path[1:]) if path else load(""),
    }
    return from_template(text, variables, parts)


def from_template(text: str, variables: dict[str, str], parts: dict[str, ast.expr]) -> Block:
    """The template's own variables are added to `variables`. Its other names are the library's, or in `parts`."""
    tree = ast.parse(text)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for node in names:
        if isinstance(node.ctx, ast.Store):
            variables.setdefault(node.id, f"{node.id}#check")
    for node in names:
        if node.id not in parts:
            node.id = variables.get(node.id, f"{LIBRARY}{node.id}")
    replace(tree, lambda node: copy.deepcopy(parts.get(node.id)) if isinstance(node, ast.Name) else None)
    for statement in statements_in(tree.body):
        statement.lineno = 0  # no comment of the test belongs to it
    return tree.body


def _expression(name: str, keys: Sequence[object]) -> ast.expr:
    node: ast.expr = load(name)
    for key in keys:
        if isinstance(key, str) and key.startswith("."):
            node = ast.Attribute(node, key[1:], ast.Load())
        elif isinstance(key, (int, str)):
            node = ast.Subscript(node, ast.Constant(key), ast.Load())
    return node
