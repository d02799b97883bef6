from collections.abc import Iterator

from tl_lint.analysis.operands import named, tile
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.fork.vector import REPEAT_BYTES
from tl_lint.targets.toolchain import BackEnd

from .._kernels import TracedKernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    if kernel.toolchain.back_ends != (BackEnd.ASCENDC,) or kernel.specialisation.tuned:
        return
    for op in named(kernel, "compare"):
        data = tile(op, "src0")
        elements, dtype = data and data.size, data and data.buffer.dtype
        if data and dtype and isinstance(elements, int) and (size := byte_size(dtype, elements)) % REPEAT_BYTES:
            step = REPEAT_BYTES // byte_size(dtype)
            message = (
                f"`T.tile.compare` needs a multiple of {REPEAT_BYTES} bytes on `ascendc`, but `{data.buffer.name}` "
            )
            message += f"gives it {size:,}{{arguments}}. Pad it from {elements:,} to {-(-elements // step) * step:,} "
            yield report_on(kernel, op.site_of("src0"), f"{message}elements.")


_EXAMPLE = """
    row = T.alloc_ub(({0},), "float32")
    mask = T.alloc_ub((32,), "uint8")
    T.copy(X[0, 0:{0}], row)
    T.tile.compare(mask, row, 0.0, "GT")
    T.tile.select(row, mask, row, 0.0, "VSEL_TENSOR_SCALAR_MODE")
    T.copy(row, Y[0, 0:{0}])
"""

RULE = Rule(
    code="TL325",
    name="compare-length",
    severity=Severity.ERROR,
    summary="`T.tile.compare` gets a tile that is not a multiple of 256 bytes",
    reason="On `ascendc`, a comparison works in whole repeats: 64 float32 or 128 float16 elements.",
    evidence='tilelang-ascend 0.1.4 stops with "Compare alignment error" (`src/target/codegen_ascend.cc`).',
    bad=in_kernel(_EXAMPLE.format(32)),
    good=in_kernel(_EXAMPLE.format(64)),
    subjects=kernels,
    check=check,
)
