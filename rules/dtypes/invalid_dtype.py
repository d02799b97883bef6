from collections.abc import Iterator

from tl_lint.readers.tilelang.spelling import is_string, string_edit
from tl_lint.targets.dtypes import canonical

from .._kernels import Kernel, in_kernel, is_compiled, kernels, report_on
from .._rule import Fix, Report, Rule, Safety, Severity

# Spellings from PyTorch, Triton and C that TVM's dtype parser refuses.
_MEANT = {
    **dict.fromkeys(("half", "fp16", "f16"), "float16"),
    **dict.fromkeys(("bf16", "bfloat16_t"), "bfloat16"),
    **dict.fromkeys(("fp32", "f32"), "float32"),
    **{f"{short}{bits}": f"{name}{bits}" for short, name in (("i", "int"), ("u", "uint")) for bits in (8, 16, 32, 64)},
    "long": "int64",
}


def check(kernel: Kernel) -> Iterator[Report]:
    for buffer in kernel.allocations:
        call = buffer.allocation
        spelling = call and call.arguments.get("dtype")
        if buffer.dtype or not call or not isinstance(spelling, str):
            continue
        plain = spelling.lower().removeprefix("torch.")
        meant = _MEANT.get(plain) or canonical(plain)
        if meant and is_compiled(kernel, kernel.context_of(buffer)):
            site = call.site_of("dtype") if call.site == buffer.site else None
            message = f'"{spelling}" is not a TileLang dtype. Write "{meant}".'
            if site and is_string(site):
                yield Report(site, message, Fix(f'Write "{meant}"', Safety.SAFE, (string_edit(site, meant),)))
            else:
                yield report_on(kernel, site or buffer.site, message)


_EXAMPLE = """
    x_ub = T.alloc_ub((64, 128), "{}")
    T.copy(X, x_ub)
    T.copy(x_ub, Y)
"""

RULE = Rule(
    code="TL313",
    name="invalid-dtype",
    severity=Severity.ERROR,
    summary="A buffer's dtype is spelt as in PyTorch, Triton or C",
    reason="""
        Dtypes are TVM's names, in lower case: `"float16"`, not `"half"`, `"fp16"` or the `"torch.float16"` that
        `str(tensor.dtype)` gives.
    """,
    evidence="The parser of tilelang-ascend 0.1.4 stops at the allocation.",
    bad=in_kernel(_EXAMPLE.format("fp32")),
    good=in_kernel(_EXAMPLE.format("float32")),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
