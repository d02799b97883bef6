import random
import re
from functools import reduce

import pytest

from tests.harness import SAMPLES, document_of, findings
from tests.rules.generated.sources import ascendc, edited, pto, repeat
from tl_lint.analysis.cost.summary import summarise
from tl_lint.apps.audit.data import as_data
from tl_lint.apps.audit.record import audits_of
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.rules import Example

GENERATED = sorted(SAMPLES.glob("generated/*.cpp"))
READ = "a.SetValue(i, X.GetValue(i));"


def cost_of(example):
    (kernel,) = generated_kernels(document_of(example))
    assert kernel.damage is None
    return summarise(kernel.workload)


@pytest.mark.parametrize(
    ("example", "accesses"),
    [
        (ascendc(repeat(READ)), "16,384"),
        (ascendc(repeat(READ), core="AIC"), "8,192"),
        (ascendc(repeat(READ), core=None), "24,576"),
        (edited(ascendc(repeat(READ)), "AIC_1_2", "AIC_1_1"), "8,192"),
        (ascendc(repeat("X.SetValue(i, (X.GetValue(i) * a.GetValue(i)));")), "32,768"),
        (ascendc(repeat("a.SetValue(i, b.GetValue(i));")), "0"),
        (ascendc(repeat('// X.GetValue(i)\n/* X.SetValue(i, 0) */ AscendC::printf("X.GetValue(i)");')), "0"),
        (ascendc(repeat("AscendC::Muls(a[0], a[0], X.GetValue(i), 64);")), "16,384"),
        (ascendc(repeat("AscendC::Exp(a[I.GetValue(i)], a[0], 64);")), "16,384"),
        (ascendc(repeat(f"if (vid == 0) {{ {READ} }}")), "8,192"),
        (ascendc(repeat(f"if (((i * 8) + cid) < 100) {{ }} else {{ {READ} }}")), "16,184"),
        (ascendc(repeat(f"if ((i % 4) == 0) {{ {READ} }}")), "4,096"),
        (ascendc(repeat(f"if (10 <= i) {{\nbreak;\n}}\n{READ}")), "160"),
        (ascendc(repeat(f"{READ}\nif (10 <= i) {{ break; }}")), "176"),
        (ascendc(repeat(f"{READ}\nif (10 <= i) {{ break; }}\n{READ}")), "336"),
        (ascendc(repeat(f"{READ}\nif (4 <= (i + cid)) {{ break; }}")), "36"),
        (ascendc(repeat(f"if (10 <= i) {{ {READ} break; }}")), "16"),
        (ascendc(repeat(f"{READ}\nif (10 <= i) {{ continue; }}")), "16,384"),
        (ascendc(repeat(f"{READ}\n" + repeat("if (1 <= j) { break; }", 4, "j"))), "16,384"),
        (ascendc(repeat(f"{READ}\nif (0.0f < a.GetValue(i)) {{ break; }}")), "up to 16,384"),
        (ascendc(repeat(f"if (i == 10) {{\nbreak;\n}}\n{READ}")), "up to 16,384"),
        (ascendc(repeat("a.SetValue(i, ((i < 4) ? X.GetValue(i) : 0.0f));")), "64"),
        (ascendc(repeat(f"if (0.0f < a.GetValue(i)) {{ {READ} }}")), "up to 16,384"),
        (ascendc(repeat(READ, "(1 << vid)")), "24"),
        (ascendc(repeat(repeat(READ, "j"), 10, "j")), "720"),
        (ascendc("int32_t n;\nif (cid < 2) { n = 3; } else { n = 1; }\n" + repeat(READ, "n")), "24"),
        (ascendc("int32_t n = 1;\n" + repeat(repeat(READ, "n") + "n = (n * 2);", 4, "j")), "unknown"),
        (ascendc(f"for (int i = 2; i <= 10; i += 4) {{ {READ} }}"), "48"),
        (ascendc(f"int i = 0;\nwhile (i < 9) {{ {READ} i = i + 1; }}"), "unknown"),
        (ascendc("#pragma unroll\n" + repeat(READ, 4)), "64"),
        (ascendc(repeat(f"if (((i * 8) + cid) == 31) {{\nbreak;\n}}\n{READ}", 4)), "62"),
        (ascendc(repeat(READ, "N")), "N * 16"),
        (ascendc(repeat(READ, "9" * 400)), "unknown"),
        (ascendc(reduce(lambda body, counter: repeat(body, 2**62, counter), "ijklmnopqrstuvwxyz", READ)), "unknown"),
        (ascendc(repeat(READ, 4), blocks="(N / 2)"), "(N // 2) * 8"),
        (pto(repeat("a.SetValue(i, *(X_handle + i));")), "16,384"),
        (pto(repeat("a.SetValue(i, *(X_handle + i));"), core="CUBE"), "8,192"),
        (pto(repeat("*(X_handle + i) = (*(X_handle + *(I_handle + i)) * *(X_handle + 0));")), "65,536"),
        (pto(repeat("X_handle[i] += 1.0f;")), "32,768"),
        (pto(repeat("a.SetValue(i, (b.GetValue(i) * (2 + i)));")), "0"),
    ],
)
def test_gm_scalar_accesses(example, accesses):
    assert str(cost_of(example).gm_scalar_accesses) == accesses


PTO_COPY = (
    "tl::ascend_pto::{}_dynamic<half, float, 1, 1, 1, 4, 32, 1, 1, 1, 32, 1, 4, 32>"
    "(X_handle + 0, pto::Shape<1, 1, 1, 4, 32>(), pto::Stride<1, 1, 1, 32, 1>(), 0, 0, {});"
)


@pytest.mark.parametrize(
    ("example", "average"),
    [
        (ascendc("tl::ascend::copy_gm_to_ub<float, 32, 4>(a[0], X[0], 32, 4, 32, 0.0f);"), 512),
        (ascendc("tl::ascend::copy_ub_to_gm<float, 32, 4>(X[0], a[0], 32, ((vid == 0) ? 4 : 2), 32);"), 384),
        (ascendc("tl::ascend::atomic_add_ub_to_gm<float, 8>(X[0], a[0], 32, 1, 8);"), 32),
        (ascendc("tl::ascend::copy_gm_to_l1<half, 16, 32>(a[0], X[0], 32, 0, 0, true);"), 1024),
        (ascendc("tl::ascend::copy_l0c_to_gm<float, half, layout::RowMajor, 16, 32, 0>(X[0], a[0], 32, 8, 32);"), 512),
        (pto(PTO_COPY.format("copy_l0c_to_gm", "0, 0")), 256),
        (pto(PTO_COPY.format("copy_gm_to_ub", "1, 32")), 64),
    ],
)
def test_transfers(example, average):
    cost = cost_of(example)
    assert (cost.dma_transactions.value, cost.average_dma_bytes) == (16, average)


def test_copies_within_the_chip_are_not_transfers():
    assert cost_of(ascendc("tl::ascend::copy_ub_to_ub<float, float, 64>(a[0], b[0]);")).dma_transactions.value == 0


def test_divisions_that_change_with_the_element_are_counted_once():
    cost = cost_of(ascendc(repeat("a.SetValue((i % 24), X.GetValue((((i / 24) + (i % 24)) + (cid / 3))));")))
    assert (cost.divisions_per_element, cost.address_divisions.value) == (2, 32768)


@pytest.mark.parametrize(
    "text",
    [
        "void f(float* p) { for (int i = 0; i < 99999; ++i) { X.SetValue(i, *(p + i)); } }",
        '// #include "tl_templates/ascend/common.h"\n__global__ void k() {}',
        '#include <tl_templates/cuda/common.h>\nextern "C" __global__ void k() { broken',
        '#include "tl_templates/ascend/common.h"\nint helper() { return 1; }',
        "",
    ],
)
def test_other_cpp_is_ignored(text):
    assert findings("TL8", Example(text, path="other.cpp")) == []


def test_a_file_as_windows_saves_it_gives_the_same_findings(tmp_path):
    original = SAMPLES / "generated/gm_scalar_loop_bad.pto.cpp"
    saved = tmp_path / "kernel.c"
    saved.write_bytes(b"\xef\xbb\xbf" + original.read_bytes().replace(b"\n", " // 注释\r\n".encode()))
    assert [each[4:6] for each in findings("TL8", saved)] == [each[4:6] for each in findings("TL8", original)] != []


@pytest.mark.parametrize(
    ("statements", "accesses"),
    [
        ("if (cid < 2) { n = 4; }", 2 * 4 + 6 * 10),
        ("if (cid < 2) {} else { n = 4; }", 2 * 10 + 6 * 4),
        ("if (cid < 2) { n = 1; n += 3; } else { n += 1; }", 2 * 4 + 6 * 11),
        ("if (cid < 4) { if (cid < 2) { n = 1; } else { n += 2; } }", 2 * 1 + 2 * 12 + 4 * 10),
    ],
)
def test_a_variable_has_the_value_of_the_branch_taken(statements, accesses):
    body = f"int32_t n = 10;\n{statements}\n{repeat(READ, 'n')}"
    assert cost_of(ascendc(body, blocks=8)).gm_scalar_accesses.value == 2 * accesses


def test_two_kernels_in_one_file_have_their_own_grids():
    first, second = ascendc(repeat(READ), blocks=8), ascendc(repeat(READ), blocks=16)
    found = findings("TL801", first.with_text(first.text + second.text))
    assert [re.search(r"[\d,]+(?= scalar)", each.message)[0] for each in found] == ["16,384", "32,768"]


@pytest.mark.parametrize(
    ("example", "words"),
    [
        (ascendc(repeat("a.SetValue(i, X.GetValue(i)")), "not valid C++"),
        (edited(ascendc(repeat(READ)), "main_kernel<<<8, nullptr, stream>>>", "launch"), "has no launch"),
        (ascendc("a.SetValue(0, " + "(" * 3000 + "1" + ")" * 3000 + ");"), "nested too deeply"),
        (Example(ascendc(repeat(READ)).text[:400], path="cut.cpp"), "not valid C++"),
    ],
)
def test_damage_is_reported_and_no_count_is_guessed(example, words):
    (finding,) = findings("TL8", example)
    assert (finding.code, words in finding.message) == ("TL806", True)
    assert as_data(audits_of(document_of(example))[0])["cost"]["gm_scalar_accesses"] is None


INSERTS = [
    "(",
    ")",
    "{",
    "}",
    ";",
    ",",
    "<",
    ">",
    "*",
    "0",
    "-1",
    "9" * 40,
    "cid",
    "X",
    "break;",
    "/ 0",
    "中",
    "\n#endif\n",
]


def mutated(text, rng):
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) // 6, len(tokens))
        tokens[at : at + rng.choice([0, 1, 1, 1, 4])] = [rng.choice([*INSERTS, "", rng.choice(tokens)])]
    return "".join(tokens)


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.stem)
def test_mutated_sources_never_crash_and_findings_stay_inside_them(path):
    rng = random.Random(path.name)
    for _ in range(25):
        example = Example(mutated(path.read_text(), rng), path="mutated.cpp")
        document = document_of(example)
        for audit in audits_of(document):
            as_data(audit)
        for finding in findings("TL8", example):
            assert 1 <= finding.span.line <= finding.span.end_line <= len(document.source.lines)
