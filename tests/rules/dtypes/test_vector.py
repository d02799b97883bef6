import pytest

from tests.harness import findings
from tests.rules.dtypes.programs import assert_marked, fixed, only, program
from tl_lint.base.findings import Severity

ALLOCATIONS = """
    f = T.alloc_ub((64, 128), "float32")
    h = T.alloc_shared((64, 128), "float16")
    b = T.alloc_ub((64, 128), "bfloat16")
    i = T.alloc_ub((64, 128), "int32")
    short = T.alloc_ub((64, 128), "int16")
    row = T.alloc_ub((64,), "float32")
    odd = T.alloc_ub((96,), "float32")
    mask = T.alloc_ub((64, 16), "uint8")
    tiny = T.alloc_ub((32,), "uint8")
    fragment = T.alloc_fragment((64, 128), "float32")
"""

LINES = """
    T.tile.add(f, f, X)  #! TL308
    T.tile.exp(f, fragment)  #! TL308
    T.reduce_sum(fragment, row, dim=-1)  #! TL308
    T.tile.atomic_add(f, f)  #! TL308
    T.tile.atomic_add(Y[0, 0], f)
    T.tile.atomic_add(Y, fragment)
    T.tile.mul(f, f, X[0, 0])
    T.tile.cast(short, b, "CAST_RINT", 64)  #! TL312
    T.tile.cast(b, f, "CAST_RINT", 64)
    T.tile.add(f, f, h)  #! TL320
    T.tile.exp(f[0, :], h[0, :])  #! TL320
    T.tile.mul(f, f, h[0, 0])  #! TL320
    T.tile.sub(f, f, h[0, 0])
    T.reduce_max(h, row, dim=-1)  #! TL320
    T.tile.atomic_add(Y[0, 0], h)  #! TL320
    T.tile.axpy(h, f, 2.0)  #! TL320
    T.tile.axpy(f, h, 2.0)
    T.tile.gather(f, f, i, 0)
    T.tile.add(i, i, 1.5)
    T.tile.add(b, b, b)  #! TL321
    T.tile.div(i, i, i)  #! TL321
    T.tile.sqrt(i, i)  #! TL321
    T.tile.bitwise_and(i, i, i)  #! TL321
    T.tile.bitwise_lshift(f, f, 1)  #! TL321
    T.tile.fill(mask, 0)  #! TL321
    T.tile.fill(b, 0)
    T.tile.max(i, i, i)
    T.tile.bitwise_xor(short, short, short)
    T.tile.row_expand_mul(f, f, row)  #! TL322
    T.tile.sin(f, f)
    T.tile.select(f, h, f, 0.0, "VSEL_TENSOR_SCALAR_MODE")  #! TL323
    T.tile.gather_mask(f, f, i)  #! TL323
    T.tile.compare(h, f, 0.0, "GT")
    T.tile.compare(short, f, 0.0, "GT")
    T.tile.compare(tiny, f, 0.0, "GT")  #! TL324
    T.tile.compare(tiny, f[0, :], 0.0, "GT")
    T.tile.select(f, tiny, f, f, "VSEL_TENSOR_TENSOR_MODE")  #! TL324
    T.tile.compare(mask, odd, 0.0, "GT")  #! TL325
    T.tile.compare(mask, row, row, "NE")
    T.tile.compare(mask, f, f, ">=")  #! TL326
    T.tile.cast(h, f, mode="nearest", count=64)  #! TL326
    T.tile.gather_mask(f, f, "P0011")  #! TL326
    T.tile.gather_mask(f, f, "P0101")
    T.tile.select(f, mask, f, f, "VSEL_TENSOR_SCALAR_MODE")  #! TL327
    T.tile.select(f, mask, f, -T.infinity("float32"), "VSEL_TENSOR_TENSOR_MODE")  #! TL327
    T.tile.select(f, mask, f, -T.infinity("float32"), "VSEL_TENSOR_SCALAR_MODE")
    T.tile.select(f, mask, f, f, "VSEL_TENSOR_TENSOR_MODE")
    T.tile.compare(mask, f, -1, "GT")  #! TL328
    T.tile.compare(mask, i, T.int32(0), "EQ")
    T.tile.compare(mask, i, cid, "EQ")
    zero = 0; T.tile.compare(mask, f, zero, "GT")
    T.tile.sub(f, 1.0, f)  #! TL328
    T.tile.exp(f[0, 0], row)  #! TL328
    T.tile.pow(f, f, 2.0)  #! TL328
    T.tile.bitwise_and(short, short, 15)  #! TL328
    T.tile.select(row, mask[0, :], row, 0.0, "VSEL_TENSOR_SCALAR_MODE")  #! TL328
    T.tile.mul(f, f, 2)
    T.tile.mul(f[0, :], f[0, :], row[0])
    T.tile.select(f, mask, f, f, "VSEL_CMPMASK_SPR")  #! TL329
    T.tile.select(row, tiny, row, row, "VSEL_CMPMASK_SPR")
"""


def vector(line, **options):
    return program([ALLOCATIONS, line], **options)


@pytest.mark.parametrize("line", [line.strip() for line in LINES.strip().split("\n")])
def test_on_ascendc(line):
    assert_marked(vector(line))


@pytest.mark.parametrize(
    ("line", "platform"),
    [
        ("T.tile.add(b, b, b)  #! TL321", "A2"),
        ("T.tile.add(b, b, b)", "A5"),
        ("T.tile.exp(b, b)  #! TL321", "A5"),
        ("T.tile.div(b, b, b)", "A5"),
        ("T.tile.div(b, b, 2.0)  #! TL321", "A5"),
        ("T.tile.div(i, i, 2)", "A3"),
        ("T.tile.sin(f, f)  #! TL322", "A5"),
        ("T.tile.row_expand_mul(f, f, row)", "A3"),
        ("T.tile.mul(f, f, h[0, 0])", "A3"),
        ('T.tile.compare(mask, odd, 0.0, "GT")', "A3"),
    ],
)
def test_on_pto(line, platform):
    assert_marked(vector(line, options=f'target="pto", platform="{platform}"'))
    assert_marked(vector(line), target="pto", platform=platform)


@pytest.mark.parametrize(
    ("line", "settings", "severity"),
    [
        ("T.tile.add(b, b, b)", {}, Severity.WARNING),
        ("T.tile.add(b, b, b)", {"target": "pto"}, Severity.WARNING),
        ("T.tile.add(b, b, b)", {"target": "pto", "platform": "A3"}, Severity.ERROR),
        ("T.tile.exp(b, b)", {"target": "pto"}, Severity.ERROR),
    ],
)
def test_only_an_assert_for_a_known_platform_makes_an_error(line, settings, severity):
    assert only("TL321", vector(line), **settings).severity is severity


@pytest.mark.parametrize("line", ["T.tile.add(b, b, b)", "T.tile.sin(f, f)", "T.tile.row_expand_mul(f, f, row)"])
def test_an_unknown_target_is_silent(line):
    assert findings("TL3", vector(line, before="import outside", options="target=outside.target")) == []
    assert findings("TL3", vector(line).replace("@tilelang.jit()", "")) == []


def test_through_a_macro_and_a_call_site():
    macro = "@T.macro\ndef double(x):\n    T.tile.add(x, x, x)"
    text = program(
        "x = T.alloc_ub((128,), dtype)\ndouble(x)",
        before=macro,
        signature="n, dtype",
        after='for dtype in ("float16", "bfloat16"):\n    build(4, dtype)',
    )
    finding = only("TL321", text)
    assert finding.span.line == 5
    assert "with dtype='bfloat16'" in finding.message


@pytest.mark.parametrize(
    ("code", "line", "wanted"),
    [
        ("TL326", "T.tile.compare(mask, f, f, '>=')", "'GE'"),
        ("TL326", 'T.tile.cast(h, f, "rint", 64)', '"CAST_RINT"'),
        ("TL327", 'T.tile.select(f, mask, f, 0.0, "VSEL_CMPMASK_SPR")', '"VSEL_TENSOR_SCALAR_MODE"'),
        ("TL328", 'T.tile.compare(mask, f, -1, "GT")', "f, -1.0,"),
        ("TL328", 'T.tile.compare(mask, i, 3, "EQ")', "i, T.int32(3),"),
    ],
)
def test_fixes(code, line, wanted):
    assert wanted in fixed(code, vector(line))
