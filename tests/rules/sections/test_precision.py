import pytest

from tests.harness import findings
from tests.rules.sections.folders import in_test

FLOAT32_ROW = '        "float32": (2**-16, 2**-10, 1e-2, 0.99),\n'
LOOKUP = 'limits.get(dtype, limits["float16"])'
L1_DTYPE = '((256, 256), "float32"'


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ((FLOAT32_ROW, ""), "`'float32'` gets the row of `'float16'`"),
        ((FLOAT32_ROW, "", LOOKUP, "limits[dtype]"), "`'float32'` raises `KeyError`"),
        ((L1_DTYPE, '((256, 256), "bfloat16"'), "`'bfloat16'` gets the row of `'float16'`"),
        ((L1_DTYPE, '((256, 256), "float"'), "the table spells it `'float32'`"),
        ((L1_DTYPE, '((256, 256), "int32"', LOOKUP, "limits.get(dtype, (0.01, 0.01, 1, 1))"), "the default row"),
        (
            (
                FLOAT32_ROW,
                "",
                '"float16": (',
                "torch.half: (",
                LOOKUP,
                "limits[getattr(torch, dtype)]",
                '"float16"',
                '"half"',
            ),
            "`torch.float32` raises",
        ),
    ],
)
def test_a_tested_dtype_without_a_row(change, words):
    (finding,) = findings("TL732", in_test(*change))
    assert words in finding.message


@pytest.mark.parametrize(
    "change",
    [
        (),
        (FLOAT32_ROW, "", '"float32"', '"float16"'),
        (L1_DTYPE, '((256, 256), "float"', LOOKUP, 'limits.get(dtype, limits["float32"])'),
        (L1_DTYPE, '((256, 256), "int32"', LOOKUP, "limits.get(dtype, (0, 0, 0, 1.0))"),
        (L1_DTYPE, '((256, 256), "int32"', LOOKUP, '(0, 0, 0, 1) if "int" in dtype else limits[dtype]'),
        (FLOAT32_ROW, "", LOOKUP, "limits.get(dtype) or (2**-16, 2**-10, 1e-2, 0.99)"),
        ("    data = ", '    size = {"float16": 2}.get(dtype, 4)\n    data = '),
    ],
)
def test_tables_that_cover_what_is_tested(change):
    assert findings("TL732", in_test(*change)) == []
