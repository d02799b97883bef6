import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.calls import Call
from tl_lint.ir.symbolic import Expr, Kind
from tl_lint.readers.tilelang.mentions import variables
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, TracedKernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity

_MEANT_TO_BE_UNUSED = r"(?i)^_|unused|dummy|placeholder"


def check(kernel: TracedKernel) -> Iterator[Report]:
    touched = kernel.analysis(buffer_uses)
    suspects = [each for each in kernel.parameters if not isinstance(each, Buffer) or each not in touched]
    if not suspects or "hygienic" in kernel.site.source.text:
        return
    for parameter in suspects:
        if re.search(_MEANT_TO_BE_UNUSED, parameter.name) or _is_mentioned(kernel, parameter.name):
            continue
        if isinstance(parameter, Buffer) and _binds_a_size(kernel, parameter):
            continue
        if any(_may_name(call, parameter.name) for call in kernel.calls):
            continue
        is_output = parameter.position in (kernel.outputs or ())
        effect = "is returned uninitialised" if is_output else "has no effect"
        message = f"The kernel never uses `{parameter.name}`, so it {effect}. Use it, or remove it from the interface."
        yield Report(parameter.site, message)


def _is_mentioned(kernel: TracedKernel, name: str) -> bool:
    """An eager kernel's declaration of a tensor, and its `return`, are no uses."""
    is_eager = kernel.specialisation.prim_func.outputs is not None
    return _is_named(kernel.site, name, is_eager)


@lru_cache(maxsize=8)  # a prim_func's specialisations come one after another
def _is_named(function: Site, name: str, is_eager: bool) -> bool:
    if not is_eager:
        return any(variables(function.source, function.node, name))
    body = [each for each in getattr(function.node, "body", ()) if not isinstance(each, ast.Return)]
    return any(any(variables(function.source, each, name, ast.Load)) for each in body)


def _may_name(call: Call, name: str) -> bool:
    """Raw code reaches a parameter, a scalar too, without the kernel's Python mentioning it."""
    code = [*call.args, *call.keywords.values()] if call.name in ("_src_code", "import_source") else []
    return any(not isinstance(text, str) or re.search(rf"\b{re.escape(name)}(_handle)?\b", text) for text in code)


def _binds_a_size(kernel: Kernel, tensor: Buffer) -> bool:
    """Whether the launcher learns a symbolic size from this tensor alone. An unknown shape may give one."""
    others = {extent for each in kernel.tensors if each is not tensor for extent in each.shape or ()}
    sizes = [each for each in tensor.shape or () if isinstance(each, Expr) and each.involves(Kind.SIZE)]
    return tensor.shape is None or not others.issuperset(sizes)


def _example(factor: str) -> Example:
    body = f"""
        # `scale: T.float32` is a parameter
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.tile.mul(x_ub, x_ub, {factor})
        T.copy(x_ub, Y)
    """
    tensor = 'T.Tensor((64, 128), "float32")'
    return in_kernel(body, parameters=f"X: {tensor}, scale: T.float32, Y: {tensor}")


RULE = Rule(
    code="TL532",
    name="unused-parameter",
    severity=Severity.WARNING,
    summary="A kernel never uses one of its run-time parameters",
    reason="""
        Callers pass a scale, a length or a mask and expect it to count. xLLM's kernel guide requires every run-time
        parameter to take part in the kernel or to leave the interface. A tensor that alone supplies a symbolic size is
        in use, and so is a parameter that only some specialisations read. Start the name with `_` to keep one for
        the sake of a fixed interface.
    """,
    bad=_example("0.5"),
    good=_example("scale"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
