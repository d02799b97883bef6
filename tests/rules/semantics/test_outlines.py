"""Rules that read no numbers see one specialisation of each outline, and must lose nothing by it."""

from tests.harness import document_of
from tests.rules.dtypes.programs import program, reported
from tl_lint.readers.subjects import kernel_outlines

BODY = """
    u = T.alloc_ub((n,), dtype)
    T.tile.mul(u, u, u)
    if n > 512:
        T.copy(X, Y)
"""


def built(calls):
    return program(BODY, signature='n, dtype="float32"', after=f"build(64)\nbuild(1024)\n{calls}")


def test_sizes_alone_make_no_new_outline():
    assert len(kernel_outlines(document_of(built("build(128)\nbuild(2048)")))) == 2


def test_the_branches_and_dtypes_of_later_specialisations_are_checked():
    assert [code for _, code in reported(built('build(64, "bfloat16")'))] == ["TL321", "TL311"]
