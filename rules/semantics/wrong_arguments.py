from collections.abc import Iterator

from tl_lint.ir.calls import Call
from tl_lint.readers.tilelang.api import api_of, has_known_api, mended_in
from tl_lint.readers.tilelang.spelling import in_own_file
from tl_lint.targets.operations import Signature
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Report, Rule, Severity, until

_LOOPS = ("serial", "unroll", "vectorized")


def check(kernel: TracedKernel) -> Iterator[Report]:
    api = api_of(kernel)
    for call, signature, reason in api.refusals(kernel) if has_known_api(kernel) else ():
        if call is kernel.launch and kernel.toolchain.is_950:
            continue  # it has a rule of its own
        name, written = ("serial", "range") if call.name == "range" else (call.name, f"T.{call.name}")
        message = f"`{written}` {reason} in {api.label}. {_advice(name, call, signature)}"
        since = mended_in(call, signature)
        if not (since and kernel.toolchain.is_at_least(since)):
            yield until(since, kernel.toolchain, Report(in_own_file(kernel, call.site, [call.macro]), message))


def _advice(name: str, call: Call, signature: Signature) -> str:
    if name in _LOOPS and "step" not in signature.positional and (len(call.args) == 3 or "step" in call.keywords):
        return "Device loops have no step: loop over the number of trips, and compute the value from the index."
    parameters = [each for each in signature.positional if each not in signature.later]
    parameters += ["..."] * signature.takes_any_positional
    parameters += [f"{each}=" for each in signature.keyword_only if each not in signature.later]
    if name.startswith(("tile.", "reduce_")) and "tmp" in signature.later and len(call.args) > len(parameters):
        return f"It takes ({', '.join(parameters)}), and allocates its own scratch buffer."
    return f"It takes ({', '.join(parameters)})." if parameters else "Call it without arguments."


_EXAMPLE = """
    x_in = T.alloc_ub((64, 128), "float16")
    x_ub = T.alloc_ub((64, 128), "float32")
    T.copy(X, x_in)
    T.tile.cast(x_ub, x_in{})
    T.copy(x_ub, Y)
"""
_PARAMETERS = 'X: T.Tensor((64, 128), "float16"), Y: T.Tensor((64, 128), "float32")'

RULE = Rule(
    code="TL512",
    name="wrong-arguments",
    severity=Severity.ERROR,
    summary="A `T.*` call has too many or too few arguments, or an unknown keyword",
    reason="""
        The signatures differ from GPU TileLang's and from Ascend C's: `T.tile.cast` needs a mode and a count, `T.copy`
        has no `coalesced_width`, and neither `range` nor `T.serial` has a step. Keywords of later revisions, such as
        `tmp=` and `kL0Size=`, are accepted. With `tilelang-path`, the signatures are read from there.
    """,
    evidence="The signatures of tilelang-ascend 0.1.4, in `tilelang/language/`. Its parser stops at the call.",
    bad=in_kernel(_EXAMPLE.format(""), parameters=_PARAMETERS),
    good=in_kernel(_EXAMPLE.format(', "CAST_NONE", 64 * 128'), parameters=_PARAMETERS),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
