"""The commands of a CMake file. Nothing is run: an argument that depends on more than a plain `set` is unknown."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.base.source import Location, SourceFile, Span

_TOKEN = re.compile(
    r"""(?P<comment>\#\[(?P<a>=*)\[.*?(?:\](?P=a)\]|\Z)|\#[^\n]*)
    |\[(?P<b>=*)\[(?P<bracket>.*?)(?:\](?P=b)\]|\Z)
    |"(?P<quoted>(?:[^"\\]|\\.)*)"?
    |(?P<open>\()|(?P<close>\))
    |(?P<word>(?:[^\s()\#"\\]|\\.)+)""",
    re.DOTALL | re.VERBOSE,
)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_BLOCKS = ("if", "foreach", "while", "function", "macro")
_MAX_EXPANDED_CHARACTERS = 200_000  # in one file, where each `set` can double a value


class Argument(NamedTuple):
    value: str | None
    place: Location


class Command(NamedTuple):
    name: str  # in lower case, which CMake ignores
    arguments: list[Argument]
    place: Location  # of the name
    end_line: int
    is_in_block: bool  # of an `if`, a loop, a function or a macro

    def section(self, keyword: str, keywords: tuple[str, ...]) -> list[Argument]:
        """The arguments that `cmake_parse_arguments` gives to `keyword`."""
        found, current = [], None
        for argument in self.arguments:
            if argument.value in keywords:
                current = argument.value
            elif current == keyword:
                found.append(argument)
        return found


def read_commands(source: SourceFile) -> list[Command]:
    line_starts = [0, *(match.end() for match in re.finditer("\n", source.text))]

    def locate(token: re.Match[str]) -> Location:
        line, end_line = bisect_right(line_starts, token.start()), bisect_right(line_starts, token.end())
        columns = token.start() - line_starts[line - 1] + 1, token.end() - line_starts[end_line - 1] + 1
        return Location(source, Span(line, columns[0], end_line, columns[1]))

    variables = _Variables()
    commands: list[Command] = []
    depth = 0
    for head, tokens, last in _invocations(source.text):
        name = head[0].lower()
        arguments = [Argument(value, locate(token)) for token in tokens for value in variables.values_of(token)]
        if name.removeprefix("end") in _BLOCKS:
            depth = max(depth - 1, 0) if name.startswith("end") else depth + 1
        commands.append(Command(name, arguments, locate(head), locate(last).span.line, depth > 0))
        variables.follow(commands[-1])
    return commands


def _invocations(text: str) -> Iterator[tuple[re.Match[str], list[re.Match[str]], re.Match[str]]]:
    """Each command's name, arguments and closing parenthesis."""
    head, depth = None, 0
    arguments: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        if token["open"]:
            depth += 1
        elif token["close"] and depth:
            depth -= 1
            if not depth and head:
                yield head, arguments, token
                head = None
        elif token["comment"] is None and not token["close"]:
            if depth:
                arguments.append(token)
            else:
                head, arguments = token, []


class _Variables:
    def __init__(self) -> None:
        self._known = dict.fromkeys(("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"), ".")
        self._characters_left = _MAX_EXPANDED_CHARACTERS

    def values_of(self, token: re.Match[str]) -> list[str | None]:
        if token["bracket"] is not None:
            return [token["bracket"]]
        text = _VARIABLE.sub(self._expanded, token["word"] or token["quoted"])
        return [None] if "$" in text else [item for item in text.split(";") if item]

    def _expanded(self, reference: re.Match[str]) -> str:
        value = self._known.get(reference[1])
        if value is None or len(value) > self._characters_left:
            return reference[0]
        self._characters_left -= len(value)
        return value

    def follow(self, command: Command) -> None:
        values = [argument.value for argument in command.arguments]
        if command.name == "set" and not command.is_in_block and values and all(values) and "CACHE" not in values:
            self._known[str(values[0])] = ";".join(map(str, values[1:]))
        elif command.name in ("set", "unset", "list", "string", "file", "foreach"):
            for value in values:
                self._known.pop(value or "", None)
