import re
from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import changed


def check(script: Script) -> Iterator[Report]:
    if script.source.text.isascii():
        return
    comments = [place for place, text in script.comments if re.search("[\u4e00-\u9fff]", text)]
    if comments:
        others = f", and the {len(comments) - 1} after it" if len(comments) > 1 else ""
        yield Report(comments[0], f"This comment is in Chinese. Translate it into English{others}.")


BAD = changed("relu.py", "T.tile.relu(tile, tile)", "T.tile.relu(tile, tile)  # 原地计算")
GOOD = changed("relu.py", "T.tile.relu(tile, tile)", "T.tile.relu(tile, tile)  # in place")

RULE = Rule(
    code="TL706",
    name="comment-not-in-english",
    severity=Severity.ADVICE,
    summary="A comment is in Chinese",
    reason="""
    The checklist for tilelang-ascend asks for English comments in what is submitted. Strings and docstrings are not
    checked.
    """,
    bad=BAD,
    good=GOOD,
    subjects=scripts,
    holds_for=ASCEND,
    check=check,
)
