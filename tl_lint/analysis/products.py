"""The matrix products of a kernel, in any Ascend dialect."""

from typing import NamedTuple

from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import truth
from tl_lint.ir.symbolic import Index
from tl_lint.targets.fork.cube import ACCUMULATOR, OTHER_PRODUCTS
from tl_lint.targets.operations import OpKind


class Product(NamedTuple):
    """`c = a @ b`, or `c += a @ b`. An operand that the model cannot see is None."""

    op: Op
    a: Region | None
    b: Region | None
    c: Region | None

    @property
    def input_dtype(self) -> str | None:
        """None if it is unknown, or if the inputs disagree."""
        dtypes = {side.buffer.dtype for side in (self.a, self.b) if side} - {None}
        return dtypes.pop() if len(dtypes) == 1 else None

    @property
    def accumulator_dtype(self) -> str | None:
        """The one that its inputs need."""
        return ACCUMULATOR.get(self.input_dtype or "")

    def matrix(self, parameter: str) -> tuple[Index, Index] | None:
        """Rows and columns of operand "A", "B" or "C", after any transpose."""
        region = {"A": self.a, "B": self.b, "C": self.c}[parameter]
        is_transposed = truth(self.op.arguments.get(f"transpose_{parameter}", False))
        if not region or region.form is Form.ELEMENT or is_transposed is None:
            return None
        extents = region.extents
        if extents is None or len(extents) < 2 or len(extents) != len(region.buffer.shape or ()):
            return None
        return (extents[-1], extents[-2]) if is_transposed else (extents[-2], extents[-1])


def products(kernel: Kernel) -> list[Product]:
    return kernel.analysis(_products)


def _products(kernel: Kernel) -> list[Product]:
    found = []
    for op in kernel.ops_of(OpKind.GEMM, OpKind.UNKNOWN):
        if op.kind is OpKind.GEMM:
            found.append(Product(op, *map(op.region, "ABC")))
        elif op.call and op.name in OTHER_PRODUCTS:
            given = dict(zip("ABC", op.call.args, strict=False)) | op.call.keywords
            found.append(Product(op, *[_region(op, given.get(name)) for name in "ABC"]))
    return found


def _region(op: Op, value: object) -> Region | None:
    return value.whole(op.site) if isinstance(value, Buffer) else value if isinstance(value, Region) else None
