"""Whether a `T.Parallel` loop becomes vector instructions.

Source: `src/transform/ascend_lower_parallel_to_vector.cc` of tilelang-ascend 0.1.4, which sees each loop after TVM's
simplifier. Where the simplifier's rewriting would decide, the verdict is unknown.
"""

from enum import Enum, auto
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Statement
from tl_lint.ir.scalars import Calculation, is_element, regions_in, type_of, variable_of
from tl_lint.ir.symbolic import COMPARISONS, Expr, Kind, Var, variables_of
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_BINARY = frozenset({"+", "-", "*", "/", "min", "max", "&", "|", "<<", ">>"})
_UNARY = frozenset({"exp", "log", "sqrt", "rsqrt", "abs", "~"})
_NEVER_VECTORISED = COMPARISONS | {"//", "%", "^", "tanh", "sigmoid", "exp2", "log2", "floor", "ceil", "round", "pow"}


class Obstacle(Enum):
    EXTENT = auto()
    VARYING_BRANCH = auto()
    FIXED_BRANCH = auto()
    BINDING = auto()
    TARGET_INDEX = auto()
    FILL = auto()
    STORED_INDEX = auto()
    ROW_WIDTHS = auto()
    SELECT = auto()
    CAST = auto()
    OPERATOR = auto()
    INDEX_OPERAND = auto()
    SCALAR_FIRST = auto()
    MIXED_DTYPES = auto()


class Verdict(NamedTuple):
    vectorised: bool | None
    site: Site | None = None  # the statement that keeps it scalar
    obstacle: Obstacle | None = None
    details: tuple[str, ...] = ()  # the operator, or the dtypes


class _Scalar(Exception):
    def __init__(self, obstacle: Obstacle, *details: str) -> None:
        self.obstacle, self.details = obstacle, details


class _Undecided(Exception):
    pass


def parallel_verdicts(kernel: Kernel) -> dict[Loop, Verdict]:
    """For each innermost `T.Parallel` loop."""
    return {
        loop: _verdict(kernel, loop)
        for loop in kernel.loops
        if loop.kind == "Parallel" and loop.variables and not any(isinstance(each, Loop) for each in loop.body)
    }


def _verdict(kernel: Kernel, loop: Loop) -> Verdict:
    extents = [extent for extent in loop.extents if isinstance(extent, Expr)]
    if any(extent.involves(Kind.SIZE, Kind.SCALAR, Kind.DATA) for extent in extents):
        return Verdict(False, loop.site, Obstacle.EXTENT)
    undecided = len(loop.variables) > 2 or any(each.involves(Kind.LOOP, Kind.BLOCK, Kind.VECTOR_ID) for each in extents)
    for statement in loop.body:
        try:
            _check_statement(statement, loop.variables[-1])
        except _Scalar as scalar:
            site = statement.site if isinstance(statement, (Op, Branch)) else loop.site
            return Verdict(False, site, scalar.obstacle, scalar.details)
        except (_Undecided, RecursionError):
            undecided = True
    return Verdict(None if undecided else True)


def _check_statement(statement: Statement, lane: Var) -> None:
    if isinstance(statement, Branch) and _is_decided_on_the_device(statement.condition):
        may_vary = lane in statement.condition.variables or statement.condition.involves(Kind.DATA)
        raise _Scalar(Obstacle.VARYING_BRANCH if may_vary else Obstacle.FIXED_BRANCH)
    if not isinstance(statement, Op):
        raise _Undecided
    if statement.kind is OpKind.LOAD and "result" in statement.arguments:
        if not statement.reads:
            return  # the simplifier writes it out
        raise _Scalar(Obstacle.BINDING)
    target = statement.target
    if target and target.buffer.memory is Memory.L1 and is_element(statement.arguments.get("value")):
        return
    if statement.kind is not OpKind.STORE or target is None or target.buffer.memory not in (Memory.UB, Memory.GM):
        raise _Undecided
    if any(var.kind is Kind.ARGUMENT and var.name == "?" for start in target.starts for var in variables_of(start)):
        raise _Undecided
    if not target.starts or lane not in variables_of(target.starts[-1]):
        raise _Scalar(Obstacle.TARGET_INDEX)
    value = statement.arguments["value"]
    if isinstance(value, Region):
        _check_copy(value, target)
    elif isinstance(value, (int, float)):
        raise _Scalar(Obstacle.FILL)
    elif isinstance(value, Expr) and lane in value.variables:
        raise _Scalar(Obstacle.STORED_INDEX)
    elif not (isinstance(value, Calculation) and value.op == "cast" and is_element(value.operands[0])):
        _check_expression(value)
        _check_dtypes(value, target)


def _check_copy(source: Region, target: Region) -> None:
    shapes = [region.buffer.static_shape for region in (source, target) if region.buffer.memory is Memory.UB]
    widths = {shape[-1] for shape in shapes if shape and len(shape) >= 2}
    if len(widths) == 2:
        raise _Scalar(Obstacle.ROW_WIDTHS)
    if not is_element(source):
        raise _Undecided


def _is_plain_scalar(value: object) -> bool:
    return isinstance(value, (int, float)) or variable_of(value) is not None


def _is_decided_on_the_device(value: object) -> bool:
    """With an unknown argument in it, the value might fold to a constant."""
    return isinstance(value, Calculation) or (isinstance(value, Expr) and not value.involves(Kind.ARGUMENT))


def _check_expression(value: object) -> None:
    if not isinstance(value, Calculation):
        raise _Undecided
    operands = value.operands
    if value.op == "select" and _is_decided_on_the_device(operands[0]):
        raise _Scalar(Obstacle.SELECT)
    if not any(regions_in(value)):
        raise _Undecided
    if value.op == "cast" and not _may_be_same_dtype(value):
        raise _Scalar(Obstacle.CAST)
    if value.op in _NEVER_VECTORISED:
        raise _Scalar(Obstacle.OPERATOR, value.op)
    if value.op in _UNARY and len(operands) == 1 and is_element(operands[0]):
        return
    if value.op not in _BINARY or len(operands) != 2:
        raise _Undecided
    _check_left_operand(value)
    undecided = False
    for operand in operands:
        try:
            if isinstance(operand, Expr) and not operand.var and _is_decided_on_the_device(operand):
                raise _Scalar(Obstacle.INDEX_OPERAND)
            if not is_element(operand) and not (_is_plain_scalar(operand) and operand is operands[1]):
                _check_expression(operand)
        except _Undecided:
            undecided = True
    if undecided:
        raise _Undecided


def _check_left_operand(value: Calculation) -> None:
    """The simplifier moves a constant to the right of `+` and `*` for integers, and not for floats."""
    left, right = value.operands
    on_floats = all(each.buffer.dtype and not is_integer(each.buffer.dtype) for each in regions_in(right))
    is_neutral = (value.op, left) in (("+", 0), ("*", 1))
    if (
        value.op in ("+", "-", "*", "/")
        and _is_plain_scalar(left)
        and (on_floats or value.op in "-/")
        and not is_neutral
    ):
        raise _Scalar(Obstacle.SCALAR_FIRST, value.op)


def _check_dtypes(value: object, target: Region) -> None:
    """The DSL casts operands to one dtype, and the result to the target's."""
    dtypes = {region.buffer.dtype for region in (target, *regions_in(value))}
    if None in dtypes:
        raise _Undecided
    if len(dtypes) > 1:
        raise _Scalar(Obstacle.MIXED_DTYPES, *sorted(map(str, dtypes)))


def _may_be_same_dtype(cast: Calculation) -> bool:
    """A cast to the dtype that a value already has is dropped."""
    source = type_of(cast.operands[0])
    return None in (source, cast.dtype) or source == cast.dtype
