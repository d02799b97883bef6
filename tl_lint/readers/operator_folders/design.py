"""The topics that an operator's design document covers, in Chinese or English."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.operator_folders.layout import Role, layout_of


class Topic(NamedTuple):
    title: str
    contents: str
    label: str  # a pattern for its heading, bold label or table header
    evidence: str = "(?!)"  # a pattern that shows it under any heading
    is_required: bool = True


# What the implementation is generated from. Source: the tilelang-op-develop skill of tilelang-ascend.
TOPICS = (
    Topic("数学公式 / Formula", "what the operator computes", "公式|数学|formula|math|definition", r"\$\$"),
    Topic("算法描述 / Algorithm", "the steps of the computation", "算法|计算(?:步骤|流程)|algorithm|steps"),
    Topic("API 映射 / API mapping", "the TileLang call for each step", r"\bapis?\b|api ?映射"),
    Topic("计算伪代码 / Pseudocode", "the kernel's skeleton", "伪代码|pseudo", r"T\.Kernel\("),
    Topic(
        "数据规格 / Data specification",
        "the shape and dtype of each input and output",
        r"数据规格|输入|输出|data spec|inputs?\b|outputs?\b|interface|shapes?\b",
    ),
    Topic("Tiling 策略 / Tiling", "the block sizes", "tiling|分块|切分|block ?(?:size|划分)"),
    Topic("同步策略 / Synchronisation", "the pass configs or flags", "同步|sync|pass.?config", "pass_configs"),
    Topic("Golden 函数 / Golden", "the reference function", "golden|参考实现|reference", r"def _?(?:golden|ref)"),
    Topic("L0 测试计划 / Test plan", "the L0 cases", r"\bl0\b|l0 ?[门测]|测试|test"),
    Topic("精度标准 / Precision", "the tolerances for each dtype", "精度|容差|precision|toleran|accuracy", r"\batol\b"),
    Topic(
        "性能可行性 / Performance feasibility",
        "GM passes, DMA transactions and the worst case of each path",
        "可行性(?!确认)|哨兵|性能|feasib|sentinel|performance",
        is_required=False,
    ),
)

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_LABEL = re.compile(r"\s*(?:[-*+]\s+|\d+\.\s+)?\*\*(.+?)\*\*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


class Design(NamedTuple):
    source: SourceFile
    missing: list[Topic]


def designs(document: Document) -> Sequence[Design]:
    layout = document.model(layout_of)
    if layout is None or layout.role is not Role.DESIGN:
        return ()
    text = re.sub(r"<!--.*?-->", "", document.source.text, flags=re.DOTALL)
    labels = "\n".join(_labels(text.split("\n")))
    missing = [
        topic for topic in TOPICS if not (re.search(topic.label, labels, re.I) or re.search(topic.evidence, text))
    ]
    return [Design(document.source, missing)]


def _labels(lines: list[str]) -> list[str]:
    """Bold labels, and the headings that have something under them."""
    labels = []
    empty: list[tuple[int, str]] = []  # open headings, by level, with no content yet
    fence = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        marker = _FENCE.match(line)
        if marker and (not fence or marker[1].startswith(fence)):
            fence = "" if fence else marker[1]
        heading = None if fence else _heading(line, following)
        if heading:
            empty = [*(outer for outer in empty if outer[0] < heading[0]), heading]
        elif line.strip(" =-"):
            labels += [title for _, title in empty]
            empty = []
            if not fence and (label := _LABEL.match(line)):
                labels.append(label[1])
    return labels


def _heading(line: str, following: str) -> tuple[int, str] | None:
    if match := _HEADING.match(line):
        return len(match[1]), match[2]
    if line.strip() and re.fullmatch(r"={3,}|-{3,}", following.strip()):
        return (1 if "=" in following else 2), line
    return None
