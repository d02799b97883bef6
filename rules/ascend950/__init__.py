"""Faults that only the Ascend 950 dialect has."""

import re

from tl_lint.base.workspace import Document
from tl_lint.readers.relevance import may_concern_ascend

_TARGET = re.compile(r"""target\s*=\s*["']asc(end)?["']""")


def may_apply(document: Document) -> bool:
    text = document.source.text
    is_marked = any(mark in text for mark in ("tilelang.ascend", "SimtVF", "SimdVF", "alloc_l1", "set_atomic"))
    return (is_marked or bool(_TARGET.search(text))) and may_concern_ascend(document)
