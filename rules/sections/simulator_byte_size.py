from collections.abc import Iterator

from tl_lint.ir.buffers import Buffer
from tl_lint.python.expressions import has_spread
from tl_lint.readers.converted_scripts.scripts import SimulatorScript, bytes_of, simulator_scripts

from .._rule import Report, Rule, Severity
from ._simulator import script


def check(sim: SimulatorScript) -> Iterator[Report]:
    for call in sim.kernel_calls:
        parameters = sim.kernel.parameters if sim.kernel and not has_spread(call.args) else []
        for buffer, block in zip(parameters, call.args, strict=False):
            needed = bytes_of(buffer) if isinstance(buffer, Buffer) else None
            if needed is None or not isinstance(buffer, Buffer):
                continue
            shape = " x ".join(map(str, buffer.shape or ()))
            fact = f"`{buffer.name}` is {shape} {buffer.dtype}, which is {needed:,} bytes"
            transfers = [each for each in sim.transfers if each.block is block]
            for each in transfers:
                if type(each.size) is not int or each.size == needed:
                    continue
                if each.kind is None and each.size < needed:
                    yield Report(each.site, f"This allocates {each.size:,} bytes, but {fact}. Allocate {needed:,}.")
                elif each.kind is not None and sum(other.kind == each.kind for other in transfers) == 1:
                    message = f"This copies {each.size:,} bytes, but {fact}. Copy {needed:,}."
                    yield Report(each.site, message, severity=Severity.WARNING)


RULE = Rule(
    code="TL754",
    name="simulator-byte-size",
    severity=Severity.ERROR,
    summary="A device block's size in bytes disagrees with the kernel's buffer",
    reason="""
    "Two bytes for float16, otherwise four" is wrong for bfloat16, int8, int16, int64 and float8, and sizes left over
    from another kernel are wrong for any dtype. A block from `rtMalloc` that is smaller than its buffer is an error,
    because the kernel reads or writes past its end. An `rtMemcpy` of another size is a warning: it moves part of the
    data, or overruns the host's array. A block that is copied in several pieces is not reported.
    """,
    evidence="""
    tilelang-ascend 0.1.4, `src/target/codegen_ascend_pto.cc`: `call` takes bare `uint8_t *` pointers, and the kernel
    addresses them by the declared shape and dtype.
    """,
    bad=script("y = allocate(2 * 64 * 4)", "y = allocate(2 * 64 * 2)"),
    good=script("y = allocate(2 * 64 * 4)"),
    subjects=simulator_scripts,
    check=check,
)
