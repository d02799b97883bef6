from collections.abc import Iterator

from tl_lint.analysis.products import Product, products
from tl_lint.base.wording import listed
from tl_lint.ir.buffers import Form
from tl_lint.targets.fork.cube import ACCUMULATOR, fractal_depth
from tl_lint.targets.hardware import FRACTAL_ROWS, Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950, BackEnd

from .._kernels import Kernel, is_compiled, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import gemm_example


def check(kernel: Kernel) -> Iterator[Report]:
    for product in products(kernel):
        op, dtype = product.op, product.input_dtype
        if op.kind is not OpKind.GEMM or not is_compiled(kernel, op.context):
            continue
        if kernel.toolchain.is_950:
            yield from _ragged_from_l1(kernel, product)
            continue
        is_sliced = any(side and side.form is not Form.WHOLE for side in (product.a, product.b, product.c))
        if is_sliced and kernel.toolchain.back_ends != (BackEnd.ASCENDC,):
            continue
        (rows, columns), (_, depth) = product.matrix("C") or (None, None), product.matrix("A") or (None, None)
        limits = [("M", rows, FRACTAL_ROWS), ("N", columns, FRACTAL_ROWS)]
        limits += [("K", depth, fractal_depth(dtype))] if dtype in ACCUMULATOR and dtype else []
        small = [
            f"{name} is {size} (at least {least})"
            for name, size, least in limits
            if isinstance(size, int) and 0 < size < least and (name, size) != ("M", 1)
        ]
        if small:
            message = f"The tiles are smaller than one fractal{{arguments}}: {listed(small, 'and')}. "
            yield report_on(
                kernel, op.site, f"{message}Allocate them that large; a partial copy into L1 fills in zeros."
            )


def _ragged_from_l1(kernel: Kernel, product: Product) -> Iterator[Report]:
    (rows, columns), (_, depth) = product.matrix("C") or (None, None), product.matrix("A") or (None, None)
    units = [("M", rows, FRACTAL_ROWS), ("N", columns, FRACTAL_ROWS)]
    units += [("K", depth, fractal_depth(product.input_dtype))] if product.input_dtype else []
    ragged = [
        f"{name} is {size} (not a multiple of {unit})"
        for name, size, unit in units
        if type(size) is int and size % unit
    ]
    if ragged and product.a and product.a.buffer.memory is Memory.L1:
        message = f"A product from L1 needs whole fractals{{arguments}}: {listed(ragged, 'and')}. "
        yield report_on(kernel, product.op.site, f"{message}Round the tiles up.", severity=Severity.ERROR)


RULE = Rule(
    code="TL304",
    name="gemm-tile-too-small",
    severity=Severity.WARNING,
    summary="A matrix product's tiles are smaller than the Cube's fractal",
    reason="""
        The Cube works on fractals of 16 rows by 32 bytes. Upstream's checklist requires M and N of at least 16, and K
        of at least 32 for int8, 16 for 16-bit floats and 8 for float32, and its guide says that smaller tiles give
        wrong results. M = 1 is a hardware mode of its own. On `pto` such buffers fail the C++ build, but a slice of a
        larger one is padded. On `ascendc` they compile, and the effect on a device is unconfirmed.

        In the 950 dialect it is an error for a product from L1, whose M, N and K must be whole fractals.
    """,
    evidence="TileLang 0.1.16 asserts K in `gemm_mad.py`, and M and N in `src/tl_templates/ascend/gemm.h`.",
    bad=gemm_example(a='T.alloc_L1((64, 8), "float16")', b='T.alloc_L1((8, 64), "float16")'),
    good=gemm_example(a='T.alloc_L1((64, 16), "float16")', b='T.alloc_L1((16, 64), "float16")'),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
