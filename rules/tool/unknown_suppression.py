from collections.abc import Iterator

from tl_lint.base.suppression import Suppression, suppressions
from tl_lint.targets.toolchain import ASCEND

from .. import codes_of
from .._rule import Example, Report, Rule, Severity


def check(suppression: Suppression) -> Iterator[Report]:
    if suppression.selector == "":
        message = "This comment suppresses nothing. Write `tl-lint: ignore[CODE]` or `tl-lint: ignore-file[CODE]`."
        yield Report(suppression.place, message)
    elif suppression.selector and not codes_of(suppression.selector):
        message = (
            f"`{suppression.selector}` names no rule, so it suppresses nothing. `tl-lint explain` lists the rules."
        )
        yield Report(suppression.place, message)


RULE = Rule(
    code="TL004",
    name="unknown-suppression",
    severity=Severity.WARNING,
    summary="A suppression comment is malformed or names no rule",
    reason="""
        A `tl-lint:` comment takes codes, prefixes or names in square brackets, with commas between them. In a `# noqa`
        comment, only the codes that start with `TL` are checked.
    """,
    bad=Example("import tilelang  # tl-lint: ignore[TL1001]\n"),
    good=Example("import tilelang  # noqa: F401\n"),
    subjects=suppressions,
    holds_for=ASCEND,
    check=check,
)
