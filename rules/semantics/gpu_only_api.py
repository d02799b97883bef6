from collections.abc import Iterator

from tl_lint.targets.fork.exports import GPU_ONLY

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity
from ._calls import place_of


def check(kernel: TracedKernel) -> Iterator[Report]:
    for call in () if kernel.call_names.isdisjoint(GPU_ONLY) else kernel.calls:
        if call.name in GPU_ONLY:
            message = f"`T.{call.name}` is for GPUs, and has no lowering for Ascend. {GPU_ONLY[call.name]}"
            yield Report(place_of(kernel, call), message)


def _example(product: str) -> Example:
    body = f"""
        a_l1 = T.alloc_shared((64, 64), "float16")
        acc = T.alloc_fragment((64, 64), "float32")
        T.copy(X, a_l1)
        {product}
        T.copy(acc, Y)
    """
    return in_kernel(body, parameters='X: T.Tensor((64, 64), "float16"), Y: T.Tensor((64, 64), "float32")')


RULE = Rule(
    code="TL511",
    name="gpu-only-api",
    severity=Severity.ERROR,
    summary="An Ascend kernel calls a function that only GPU back ends can lower",
    reason="`T.gemm`, `T.atomic_add`, `T.cumsum` and a few others are left over from GPU TileLang, and still import.",
    evidence="""
        Confirmed on tilelang-ascend 0.1.4: `T.gemm` and the absolute reductions stop the compiler with an internal
        error, and `T.atomic_add` and `T.cumsum` are left out of the generated source without a message.
    """,
    bad=_example("T.gemm(a_l1, a_l1, acc)"),
    good=_example("T.gemm_v0(a_l1, a_l1, acc, init=True)"),
    subjects=kernels,
    check=check,
)
