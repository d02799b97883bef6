"""One cause gives one finding, which points at its other places."""

from tests.harness import findings
from tl_lint.rules._examples import in_kernel, with_helper

BFLOAT16 = in_kernel(
    """
    x = T.alloc_ub((64, 128), "bfloat16")
    T.copy(X, x)
    T.tile.exp(x, x){}
    T.tile.add(x, x, x){}
    T.tile.sqrt(x, x){}
    T.copy(x, Y)
    """,
    parameters='X: T.Tensor((64, 128), "bfloat16"), Y: T.Tensor((64, 128), "bfloat16")',
).text
HELPER = "def {}(tile):\n    T.tile.abs(tile, tile)\n    T.tile.exp(tile, tile)\n"


def test_an_unsupported_dtype():
    (finding,) = findings("TL321", BFLOAT16.replace("){}", ")"))
    assert (finding.span.line, [each.span.line for each in finding.related]) == (12, [13, 14])
    assert finding.message.endswith("The same holds at 2 more places.")


def test_each_helper_that_lacks_its_decorator():
    helpers = HELPER.format("first") + HELPER.format("second")
    example = with_helper(helpers, 'x = T.alloc_ub((64, 128), "float32")\nfirst(x)\nsecond(x)')
    assert [each.span.line for each in findings("TL507", example)] == [5, 8]


def test_a_suppression_covers_its_own_line_alone(project):
    project.write("one.py", BFLOAT16.replace("){}", ")  # noqa: TL321", 1).replace("){}", ")"))
    project.write("every.py", BFLOAT16.replace("){}", ")  # noqa: TL321"))
    assert [(each["path"], each["code"], each["line"]) for each in project.findings()] == [("one.py", "TL321", 13)]
