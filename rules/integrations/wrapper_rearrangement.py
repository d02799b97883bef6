from __future__ import annotations

from collections.abc import Iterator

from tl_lint.readers.xllm.torch_calls import Effect
from tl_lint.readers.xllm.wrapper import Wrapper, wrappers

from .._rule import Report, Rule, Severity
from ._trees import WRAPPER, pair


def check(wrapper: Wrapper) -> Iterator[Report]:
    for operation in wrapper.operations:
        if operation.effect is Effect.REARRANGEMENT:
            message = (
                f"`{operation.name}` reaches the kernel only through a copy. Index the original layout in the kernel."
            )
            yield Report(wrapper.file.at(operation.node), message)


BAD, GOOD = pair(WRAPPER, "  auto rows = x.view({2, -1});", "  auto rows = x.view({-1, 2}).transpose(0, 1);")

RULE = Rule(
    code="TL922",
    name="wrapper-rearrangement",
    severity=Severity.WARNING,
    summary="An xLLM wrapper permutes or transposes a device tensor",
    reason="""
    The kernel receives a raw pointer, so it never sees the new axis order unless a copy follows. xLLM bans both in
    a wrapper, although the same view is allowed in a Python one.
    """,
    bad=BAD,
    good=GOOD,
    subjects=wrappers,
    check=check,
)
