from collections.abc import Iterator

from tl_lint.analysis.operands import tile, vector_operations
from tl_lint.base.wording import listed
from tl_lint.targets.toolchain import BackEnd

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity
from ._examples import tensors
from ._reports import with_dtype_arguments

# On `ascendc`, an element that stands for the scalar must have the dtype too (`AddsAndMulsOpCodegen`).
_STRICT_ABOUT_ELEMENTS = ("add", "mul", "max", "min")


def check(kernel: Kernel) -> Iterator[Report]:
    is_ascendc = kernel.toolchain.back_ends == (BackEnd.ASCENDC,)
    for name, ops in vector_operations(kernel).items():
        spec = ops[0].spec
        counts_elements = spec.is_transfer or (is_ascendc and name in _STRICT_ABOUT_ELEMENTS)
        for op in ops:
            if len({region.buffer.dtype for region in op.reads + op.writes}) < 2:
                continue
            regions = (op.region(each) if counts_elements else tile(op, each) for each in spec.one_dtype)
            buffers = [region.buffer for region in regions if region and region.buffer.dtype]
            dtypes = [buffer.dtype for buffer in buffers]
            if len(set(dtypes)) < 2 or (spec.widens and dtypes[0] == "float32" and {*dtypes[1:]} == {"float16"}):
                continue
            operands = listed(dict.fromkeys(f"`{buffer.name}` is {buffer.dtype}" for buffer in buffers), "and")
            message = f"`T.{op.name}` takes one dtype, but {operands}. Convert with `T.tile.cast` first."
            yield with_dtype_arguments(
                kernel, Report(op.site, message, group=frozenset(buffer.site for buffer in buffers)), *dtypes
            )


_EXAMPLE = """
    x_in = T.alloc_ub((64, 128), "float16")
    y_ub = T.alloc_ub((64, 128), "float32")
    T.copy(X, x_in)
    {}
    T.copy(y_ub, Y)
"""

RULE = Rule(
    code="TL320",
    name="mixed-dtypes",
    severity=Severity.ERROR,
    summary="The tiles of a vector operation differ in dtype",
    reason="""
        Vector operations do not promote. Their tile operands share one dtype, masks and indexes aside; numbers are
        converted, but on `ascendc` the element in `T.tile.mul(y, x, scale[0])` is not. `axpy` and `mul_add_dst`
        may add float16 into float32.
    """,
    evidence="""
        tilelang-ascend 0.1.4 lowers the call without a message, to a template over one element type, and the C++
        build fails. `T.tile.atomic_add` is refused by a check in `src/op/ascend.cc`.
    """,
    bad=in_kernel(_EXAMPLE.format("T.tile.exp(y_ub, x_in)"), parameters=tensors("float16", "float32")),
    good=in_kernel(
        _EXAMPLE.format('T.tile.cast(y_ub, x_in, "CAST_NONE", 64 * 128)\n    T.tile.exp(y_ub, y_ub)'),
        parameters=tensors("float16", "float32"),
    ),
    subjects=kernels,
    check=check,
)
