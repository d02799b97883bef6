from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import LEVELS, Script, operator_tests
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._operator import pair
from ._scaffold import add_level_stubs


def check(script: Script) -> Iterator[Report]:
    missing = [level for level in LEVELS if level not in script.levels]
    if missing:
        names = ", ".join(f"`{script.level_name(level)}`" for level in missing)
        remedy = (
            "Put the block-aligned cases in L0; the others may be stubs" if "l0" in missing else "Add a stub, at least"
        )
        yield Report(script.top, f"The test has no {names}. {remedy}.", add_level_stubs(script, missing))
    if "l0" in script.levels and script.is_stub("l0"):
        yield Report(
            script.at(script.levels["l0"][0]), "L0 runs no case. Give it the block-aligned cases of the design."
        )


BAD, GOOD = pair("test_relu.py", 'def test_relu_l2():\n    print("[L2] no cases yet")', "# test_relu_l2 is missing")

RULE = Rule(
    code="TL714",
    name="missing-test-level",
    severity=Severity.WARNING,
    summary="The test lacks L0, L1, L2 or Boundary",
    reason="""
    A test has four levels: `test_{op}_l0` with block-aligned cases, `_l1` with irregular shapes, `_l2` with illegal
    inputs and `_boundary` with legal extremes. L0 must run real cases. The other three may be stubs that only
    print, and the fix adds those.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
