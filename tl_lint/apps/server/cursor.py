"""What is being written at the cursor, from the text alone, since it seldom parses while it is typed."""

import re
from typing import NamedTuple

from tl_lint.base.source import SourceFile, Span

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    |(?P<string>(?P<triple>'{3}|"{3})(?:\\[\s\S]|[\s\S])*?(?:(?P<ended>(?P=triple))|\Z)
        |(?P<quote>["'])(?:\\[\s\S]|(?!(?P=quote))[^\n])*(?P<closed>(?P=quote))?)
    |(?P<name>[\w.]+)(?P<follows>[ \t]*(?:\(|=(?!=)))?
    |[()\[\]{},]""",
    re.VERBOSE,
)


class OpenCall(NamedTuple):
    """`callee` is empty for other brackets."""

    callee: str
    position: int = 0
    keyword: str | None = None  # of the argument at the cursor
    follows_keyword: bool = False


class Cursor(NamedTuple):
    name: str  # the dotted name that ends here, such as `T.tile.ad`; empty in a string or a comment
    string: str | None  # what the open string holds so far
    calls: list[OpenCall]  # outermost first


def cursor_at(source: SourceFile, line: int, column: int) -> Cursor:
    text = "\n".join([*source.lines[: line - 1], "".join(source.lines[line - 1 : line])[: column - 1]])
    calls: list[OpenCall] = []
    name, string = "", None
    for token in _TOKEN.finditer(text):
        written, is_last = token[0], token.end() == len(text)
        if token["string"] and is_last and not (token["ended"] or token["closed"]):
            string = written[len(token["triple"] or token["quote"]) :]
        elif token["comment"] or token["string"]:
            continue
        elif written[-1] in "([{":
            calls.append(OpenCall(token["name"] or ""))
        elif written in ")]}":
            del calls[-1:]
        elif calls and written == ",":
            calls[-1] = calls[-1]._replace(position=calls[-1].position + 1, keyword=None)
        elif calls and token["follows"]:
            calls[-1] = calls[-1]._replace(keyword=token["name"], follows_keyword=True)
        elif is_last and not token["follows"]:
            name = token["name"] or ""
    return Cursor(name, string, calls)


def name_at(source: SourceFile, line: int, column: int) -> tuple[str, Span] | None:
    """The word at a place in code, with what it is an attribute of."""
    for word in re.finditer(r"\w+", "".join(source.lines[line - 1 : line])):
        if word.start() < column <= word.end() + 1 and (name := cursor_at(source, line, word.end() + 1).name):
            return name, Span(line, word.start() + 1, line, word.end() + 1)
    return None
