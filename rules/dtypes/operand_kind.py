import ast
from collections.abc import Iterator

from tl_lint.analysis.operands import named, tile, vector_operations
from tl_lint.ir.buffers import Form, Region
from tl_lint.readers.tilelang.spelling import dsl_prefix
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.hardware import Memory

from .._kernels import Op, TracedKernel, kernels
from .._rule import Edit, Fix, Report, Rule, Safety, Severity
from ._examples import select_example

_TILE_PARAMETERS = ("dst", "src", "src0", "buffer", "out", "selMask")
_COMMUTATIVE = frozenset({"add", "mul", "max", "min"})
_FILL = "Fill a tile with it (`T.tile.fill`), and pass that."


def check(kernel: TracedKernel) -> Iterator[Report]:
    for name, ops in vector_operations(kernel).items():
        if name == "atomic_add" or name.endswith("_experiment"):  # these take a point as a tile's corner
            continue
        spec = ops[0].spec
        tiles = _TILE_PARAMETERS if spec.scalar_dtypes else (*_TILE_PARAMETERS, "src1")
        parameters = [each for each in spec.signature.access if each in tiles]
        for op in ops:
            for parameter in parameters:
                value = op.arguments.get(parameter)
                if not isinstance(value, Region) or value.form is Form.ELEMENT:
                    yield from _not_a_tile(op, parameter, value)
    for op in named(kernel, "compare", "select"):
        yield from _second_source(kernel, op)
    for op in named(kernel, "select"):
        yield from _not_whole(op)


def _not_a_tile(op: Op, parameter: str, value: object) -> Iterator[Report]:
    if isinstance(value, Region):
        kind, advice = "one element", "Pass the buffer, or a slice such as `x[i, :]`."
    elif isinstance(value, (int, float)):
        can_swap = parameter == "src0" and op.name.removeprefix("tile.") in _COMMUTATIVE
        kind, advice = "a scalar", "Swap the two sources." if can_swap else _FILL
    else:
        return
    advice = _FILL if parameter == "src1" else advice
    yield Report(op.site_of(parameter), f"`T.{op.name}` needs a tile as `{parameter}`, but gets {kind}. {advice}")


def _not_whole(op: Op) -> Iterator[Report]:
    for parameter in ("selMask", "src1"):
        region = op.region(parameter)
        if region and region.form is Form.SLICE:
            message = f"`T.tile.select` takes no slice as `{parameter}`. Give it a buffer of its own."
            yield Report(op.site_of(parameter), message)
        elif region and region.form is Form.ELEMENT and parameter == "src1" and region.buffer.memory is not Memory.VAR:
            yield Report(op.site_of(parameter), f"`T.tile.select` cannot read an element as `src1`. {_FILL}")


def _second_source(kernel: TracedKernel, op: Op) -> Iterator[Report]:
    value, site = op.arguments.get("src1"), op.site_of("src1")
    if type(value) is not int or site is op.site:
        return
    literal = site.node.operand if isinstance(site.node, ast.UnaryOp) else site.node
    is_literal = isinstance(literal, ast.Constant)
    if not is_literal and (
        not isinstance(literal, ast.Name) or any(each.name == literal.id for each in kernel.bindings)
    ):
        return  # a name bound in the kernel holds a TIR expression, which is accepted
    data = tile(op, "src0")
    dtype = data and data.buffer.dtype
    prefix = dsl_prefix(kernel, site)
    wanted = f"{prefix or 'T.'}{dtype}({site.text})" if dtype and is_integer(dtype) else f"float({site.text})"
    wanted = f"{value}.0" if is_literal and wanted.startswith("float(") else wanted
    fix = Fix(f"Write `{wanted}`", Safety.SAFE, (Edit(site.span, wanted),)) if dtype and prefix else None
    yield Report(site, f"`T.{op.name}` takes a Python int for a buffer, and fails on it. Write `{wanted}`.", fix)


RULE = Rule(
    code="TL328",
    name="operand-kind",
    severity=Severity.ERROR,
    summary="A vector operation gets a scalar where it needs a tile, or a Python int where it needs a float",
    reason="""
        Only the last source of an arithmetic operation may be a scalar; `pow` and the bitwise operations have no scalar
        form. `x[i, j]` is a tile's corner in `T.copy`, but one element here. `T.tile.compare` and `T.tile.select` take
        `0.0` and not `0`, and the mask and second tile of `select` must be whole buffers.
    """,
    evidence="tilelang-ascend 0.1.4 stops at the call (`tilelang/language/ascend_tile.py`).",
    bad=select_example(compare='0, "GT"'),
    good=select_example(),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
