from collections.abc import Iterator

from tl_lint.analysis.generated_bounds import escape_of
from tl_lint.analysis.witness import describe_witness
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel

from .._rule import Example, Report, Rule, Severity
from ._examples import in_source
from ._placing import placed

_ROLES = {"GetValue": "read", "SetValue": "store"}


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    reported = set()
    for access in kernel.accesses if not kernel.damage else ():
        escape = access.place not in reported and escape_of(access, kernel.workload.grid, kernel.loops_left_early)
        if not escape:
            continue
        reported.add(access.place)
        item, instruction = access.item_bytes, access.instruction
        first, last = escape.start // item, (escape.end - 1) // item
        reached = f"element {first:,}" if first == last else f"elements {first:,} to {last:,}"
        message = (
            f"`{instruction}` covers {reached} of `{access.buffer}`"
            f"{describe_witness(escape.witness, access.start, access.size)}, which has "
            f"{access.buffer_bytes // item:,}. Correct the index or the count, or enlarge the buffer. "
            "Under `threads=2`, a UB buffer has half of its rows."
        )
        role = "transfer" if "_to_" in instruction else _ROLES.get(instruction, instruction.lower())
        yield placed(kernel, Report(access.place, message, weight=escape.end), access.buffer, role, access.context)


def _example(count: int) -> Example:
    return in_source(f"""
        auto x = ascend_ub.GetWithOffset<float>(2048, 0);
        auto y = ascend_ub.GetWithOffset<half>(2048, 8192);
        AscendC::Cast(y[0], x[0], AscendC::RoundMode::CAST_RINT, {count});
    """)


RULE = Rule(
    code="TL809",
    name="generated-out-of-bounds",
    severity=Severity.ERROR,
    summary="Generated code reads or writes outside an on-chip buffer",
    reason="""
        Nothing checks an on-chip address, so the access lands in a neighbouring buffer. The generated source has the
        final offsets, counts and sizes, whether the kernel or a compiler pass made them disagree. The rule reports only
        an access that really happens, given the loops and conditions around it.
    """,
    evidence="""
        Under `threads=2`, tilelang-ascend 0.1.4 generates `Cast`, `Clamp` and `Broadcast` over 4,096 elements of
        buffers that it has halved to 2,048. Extents are those of the helpers in
        `src/tl_templates/{ascend,pto}/common.h`.
    """,
    bad=_example(4096),
    good=_example(2048),
    subjects=generated_kernels,
    check=check,
)
