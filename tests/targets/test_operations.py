import pytest

from tl_lint.targets.dtypes import BITS
from tl_lint.targets.fork import OPERATIONS
from tl_lint.targets.operations import signature
from tl_lint.targets.toolchain import ASCEND, FORK, FORK_ON_PTO, BackEnd, Dialect, Toolchain, Toolchains


@pytest.mark.parametrize("spec", OPERATIONS.values(), ids=OPERATIONS)
def test_a_record_is_whole_and_names_only_its_own_parameters(spec):
    named = {*spec.one_dtype, *spec.same_size, *spec.modes, *spec.memories, spec.mask, spec.adds_unless}
    named |= {spec.overwrites_on_pto, *[each.operand for each in spec.scratch.values()]}
    named |= {spec.length.measure, *spec.length.operands} if spec.length else set()
    assert named - {None} <= set(spec.signature.positional)
    assert spec.summary and spec.source.endswith(".py") and spec.back_ends
    for table in filter(None, (spec.dtypes, spec.scalar_dtypes)):
        assert set(table) == set(BackEnd)
        assert {dtype for dtypes in table.values() for dtype in dtypes or ()} <= set(BITS)


def test_a_signature_is_read_from_its_short_form():
    read = signature("dst:w src:r axis=None + later * tmp:w")
    assert (read.positional, read.keyword_only) == (("dst", "src", "axis", "later"), ("tmp",))
    assert (read.required, read.later, read.defaults) == (("dst", "src"), {"later", "tmp"}, {"axis": None})
    assert read.access == {"dst": "w", "src": "r", "tmp": "w"}


@pytest.mark.parametrize(
    ("toolchains", "toolchain", "included"),
    [
        (FORK, Toolchain(), True),
        (FORK, Toolchain(Dialect.NPUIR), False),
        (ASCEND, Toolchain(Dialect.MAINLINE_950), True),
        (ASCEND, Toolchain(Dialect.GPU), False),
        (FORK_ON_PTO, Toolchain(target="pto"), True),
        (FORK_ON_PTO, Toolchain(target=None), False),
        (Toolchains(mended_in=(0, 1, 5)), Toolchain(version=(0, 1, 4)), True),
        (Toolchains(mended_in=(0, 1, 5)), Toolchain(version=(0, 1, 5)), False),
        (Toolchains(mended_in=(0, 1, 5)), Toolchain(), True),
    ],
)
def test_what_a_rule_holds_for(toolchains, toolchain, included):
    assert toolchains.include(toolchain) is included
