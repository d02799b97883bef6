import re
from collections.abc import Iterator

from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.scalars import Calculation, regions_in
from tl_lint.ir.symbolic import Expr, Var
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_MOST_DIMENSIONS = 32
_LAYOUT_NAME = re.compile(r"stride|shape|(?<![a-z])dims(?![a-z])", re.IGNORECASE)


def check(kernel: Kernel) -> Iterator[Report]:
    read = {region.buffer for op in kernel.ops for region in op.reads}
    written = {region.buffer for op in kernel.ops for region in op.writes}
    for tensor in kernel.tensors:
        if not _could_hold_a_layout(tensor) or tensor in written or tensor not in read:
            continue
        if _LAYOUT_NAME.search(tensor.name) or tensor in kernel.analysis(_address_multipliers):
            message = (
                f"`{tensor.name}` ships strides or a shape in a GM tensor, which every core must load before it can "
                "form an address. Pass them to the factory as Python integers, so that they become constants."
            )
            yield Report(tensor.site, message)


def _could_hold_a_layout(tensor: Buffer) -> bool:
    if not tensor.dtype or not is_integer(tensor.dtype) or not tensor.shape or len(tensor.shape) != 1:
        return False
    return not isinstance(tensor.shape[0], int) or tensor.shape[0] <= _MOST_DIMENSIONS


def _address_multipliers(kernel: Kernel) -> set[Buffer]:
    """The tensors with an element, at a fixed place, that scales a variable in a GM address."""
    copies = [(op.source, op.target) for op in kernel.ops_of(OpKind.COPY)]
    loaded_from = {target.buffer: source.buffer for source, target in copies if source and target}
    addresses = [
        start
        for op in kernel.ops
        for region in (*op.reads, *op.writes)
        if region.buffer.memory is Memory.GM
        for start in region.starts
        if isinstance(start, Expr)
    ]
    products = [monomial for address in addresses for monomial in address.terms if len(monomial) > 1]
    origins = [atom.origin for monomial in products for atom in monomial if isinstance(atom, Var)]
    elements = [each for origin in origins if isinstance(origin, (Region, Calculation)) for each in regions_in(origin)]
    fixed = [each.buffer for each in elements if all(isinstance(start, int) for start in each.starts)]
    return {buffer if buffer.memory is Memory.GM else loaded_from.get(buffer, buffer) for buffer in fixed}


_FLAT = 'X: T.Tensor((8192,), "float32"){}, Y: T.Tensor((2, 64), "float32")'

RULE = Rule(
    code="TL205",
    name="strides-in-gm-tensor",
    severity=Severity.ADVICE,
    summary="Strides or a shape reach the kernel in a GM tensor",
    reason="""
        Upstream's development guide asks for strides as arguments of the `tilelang.jit` factory. In a tensor they cost
        a host-to-device copy and a load on every core, and the compiler cannot fold them into addresses. The price is
        one compilation for each layout.
    """,
    bad=in_kernel(
        """
        row = T.alloc_ub((64,), "float32")
        T.copy(X[vid * Strides[0]], row)
        T.copy(row, Y[vid, 0])
        """,
        parameters=_FLAT.format(', Strides: T.Tensor((2,), "int32")'),
    ),
    good=in_kernel(
        """
        row_stride = 4096  # an argument of the factory
        row = T.alloc_ub((64,), "float32")
        T.copy(X[vid * row_stride], row)
        T.copy(row, Y[vid, 0])
        """,
        parameters=_FLAT.format(""),
    ),
    subjects=kernels,
    check=check,
)
