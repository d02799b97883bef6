import ast
from collections.abc import Iterator

from tl_lint.analysis.products import Product, products
from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.readers.tilelang.mentions import mentions
from tl_lint.readers.tilelang.spelling import ancestors, string_edit
from tl_lint.targets.dtypes import canonical, is_integer
from tl_lint.targets.fork.cube import ACCUMULATOR_DTYPES, STORES_FROM_L0C
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import ASCEND

from .._kernels import Kernel, TracedKernel, is_compiled, kernels
from .._rule import Fix, Report, Rule, Safety, Severity
from ._examples import in_gemm_kernel
from ._reports import with_dtype_arguments


def check(kernel: TracedKernel) -> Iterator[Report]:
    for buffer, product in _accumulators(kernel).items():
        dtype, needed = buffer.dtype, product and product.accumulator_dtype
        if dtype is None or dtype == needed or (needed is None and dtype in ACCUMULATOR_DTYPES):
            continue
        if product and needed:
            problem = f"{product.input_dtype} inputs accumulate only in {needed}"
        else:
            problem = "the Cube accumulates only in float32, or in int32 for int8 inputs"
            needed = "int32" if is_integer(dtype) else "float32"
        message = f"L0C buffer `{buffer.name}` is {dtype}, but {problem}. Allocate it as {needed}"
        message += f"; the copy out of L0C converts to {dtype}." if dtype in STORES_FROM_L0C[needed] else "."
        related = ((product.op.site, "it is the accumulator here"),) if product else ()
        report = Report(buffer.site, message, _fix(kernel, buffer, needed), related)
        yield with_dtype_arguments(kernel, report, dtype, product and product.input_dtype)


def _accumulators(kernel: Kernel) -> dict[Buffer, Product | None]:
    """Each buffer that is certainly in L0C, with a product into it, for preference one that disagrees with it."""
    found: dict[Buffer, Product | None] = {
        buffer: None
        for buffer in kernel.allocations
        if buffer.allocation
        and buffer.allocation.name.lower() == "alloc_l0c"
        and is_compiled(kernel, kernel.context_of(buffer))
    }
    for product in products(kernel):
        buffer = product.c and product.c.buffer
        is_fragment = buffer and buffer.allocation and buffer.allocation.name == "alloc_fragment"
        if not buffer or not (buffer.memory is Memory.L0C or is_fragment):
            continue
        is_better = found.get(buffer) is None or product.accumulator_dtype not in (None, buffer.dtype)
        if is_better and is_compiled(kernel, product.op.context):
            found[buffer] = product
    return found


def _fix(kernel: TracedKernel, buffer: Buffer, needed: str) -> Fix | None:
    argument = buffer.allocation and buffer.allocation.site_of("dtype")
    if not argument or argument.source is not buffer.site.source or _needs_at(kernel, buffer.site) - {needed}:
        return None
    edit = string_edit(_sole_definition(argument, buffer) or argument, needed)
    safety = Safety.SAFE if _readers_accept(kernel, buffer, needed) else Safety.UNSAFE
    return Fix(f"Allocate `{buffer.name}` as {needed}", safety, (edit,))


def _needs_at(kernel: TracedKernel, allocation: Site) -> set[str]:
    """What every specialisation needs there: one literal cannot serve both int8 and float16 callers."""
    return {
        product.accumulator_dtype
        for each in kernels(kernel.document)
        for product in products(each)
        if product.c and product.c.buffer.site == allocation and product.accumulator_dtype
    }


def _sole_definition(argument: Site, buffer: Buffer) -> Site | None:
    """The literal behind a name such as `accum_dtype`, if nothing but this allocation uses the name."""
    if not isinstance(argument.node, ast.Name):
        return None
    name = argument.node.id
    for scope in reversed(ancestors(argument)):
        if not isinstance(scope, (ast.FunctionDef, ast.Module)):
            continue
        found = list(mentions(argument.source, scope, name))
        if len(found) == 1:
            continue
        values = [each.value for each in scope.body if isinstance(each, ast.Assign) and each.targets[0] in found]
        if isinstance(scope, ast.FunctionDef):
            defaults = zip(reversed(scope.args.args), reversed(scope.args.defaults), strict=False)
            values += [default for parameter, default in defaults if parameter in found]
        value = values[0] if len(found) == 2 and values else None
        is_origin = isinstance(value, ast.Constant) and canonical(value.value) == buffer.dtype
        return argument.at(value) if value and is_origin else None
    return None


def _readers_accept(kernel: Kernel, buffer: Buffer, needed: str) -> bool:
    """Whether only products and converting copies touch it, so that nothing else changes with its dtype."""
    producers = [product.op for product in products(kernel) if product.c and product.c.buffer is buffer]
    for op in kernel.ops:
        if op not in producers and any(region.buffer.storage is buffer for region in (*op.reads, *op.writes)):
            target = op.target if op.kind is OpKind.COPY else None
            if not target or target.buffer.dtype not in STORES_FROM_L0C[needed]:
                return False
    return True


_EXAMPLE = """
    a_l1 = T.alloc_L1((64, 64), "float16")
    b_l1 = T.alloc_L1((64, 64), "float16")
    acc = T.alloc_L0C((64, 64), "{}")
    T.copy(A, a_l1)
    T.copy(B, b_l1)
    T.gemm_v0(a_l1, b_l1, acc, init=True)
    T.copy(acc, C)
"""

RULE = Rule(
    code="TL301",
    name="l0c-dtype",
    severity=Severity.ERROR,
    summary="An L0C accumulator is not float32, or int32 for int8 inputs",
    reason="""
        The Cube accumulates floating-point products in float32 and int8 products in int32, on A2, A3 and A5 alike.
        The output tensor can stay 16-bit, because the copy out of L0C converts. The rule follows the dtype through
        variables and call sites, counts a `T.alloc_fragment` that a product writes as L0C, and applies to all three
        Ascend dialects.

        The fix changes the dtype of the allocation. It is unsafe when something that cannot convert reads the
        buffer, and is not offered when the factory's callers need different accumulators.
    """,
    evidence="""
        tilelang-ascend 0.1.4 lowers such a kernel without a message, and its C++ then fails a `static_assert` in
        pto-isa's `TMatmul.hpp`. The `npuir` branch's `T.gemm` page says that a float16 accumulator can hang the device.
    """,
    bad=in_gemm_kernel(_EXAMPLE.format("float16"), output="float16"),
    good=in_gemm_kernel(_EXAMPLE.format("float32"), output="float16"),
    subjects=kernels,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
