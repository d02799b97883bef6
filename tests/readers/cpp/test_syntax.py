from pathlib import Path

from tl_lint.base.source import SourceFile, Span
from tl_lint.readers.cpp import CppFile, text_of, walk


def parse(text):
    return CppFile(SourceFile(Path("a.cpp"), text))


def calls(file, **options):
    return [node for node in walk(file.root, **options) if node.type == "call_expression"]


def test_columns_count_characters():
    file = parse("void f() {\r\n  /* 中文 */ g(1);\r\n}\r\n")
    (call,) = calls(file)
    assert file.at(call).span == Span(2, 12, 2, 16)
    assert file.source.text_of(file.at(call).span) == text_of(call) == "g(1)"


def test_walk_is_in_source_order_and_can_skip():
    file = parse("void f() { a(b()); auto l = [] { c(); }; d(); }")
    assert [text_of(node) for node in calls(file)] == ["a(b())", "b()", "c()", "d()"]
    assert [text_of(node) for node in calls(file, skip={"lambda_expression"})] == ["a(b())", "b()", "d()"]


def test_walk_survives_deep_nesting():
    file = parse("int x = " + "(" * 5000 + "g()" + ")" * 5000 + ";")
    assert len(calls(file)) == 1


def test_header_is_the_first_line():
    file = parse("void f() {\n  g();\n}\n")
    assert file.at(file.root.named_children[0]).header.span == Span(1, 1, 1, 11)
