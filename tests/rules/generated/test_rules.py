import pytest

from tests.harness import SAMPLES, by_rule, findings
from tests.rules.generated.sources import ascendc, edited, pto, repeat
from tl_lint.base.findings import Severity


@pytest.mark.parametrize("target", ["ascendc", "pto"])
def test_the_samples(target):
    def found(name):
        return findings("TL8", SAMPLES / f"generated/{name}.{target}.cpp")

    (scalar_loop,) = found("gm_scalar_loop_bad")
    assert (scalar_loop.code, "2,097,152 scalar accesses" in scalar_loop.message) == ("TL801", True)
    assert found("gm_scalar_loop_good") == []
    assert [finding.code for finding in found("parallel_goes_scalar_bad")] == ["TL805"]


def short_copy(address, columns=8):
    return f"tl::ascend::copy_gm_to_ub<float, {columns}>(a[0], X[{address}], 64, 1, {columns}, 0.0f);"


def tile(kind, name, dtype, rows, columns, address):
    return f"{kind}<{dtype}, {rows}, {columns}, {rows}, {columns}> {name};\nTASSIGN({name}, {address});\n"


def on_a5(example):
    return edited(example, "#include", "#define PTO_PLATFORM_A5\n#include")


BIG_TILE = tile("tl::ascend_pto::TileUbDataND", "c", "float", 56, 1024, 8192)
NARROW_TRANSPOSE = tile("tl::ascend_pto::TileUbDataND", "c", "float", 8, 64, 8192) + "TTRANS(a, c, b);"
INDEX_FILL = "tl::ascend_pto::tci<int, 1, 128>(0, 0, 4, 0);"


@pytest.mark.parametrize(
    ("code", "example"),
    [
        ("TL801", ascendc(repeat("X.SetValue(i, a.GetValue(i));"))),
        ("TL801", ascendc(repeat("a.SetValue(0, X.GetValue(i));", "N"))),
        ("TL801", ascendc(repeat("if (i < N) { a.SetValue(i, X.GetValue(i)); }"))),
        ("TL801", pto(repeat("a.SetValue(i, *(I_handle + i));"))),
        ("TL802", ascendc(repeat(short_copy("i"), 8192))),
        ("TL803", ascendc("auto c = ascend_ub.GetWithOffset<float>(57344, 8192);")),
        ("TL803", ascendc("auto tmp_ub = ascend_ub.GetWithOffset<uint8_t>(32, 196608);")),
        ("TL803", pto(BIG_TILE)),
        ("TL803", pto(tile("TileAcc", "c", "float", 256, 256, 0))),
        ("TL804", ascendc("auto c = ascend_l0c.GetWithOffset<bfloat16_t>(256, 0);")),
        ("TL804", pto(tile("TileAcc", "c", "half", 16, 16, 0))),
        ("TL805", ascendc(repeat("a.SetValue(i, (b.GetValue(i) * b.GetValue(0)));"))),
        ("TL805", ascendc(repeat("a.SetValue(i, ((0.0f < b.GetValue(i)) ? b.GetValue(i) : 0.0f));"))),
        ("TL805", ascendc("tl::ascend::transpose<float, 32, 32>(a[0], b[0]);")),
        ("TL805", ascendc("tl::ascend::reduce_sum<float,  64,  16,  -1>(a[0], b[0], tmp_ub[0], false);")),
        ("TL805", pto(NARROW_TRANSPOSE)),
        ("TL805", pto(repeat(INDEX_FILL, 2))),
    ],
)
def test_reports(code, example):
    (finding,) = findings("TL8", example)
    assert (finding.code, finding.severity is Severity.ADVICE) == (code, False)


# Under the rule that each comes nearest to breaking.
ACCEPTED = {
    "TL801": [
        pto(repeat("a.SetValue(i, *(X_handle + i));", 4)),
        ascendc(repeat("X.SetValue(i, 0.0f);", 0)),
        ascendc(repeat("if (cid == 0) { X.SetValue(i, 0.0f); }")),
        ascendc("int32_t length = I.GetValue(cid);", blocks=100_000),
        ascendc(repeat("a.SetValue(i, X.GetValue(i));", 4)),
        ascendc(repeat(short_copy("I.GetValue(i)", 1024))),
        ascendc(repeat("if (N <= i) { X.SetValue(i, 0.0f); }")),
        ascendc(repeat("X.SetValue(i, a.GetValue(i));", 256)),
        ascendc(repeat("if (i == 0) { X.SetValue(cid, a.GetValue(i)); }")),
        ascendc(repeat("if (4 <= i) { break; }\nX.SetValue(i, 0.0f);")),
        ascendc(repeat("X.SetValue(i, 0.0f);\nif (4 <= i) { break; }")),
        ascendc(repeat("a.SetValue(i, X.GetValue(i));\nif (0.0f < a.GetValue(i)) { break; }")),
        pto(repeat("a.SetValue(i, b.GetValue(i));")),
        ascendc(repeat("// X.SetValue(i, a.GetValue(i));")),
    ],
    "TL802": [
        ascendc(repeat(short_copy("i", 128), 8192)),
        ascendc(repeat(short_copy("i"), 64)),
        ascendc(repeat(short_copy("i") + "\nif (63 <= i) { break; }", 8192)),
    ],
    "TL803": [
        ascendc(
            "auto c = ascend_ub.GetWithOffset<float>(40000, 0);\nauto d = ascend_ub.GetWithOffset<float>(40000, 0);"
        ),
        on_a5(pto(BIG_TILE)),
        on_a5(pto(tile("TileAcc", "c", "float", 256, 256, 0))),
        pto(tile("tl::ascend_pto::TileUbDataND", "a_temp_0", "float", 64, 1024, "8192 + 0 * 4")),
        ascendc("auto c = ascend_ub.GetWithOffset<uint8_t>(188160, 8192);"),
        ascendc("auto c = ascend_ub.GetWithOffset<float>(N, 8192);"),
        pto(tile("TileAcc", "c", "float", 128, 256, 0)),
    ],
    "TL804": [
        ascendc("auto c = ascend_l0c.GetWithOffset<int>(256, 0);\nauto d = ascend_ub.GetWithOffset<half>(256, 8192);"),
        pto(tile("TileAcc", "c", "float", 16, 16, 0)),
        pto(tile("TileMatL0A", "c", "half", 16, 16, 0)),
    ],
    "TL805": [
        ascendc(repeat("a.SetValue(i, b.GetValue(i));")),
        ascendc(repeat("a.SetValue(i, b.GetValue(((i * 32) + vid)));", 32)),
        ascendc(repeat("a.SetValue((i + 1), (a.GetValue(i) + b.GetValue(i)));", 1023)),
        ascendc(repeat("a.SetValue(0, (a.GetValue(0) + b.GetValue(i)));")),
        ascendc(repeat("a.SetValue(i, (b.GetValue(i) * 2.0f));", 8)),
        ascendc(repeat("AscendC::Muls(a[(i * 32)], a[(i * 32)], b.GetValue(i), 32);", 32)),
        ascendc("tl::ascend::transpose<half, 16, 16>(a[0], b[0]);"),
        ascendc("tl::ascend::reduce_sum<float,  64,  16,  -1>(a[0], b[0], tmp_ub[0], true);"),
        ascendc("tl::ascend::reduce_sum<float,  64,  16,  0>(a[0], b[0], tmp_ub[0], false);"),
        on_a5(pto(NARROW_TRANSPOSE)),
        pto(INDEX_FILL),
    ],
    "TL806": [
        ascendc("", core=None),
        ascendc("a.SetValue(0, " + "(" * 40 + "1" + ")" * 40 + ");"),
        ascendc('AscendC::printf("unclosed ( {");  // ) }'),
        ascendc("", blocks="((N + 7) / 8)"),
        pto("#pragma unroll\n" + repeat("pipe_barrier(PIPE_V);")),
    ],
}


@pytest.mark.parametrize(("code", "example"), by_rule(ACCEPTED))
def test_stays_silent(code, example):
    assert findings("TL8", example) == [], code


@pytest.mark.parametrize(
    "allocation",
    [
        "auto c = ascend_ub.GetWithOffset<float>(47104, 8192);",
        "auto tmp_ub = ascend_ub.GetWithOffset<uint8_t>(32768, 178688);",
    ],
    ids=["fits the hardware", "only scratch"],
)
def test_an_overflow_that_may_be_harmless_is_advice(allocation):
    assert [finding.severity for finding in findings("TL803", ascendc(allocation))] == [Severity.ADVICE]


def test_the_thresholds_are_those_of_the_python_rules():
    example = ascendc(repeat("a.SetValue(i, X.GetValue(i));", 8) + repeat(short_copy("i"), 8))
    assert findings("TL8", example, gm_scalar_threshold=128, dma_threshold=128) == []
    found = findings("TL8", example, gm_scalar_threshold=127, dma_threshold=127)
    assert [finding.code for finding in found] == ["TL801", "TL802"]


def test_a_debug_dump_and_standard_input(project):
    text = (SAMPLES / "generated/gm_scalar_loop_bad.pto.cpp").read_bytes()
    project.write("debug/tilelang_jit_kernel_double.c", text)
    assert project.codes() == ["TL801"]
    assert [finding["code"] for finding in project.findings("-", stdin=text)] == ["TL801"]
