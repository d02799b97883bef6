"""Suppression comments: `noqa` in Python, and `tl-lint: ignore[...]` in every kind of file."""

import io
import re
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tl_lint.base.source import Location, SourceFile, Span
from tl_lint.base.workspace import Document

# The same grammar as flake8's, so that both front ends silence the same lines.
_NOQA = r"(?i)#\s*noqa\b(?::\s*(?P<list>[A-Z]+[0-9]+(?:[,\s]+[A-Z]+[0-9]+)*))?"
_OWN = r"(?:#|//|/\*|<!--)\s*tl-lint:\s*(?P<verb>[\w-]*)(?:\s*\[(?P<list>[^\]\n]*)(?P<closed>\])?)?"
_LONGEST_COMMENT = 100  # lines between a directive and the code that it covers
_SELECTOR = r"[^,\s]+"
# A string or comment that is never closed runs to the end, so that no text is scanned twice.
_STRING = r'"(?:\\.|[^"\\])*"?'
_CPP_TOKENS = rf"""R"(\w*)\(.*?(?:\)\1"|\Z)|{_STRING}|'(?:\\.|[^'\\\n])'|(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"""
_CMAKE_TOKENS = rf"{_STRING}|(?P<comment>#[^\n]*)"
_MARKDOWN_TOKENS = r"```.*?```|`[^`\n]*`|(?P<comment><!--[^\n]*)"


class Suppression:
    """One selector of one comment. The engine fills in `unused` once the rules have run."""

    def __init__(self, selector: str | None, place: Location, comment: Span, line: int | None) -> None:
        self.selector = selector  # None for a bare `noqa`; empty for a malformed `tl-lint:` comment
        self.place = place
        self.comment = comment  # the directive, from its comment sign to the end of its list
        self.line = line  # the line that it covers, or None for the whole file
        self.unused = False  # every rule that it names ran, and reported nothing here


def may_name_rules(source: SourceFile) -> bool:
    """Most `noqa` comments name other tools' codes, and a file with no findings need not be tokenized for those."""
    text = source.text.lower()
    return "tl-lint:" in text or bool(re.search(r"noqa:[^:\n]*tl\d", text))


def _has_bare_noqa(source: SourceFile) -> bool:
    return "noqa" in source.text.lower() and any(not found["list"] for found in re.finditer(_NOQA, source.text))


def suppressions(document: Document) -> Sequence[Suppression]:
    source = document.source
    if not may_name_rules(source) and not (document.is_python and _has_bare_noqa(source)):
        return ()
    found: list[Suppression] = []
    for line, offset, text in _python_comments(source) if document.is_python else _other_comments(source):
        for match in re.finditer(_OWN, text):
            found += _own_directive(source, line, offset, match)
        if document.is_python and (noqa := re.search(_NOQA, text)):
            found += _noqa_directive(source, line, offset, noqa)
    return found


def _own_directive(source: SourceFile, line: int, offset: int, match: re.Match[str]) -> list[Suppression]:
    verb = match["verb"]
    comment = _span(line, offset, match)
    if verb in ("ignore", "ignore-file") and match["closed"]:
        covered = None if verb == "ignore-file" else _covered_line(source, line, offset)
        if listed := _listed(source, line, offset, match, covered):
            return listed
    is_attempt = match["list"] is not None or verb.startswith(("ignore", "disable", "noqa"))
    return [Suppression("", Location(source, comment), comment, line)] if is_attempt else []


def _noqa_directive(source: SourceFile, line: int, offset: int, match: re.Match[str]) -> list[Suppression]:
    if match["list"] is None:
        comment = _span(line, offset, match)
        return [Suppression(None, Location(source, comment), comment, line)]
    listed = _listed(source, line, offset, match, line)
    return [entry for entry in listed if re.fullmatch(r"TL\d+", entry.selector or "", re.IGNORECASE)]


def _listed(source: SourceFile, line: int, offset: int, match: re.Match[str], covered: int | None) -> list[Suppression]:
    comment = _span(line, offset, match)
    return [
        Suppression(word[0], Location(source, _span(line, offset, word)), comment, covered)
        for word in re.compile(_SELECTOR).finditer(match.string, *match.span("list"))
    ]


def _span(line: int, offset: int, match: re.Match[str]) -> Span:
    return Span(line, offset + match.start() + 1, line, offset + match.end() + 1)


def _covered_line(source: SourceFile, line: int, offset: int) -> int:
    """A comment's own line or, when it stands alone, the next line of code."""
    if source.lines[line - 1][:offset].strip():
        return line
    sign = "<!--" if source.lines[line - 1][offset] == "<" else source.lines[line - 1][offset]
    for number in range(line + 1, min(line + _LONGEST_COMMENT, len(source.lines)) + 1):
        text = source.lines[number - 1].strip()
        if text and not text.startswith(sign):
            return number
    return line


def _python_comments(source: SourceFile) -> Iterator[tuple[int, int, str]]:
    with suppress(tokenize.TokenError, SyntaxError, ValueError):  # the syntax error is reported by its own rule
        for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
            if token.type == tokenize.COMMENT:
                yield *token.start, token.string


def _other_comments(source: SourceFile) -> Iterator[tuple[int, int, str]]:
    text = source.text
    line, counted = 1, 0
    tokens = {".txt": _CMAKE_TOKENS, ".md": _MARKDOWN_TOKENS}.get(source.path.suffix.lower(), _CPP_TOKENS)
    for token in re.finditer(tokens, text, re.DOTALL):
        if token["comment"] and "tl-lint:" in token[0]:
            line += text.count("\n", counted, token.start())
            counted = token.start()
            yield line, counted - text.rfind("\n", 0, counted) - 1, token[0].partition("\n")[0]
