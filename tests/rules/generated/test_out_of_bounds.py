import pytest

from tests.harness import SAMPLES, findings
from tests.rules.generated.sources import ascendc, pto, repeat

CUBE = """
auto c = ascend_l0c.GetWithOffset<float>(1024, 0);
tl::ascend::gemm_v0<float, float, {}, false, false>(a[0], b[0], c[0], ascend_l0a, ascend_l0b, true);"""
SHAPE = "tl::ascend::Broadcast<float, 2, 1, false>(a[0],b[0],tmp_ub,(uint32_t[]){{{0}, 128}}, (uint32_t[]){{{0}, 1}});"
ROW = "AscendC::Exp(a[(i * 128)], b[0], 128);"
VIEW = "tl::ascend_pto::TileUbDataND<float, 1, 128, 1, 128> b_temp_0;\nTASSIGN(b_temp_0, 4096 + (i * 128) * 4);"


def load(offset, rows):
    return ascendc(f"tl::ascend::copy_gm_to_ub<float, 128, 8>(a[{offset}], X[0], 128, {rows}, 128, 0.0f);")


def pto_load(offset):
    templates = "float, float, 1, 1, 1, 4, 128, 1, 1, 1024, 128, 1, 4, 128"
    return f"tl::ascend_pto::copy_gm_to_ub_dynamic<{templates}>(X_handle + 0, shape, stride, 4096, {offset}, 4, 128);"


@pytest.mark.parametrize(
    ("example", "text", "words"),
    [
        (ascendc("AscendC::Add(a[0], a[0], b[8], 1024);"), "Add(", "8 to 1,031 of `b`, which has 1,024"),
        (ascendc("tl::ascend::Clamp<float>(a[0], b[0], tmp_ub[0], 0.0f, 1.0f, 2048);"), "Clamp<", "0 to 2,047 of `a`"),
        (ascendc(SHAPE.format(16)), "Broadcast<", "0 to 2,047 of `a`"),
        (ascendc("tl::ascend::reduce_max<float, 16, 128, -1>(a[0], b[0], tmp_ub[0], true);"), "reduce_", "of `b`"),
        (ascendc("tl::ascend::copy_ub_to_ub<float, float, 512>(a[0], b[64], 8, 64, 256, 8, 64, 64);"), "_to_", "`b`"),
        (ascendc(CUBE.format("64, 32, 16"), core="AIC"), "gemm_v0", "0 to 2,047 of `c`"),
        (ascendc(repeat(ROW, 9)), "Exp(", "1,024 to 1,151 of `a` when i=8"),
        (ascendc(repeat(f"if (7 < i) {{\n{ROW}\n}}", 9)), "Exp(", "when i=8"),
        (ascendc(repeat("a.SetValue(i, b.GetValue((i - 1)));")), "SetValue", "element -1 of `b` when i=0"),
        (load("(vid * 512)", 8), "copy_gm", "512 to 1,535 of `a` when vid=1"),
        (pto(repeat(VIEW, 9)), "TASSIGN(b_temp", "1,024 to 1,151 of `b` when i=8"),
        (pto(pto_load("(vid * 640)")), "copy_gm", "640 to 1,151 of `b`"),
        (pto("a.SetValue((cid + 1020), 0.0f);"), "SetValue", "of `a` when cid="),
    ],
)
def test_reported(example, text, words):
    (finding,) = findings("TL809", example)
    assert text in example.text.split("\n")[finding.span.line - 1]
    assert words in finding.message


@pytest.mark.parametrize(
    "example",
    [
        ascendc("AscendC::Add(a[0], a[0], b[0], 1024);"),
        ascendc("AscendC::Add(a[0], a[0], b[0], N);"),
        ascendc("AscendC::Compare(a[992], b[0], b[0], AscendC::CMPMODE::GT, 1024);"),
        ascendc("AscendC::Gather(a[0], b[1016], a[0], 0, 1024);"),
        ascendc(SHAPE.format(8)),
        ascendc("tl::ascend::reduce_max<float, 8, 128, -1>(a[1016], b[0], tmp_ub[0], true);"),
        ascendc(CUBE.format("32, 32, 32"), core="AIC"),
        ascendc(repeat(ROW, 8)),
        ascendc(repeat(ROW, "N")),
        ascendc(repeat(f"if (i < 8) {{\n{ROW}\n}}", 9)),
        ascendc(repeat(f"if (i < N) {{\n{ROW}\n}}", 9)),
        ascendc(repeat(f"if (0 < I.GetValue(i)) {{\n{ROW}\n}}", 9)),
        ascendc(repeat(f"{ROW}\nif (i == 7) {{\nbreak;\n}}", 9)),
        ascendc(repeat(f"if (8 <= i) {{\ncontinue;\n}}\n{ROW}", 9)),
        ascendc(repeat("a.SetValue(((i - (i / 2)) * 2), 0.0f);", 1023)),
        ascendc(repeat("a.SetValue(((i - 1) / 2), 0.0f);")),
        ascendc("if (8 <= cid) {\nAscendC::Exp(a[0], b[0], 2048);\n}"),
        ascendc("AscendC::LocalTensor<half> a = b.ReinterpretCast<half>();\nAscendC::Exp(a[0], a[0], 2048);"),
        ascendc("auto c = ascend_ub.GetWithOffset<float>(1, 8192);\ntl::ascend::Fill<float>(c[0], 0.0f, 8);"),
        load("(vid * 512)", "(8 - (vid * 4))"),
        load("(vid * 2048)", "(8 - (vid * 8))"),
        pto(repeat(VIEW, 8)),
        pto(repeat(VIEW.replace("4096 +", "8192 +"), 9)),
        pto(pto_load("(vid * 512)")),
        pto(f"tl::ascend_pto::TileUbDataND<float, 1, 2048, 1, 2048> c;\nTASSIGN(c, 4096);\n{pto_load(640)}"),
        *sorted((SAMPLES / "generated").glob("*_good.*.cpp")),
    ],
)
def test_silent(example):
    assert findings("TL809", example) == []


@pytest.mark.parametrize(("target", "lines"), [("ascendc", [47]), ("pto", [])])
def test_a_count_that_the_compiler_did_not_halve(target, lines):
    found = findings("TL8", SAMPLES / f"generated/threads_cast_full_count_bad.{target}.cpp")
    assert [(each.code, each.span.line) for each in found] == [("TL809", line) for line in lines]
