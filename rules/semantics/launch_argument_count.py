from collections.abc import Iterator, Sequence

from tl_lint.base.wording import counted
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.readers.host.arguments import Launches, is_shifted, launches
from tl_lint.readers.torch.records import Launch
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ..host._examples import beside_kernel
from ._launches import reports


def _names(parameters: Sequence[Buffer | ScalarParameter]) -> str:
    return ", ".join(each.name for each in parameters)


def _problem(subject: Launches, launch: Launch) -> str | None:
    expected, given, name = launch.expected, len(launch.args), launch.kernel.name
    if expected is None or launch.has_spread:
        return None
    takes = f"The kernel of `{name}` takes {counted(len(expected), 'argument')} ({_names(expected)})"
    if keywords := [each for each in launch.keywords if each != "stream"]:
        return f"{takes} by position, and `{keywords[0]}` is passed by name. Pass it in its place."
    if given < len(expected):
        is_eager = launch.kernel.prim_func.outputs is not None
        other_way = "declare outputs with `T.empty`" if is_eager else "name outputs in `out_idx`"
        return f"{takes} but gets {given}. Pass {_names(expected[given:])}, or {other_way}."
    allocated = [each for each in launch.kernel.prim_func.parameters if each not in expected]
    if is_shifted(launch):
        return f"{takes} but gets {given}, so they land in the wrong parameters. Leave out {_names(allocated)}."
    if given > len(expected) and subject.is_strict(launch):
        return f"{takes} but gets {given}. Pass only those{', and use the returned value' * bool(allocated)}."
    if given > len(expected) and launch.outputs and subject.awaits_surplus(launch):
        return (
            f"{takes} but gets {given}, and the rest are ignored: the kernel writes to a new tensor, which is "
            "discarded. Use the returned value, or drop `out_idx`."
        )
    return None


def check(subject: Launches) -> Iterator[Report]:
    for launch in subject.certain:
        if problem := _problem(subject, launch):
            yield from reports(subject, launch, problem)


RULE = Rule(
    code="TL550",
    name="launch-argument-count",
    severity=Severity.ERROR,
    summary="A launch passes too few arguments, or an output that the kernel will not fill",
    reason="""
    A launch takes the kernel's parameters in order and by position, without those that `out_idx` and `workspace_idx`
    name: the launcher allocates these itself. It does not count the arguments. Too few fail with an unhelpful error,
    and surplus ones are ignored, so a tensor passed for an `out_idx` parameter is never written.

    Passing a surplus tensor is harmless, and not reported, while the code uses the returned value instead. The 950's
    launcher refuses it.
    """,
    bad=beside_kernel(
        """
        x = torch.randn(64, 256).npu()
        y = torch.empty_like(x)
        negate(64, 256)(x, y)
        print(y.cpu())
        """
    ),
    good=beside_kernel(
        """
        x = torch.randn(64, 256).npu()
        y = negate(64, 256)(x)
        print(y.cpu())
        """
    ),
    subjects=launches,
    holds_for=ASCEND,
    check=check,
    evidence="""
    `forward` in `tilelang/jit/adapter/cython/cython_wrapper.pyx` (tilelang-ascend 0.1.4) takes inputs from a list
    without checking its length, and calls `torch.empty` for every `out_idx` parameter. Its caller in `adapter.py`
    accepts no keyword but `stream`.
    """,
)
