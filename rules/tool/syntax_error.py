from collections.abc import Iterator

from tl_lint.base.intake import Obstacle, obstacles
from tl_lint.targets.toolchain import ASCEND

from .._rule import Example, Report, Rule, Severity


def check(obstacle: Obstacle) -> Iterator[Report]:
    if not obstacle.is_limit:
        yield Report(obstacle.place, f"Syntax error: {obstacle.detail}. No other rule checked this file.")


RULE = Rule(
    code="TL001",
    name="syntax-error",
    severity=Severity.ERROR,
    summary="A Python file cannot be decoded or parsed",
    reason="""
        No rule can read the file until it parses. The grammar is that of the Python that runs tl-lint, so install
        tl-lint on a version at least as new as the code needs. `select` leaves this rule on; `ignore` turns it off.
    """,
    evidence="Python raises the same error when it compiles the file.",
    bad=Example("""
        import tilelang.language as T

        def build(M, N:
            pass
    """),
    good=Example("""
        import tilelang.language as T

        def build(M, N):
            pass
    """),
    subjects=obstacles,
    holds_for=ASCEND,
    check=check,
)
