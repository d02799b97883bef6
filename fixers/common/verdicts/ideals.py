"""What operators and library functions make of the values that a right kernel gives."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from tl_lint.readers.torch.comparisons import COMPARERS, FLAG_COMPARERS

from .facts import Fact, Ideal, Slack, merged

_OPPOSITE = {Ideal.LOW: Ideal.HIGH, Ideal.HIGH: Ideal.LOW}
_KEEPS_ORDER = re.compile(
    r"f?abs(olute)?|(a|nan)?(max|min)(imum)?|(nan)?(mean|sum)|median|average|norm|std|sqrt|square|pow|log\d*|round|"
    r"quantile|percentile|clamp\w*|clip|item|tolist|numpy|cpu|npu|detach|clone|contiguous|to|astype|float\d*|double|"
    r"half|long|int|flatten|ravel|reshape|view|squeeze|stack|cat|(as_?)?(tensor|array)|list|tuple|sorted|values"
)
_COUNTS = re.compile(r"(nan)?(mean|sum)|average|count_nonzero|nonzero|argwhere|flatnonzero")
_REDUCES = re.compile(r"all|any|bool|int|item|max|min|mean|sum|norm|std|median|count_nonzero")
_FLAGS = {
    **dict.fromkeys((*COMPARERS, "eq", "isfinite"), True),
    **dict.fromkeys(("ne", "not_equal", "isnan", "isinf", "isposinf", "isneginf"), False),
}
OPERATORS: dict[str, ast.operator | ast.cmpop] = {
    **dict.fromkeys(("sub", "subtract"), ast.Sub()),
    **dict.fromkeys(("div", "divide"), ast.Div()),
    **dict.fromkeys(("lt", "le", "less", "less_equal"), ast.Lt()),
    **dict.fromkeys(("gt", "ge", "greater", "greater_equal"), ast.Gt()),
    "logical_and": ast.BitAnd(),
    "logical_or": ast.BitOr(),
}


def _meet(left: Fact, right: Fact) -> bool:
    """Whether one is the output, and the other something that may be its reference."""
    return left.is_measured != right.is_measured and not (left.is_constant or right.is_constant)


def _number(operands: Sequence[Fact], ideal: Ideal | bool | None, meets: bool = False) -> Fact:
    whole = merged(operands)
    return replace(whole, is_measured=True, ideal=ideal, pending=(), compares=whole.compares or meets)


def flag(operands: Sequence[Fact], ideal: bool | None, meets: bool = False) -> Fact:
    whole = merged(operands)
    pending = () if whole.is_measured else whole.pending
    return replace(whole, is_flag=True, ideal=ideal, pending=pending, compares=whole.compares or meets)


def denied(fact: Fact) -> Fact:
    return replace(fact, is_flag=True, ideal=None if fact.truth is None else not fact.truth, parts=None)


def joined(operands: Sequence[Fact], is_and: bool) -> Fact:
    """`and` or `or`. What the kernel has no say in is passed over."""
    truths = {each.truth for each in operands if each.depends}
    decisive = not is_and
    fact = flag(operands, truths.pop() if len(truths) == 1 else decisive if decisive in truths else None)
    is_either = fact.ideal is decisive and sum(each.depends for each in operands) > 1
    return replace(fact, slack=max(fact.slack, Slack.EITHER)) if is_either else fact


def arithmetic(op: ast.operator, left: Fact, right: Fact) -> Fact:
    if not (left.is_measured or right.is_measured) or (isinstance(op, ast.Mod) and left.is_constant):
        return replace(merged([left, right]), ideal=None)
    ideal: Ideal | bool | None = None
    trends = [each.ideal if each.ideal in _OPPOSITE else None for each in (left, right)]
    is_difference = isinstance(op, (ast.Sub, ast.BitXor)) and not (left.is_constant or right.is_constant)
    if trends[0] and (trends[1] is None or (isinstance(op, (ast.Add, ast.Mult)) and trends[0] is trends[1])):
        ideal = trends[0]
    elif trends[0] is None and isinstance(trends[1], Ideal):
        ideal = _OPPOSITE[trends[1]] if isinstance(op, (ast.Sub, ast.Div)) else trends[1]
    elif Ideal.SAME in (left.ideal, right.ideal):
        ideal = Ideal.LOW if is_difference else Ideal.SAME
    return _number([left, right], ideal, _meet(left, right) and ideal is not Ideal.SAME and not any(trends))


def compared(op: ast.cmpop, left: Fact, right: Fact, is_against_truth: bool | None = None) -> Fact:
    """`is_against_truth` is the right side, if that is written as True or False."""
    is_equality = isinstance(op, (ast.Eq, ast.NotEq, ast.Is, ast.IsNot))
    is_denial = isinstance(op, (ast.NotEq, ast.IsNot))
    if is_equality and left.is_flag and is_against_truth is not None:
        return left if is_against_truth != is_denial else denied(left)
    if is_equality and (left.is_measured or right.is_measured):
        ideals = {each.ideal for each in (left, right) if each.depends}
        return flag([left, right], None if None in ideals else not is_denial, left.is_measured != right.is_measured)
    ideal = None
    if isinstance(op, (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
        is_less = isinstance(op, (ast.Lt, ast.LtE))
        if left.ideal in _OPPOSITE and left.ideal is not right.ideal:
            ideal = is_less == (left.ideal is Ideal.LOW)
        elif right.ideal in _OPPOSITE and left.ideal is not right.ideal:
            ideal = is_less == (right.ideal is Ideal.HIGH)
    fact = flag([left, right], ideal, _meet(left, right) and Ideal.SAME in (left.ideal, right.ideal))
    return fact if fact.is_measured or is_equality else replace(fact, slack=Slack.BUDGET)


def applied(name: str, operands: Sequence[Fact]) -> Fact:
    """A library's function or method, the receiver first. Some operand depends on the output."""
    fact = _applied(name, operands)
    is_scalar = name in FLAG_COMPARERS or (len(operands) == 1 and _REDUCES.fullmatch(name))
    return replace(fact, is_tensor=False) if is_scalar else fact


def _applied(name: str, operands: Sequence[Fact]) -> Fact:
    whole, first = merged(operands), operands[0]
    meets = len(operands) > 1 and _meet(first, operands[1])
    if name in _FLAGS:
        return replace(flag(operands, _FLAGS[name], meets), is_measured=True)
    if name == "logical_not":
        return denied(first)
    if name in ("all", "any", "bool"):
        return replace(flag(operands[:1], first.truth), is_measured=first.is_measured or first.is_tensor)
    if isinstance(first.ideal, bool) and ((name == "where" and len(operands) == 1) or _COUNTS.fullmatch(name)):
        trend = Ideal.HIGH if first.ideal else Ideal.LOW
        return _number(operands, trend) if first.is_tensor else replace(whole, ideal=trend)
    if name in ("where", "masked_fill", "masked_select", "nan_to_num"):
        return _number(operands, merged(each for each in operands if each.is_measured and not each.is_flag).ideal)
    if _KEEPS_ORDER.fullmatch(name):
        is_counted = first.is_flag and first.is_tensor and bool(_COUNTS.fullmatch(name))
        return _number(operands, None) if is_counted else replace(whole, is_flag=first.is_flag)
    if re.search(r"cos\w*sim|corrcoef", name):
        return _number(operands, Ideal.HIGH, meets)
    if re.search(r"_loss$|dist(ance)?$", name):
        return _number(operands, Ideal.LOW, meets)
    is_same = whole.ideal is Ideal.SAME and not (meets and operands[1].is_tensor)
    return replace(whole, ideal=Ideal.SAME if is_same else None, compares=whole.compares or (meets and not is_same))
