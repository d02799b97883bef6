from pathlib import Path

import pytest

from tl_lint.base.source import SourceFile, Span

TEXT = 'x = 1\nf("算子", size)'


@pytest.mark.parametrize(
    "data",
    [TEXT.encode("utf-8-sig"), TEXT.replace("\n", "\r\n").encode(), TEXT.replace("\n", "\r").encode()],
    ids=["BOM", "CRLF", "CR"],
)
@pytest.mark.parametrize("name", ["a.py", "a.cpp"])
def test_the_text_is_the_same_however_it_was_saved(name, data):
    assert SourceFile.from_bytes(Path(name), data).text == TEXT


def test_columns_count_characters():
    source = SourceFile.from_bytes(Path("a.py"), f"# coding: gbk\n{TEXT}".encode("gbk"))
    span = source.span_of(source.tree.body[1].value.args[1])
    assert (span, source.text_of(span)) == (Span(3, 9, 3, 13), "size")
