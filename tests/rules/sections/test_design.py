import pytest

from tests.harness import findings
from tests.rules.sections.folders import FILES
from tl_lint.base.findings import Severity
from tl_lint.rules import Example

CHINESE = [
    "数学公式",
    "算法描述",
    "API 映射",
    "计算伪代码",
    "数据规格",
    "Tiling 策略",
    "同步策略",
    "Golden 函数",
    "L0 门槛测试计划",
    "精度标准",
]
ENGLISH = [
    "Formula",
    "Algorithm",
    "API mapping",
    "Pseudocode",
    "Inputs",
    "Tiling",
    "Sync",
    "Reference",
    "Test plan",
    "Tolerances",
]


def design(text):
    return findings("TL745", Example(text, "design.md", FILES))


def document(titles, form="## 1. {}\n\ntext\n\n"):
    return "# softsign\n\n" + "".join(map(form.format, titles))


@pytest.mark.parametrize("titles", [CHINESE, ENGLISH])
@pytest.mark.parametrize("form", ["## {}\ntext\n", "**{}**: text\n", "{}\n---\n\ntext\n\n", "## {}\n### More\ntext\n"])
def test_any_heading_style_will_do(titles, form):
    assert design(document([*titles, "Performance"], form)) == []


@pytest.mark.parametrize("titles", [CHINESE, ENGLISH])
@pytest.mark.parametrize("index", range(10))
def test_each_missing_part_is_named(titles, index):
    (finding,) = design(document(titles[:index] + titles[index + 1 :]))
    assert finding.severity is Severity.WARNING
    assert "lacks 1 of" in finding.message
    assert CHINESE[index][:2] in finding.message


@pytest.mark.parametrize(
    "stand_in", ["## Tiling\n\n", "```python\n# Tiling\nx = 1\n```\n", "<!--\n## Tiling\ntext\n-->\n"]
)
def test_an_empty_heading_or_a_comment_is_not_a_part(stand_in):
    (finding,) = design(stand_in + document(title for title in ENGLISH if title != "Tiling"))
    assert "Tiling" in finding.message


def test_performance_feasibility_is_advice():
    assert [finding.severity for finding in design(document(CHINESE))] == [Severity.ADVICE]


OTHER_TITLES = [
    ("数学定义", "Mathematical definition"),
    ("计算步骤", "Computation steps"),
    ("TileLang API映射表", "TileLang APIs"),
    ("Kernel 伪代码", "Pseudo-code"),
    ("输入输出", "Interface"),
    ("分块方案", "Block size"),
    ("核间同步", "pass_configs"),
    ("参考实现", "Golden"),
    ("测试用例", "L0 cases"),
    ("容差", "Accuracy"),
]


def with_stand_in(index, stand_in):
    return document([*ENGLISH[:index], *ENGLISH[index + 1 :], "Performance"]) + stand_in


@pytest.mark.parametrize(("index", "title"), [(at, title) for at, pair in enumerate(OTHER_TITLES) for title in pair])
def test_a_part_may_have_another_title(index, title):
    assert design(with_stand_in(index, f"## {title}\n\ntext\n")) == []


@pytest.mark.parametrize(
    ("index", "contents"),
    [
        (0, "$$y = x / (1 + |x|)$$"),
        (3, "```python\nwith T.Kernel(blocks, is_npu=True) as (cid, vid):\n```"),
        (6, "It relies on `pass_configs`."),
        (7, "```python\ndef golden_softsign(x):\n```"),
        (9, "| dtype | atol |"),
    ],
)
def test_a_part_may_show_by_its_contents_alone(index, contents):
    assert design(with_stand_in(index, f"## Notes\n\n{contents}\n")) == []
