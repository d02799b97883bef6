from collections.abc import Iterator

from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel
from tl_lint.targets.dtypes import HALF_FLOATS
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import FORK_AND_950

from .._rule import Report, Rule, Severity
from ._examples import in_source
from ._placing import placed


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    for buffer in kernel.buffers:
        if buffer.memory is Memory.L0C and buffer.dtype in HALF_FLOATS:
            name = kernel.origin.name_in(buffer.memory, buffer.dtype, buffer.name) if kernel.origin else buffer.name
            message = (
                f"The L0C accumulator `{name}` is {buffer.dtype}, and the Cube core accumulates floats only in "
                "float32. Allocate it as float32; the copy to GM converts it."
            )
            yield placed(kernel, Report(buffer.place, message), name, "allocation")


RULE = Rule(
    code="TL804",
    name="generated-half-accumulator",
    severity=Severity.ERROR,
    summary="Generated code accumulates a matrix product in a 16-bit float",
    reason="""
        TileLang lowers a float16 or bfloat16 L0C buffer without complaint, and the failure comes later, from the C++
        build. This holds on A2 and A3 as well as on A5 and the Ascend 950.
    """,
    evidence="""
        With tilelang-ascend 0.1.4 the `pto` source fails a `static_assert` in pto-isa's `TMatmul.hpp`. For `ascendc`,
        Catlass has no store from such an L0C (`gemm/tile/copy_l0c_to_gm.hpp`).
    """,
    bad=in_source("auto acc = ascend_l0c.GetWithOffset<half>(16384, 0);"),
    good=in_source("auto acc = ascend_l0c.GetWithOffset<float>(16384, 0);"),
    subjects=generated_kernels,
    check=check,
    holds_for=FORK_AND_950,
)
