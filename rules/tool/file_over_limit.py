from collections.abc import Iterator

from tl_lint.base.intake import Obstacle, obstacles
from tl_lint.targets.toolchain import ASCEND

from .._rule import Example, Report, Rule, Severity


def check(obstacle: Obstacle) -> Iterator[Report]:
    if obstacle.is_limit:
        yield Report(obstacle.place, f"This file {obstacle.detail}, so it was not checked. Split it up, or exclude it.")


RULE = Rule(
    code="TL002",
    name="file-over-limit",
    severity=Severity.WARNING,
    summary="A file is too large or too deeply nested to check",
    reason="""
        Limits on size and nesting keep every run short, and lie far above real kernels. A file past one is refused
        whole, and reported so that it does not pass for clean. `select` leaves this rule on; `ignore` turns it off.
    """,
    bad=Example(
        f"import tilelang\nshape = {'(' * 300}64{')' * 300}\n", excerpt="shape = ((((((...64...))))))  # 300 deep"
    ),
    good=Example("import tilelang\nshape = 64\n", excerpt="shape = 64"),
    subjects=obstacles,
    holds_for=ASCEND,
    check=check,
)
