"""Between our characters, counted from 1, and the client's code units, counted from 0."""

from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from tl_lint.base.findings import Edit
from tl_lint.base.source import Span
from tl_lint.engine.editing import LINE_END


class Positions:
    """For one text, as the client holds it. Only CR and LF end a line, unlike in `str.splitlines`."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._text = text
        self._lines = LINE_END.split(text)
        self._has_bom = text.startswith("\ufeff")
        self._units = codec.client_num_units

    def position(self, line: int, column: int) -> types.Position:
        if line > len(self._lines):
            return types.Position(len(self._lines) - 1, self._units(self._lines[-1]))
        characters = column - 1 + (self._has_bom and line == 1)
        return types.Position(line - 1, self._units(self._lines[line - 1][:characters]))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(*span[:2]), self.position(*span[2:]))

    def point(self, position: types.Position) -> tuple[int, int]:
        text = "".join(self._lines[position.line : position.line + 1])
        characters = bisect_right(list(accumulate(map(self._units, text))), position.character)
        return position.line + 1, characters + 1 - (self._has_bom and position.line == 0)

    def text_edit(self, edit: Edit) -> types.TextEdit:
        line_end = LINE_END.search(self._text)
        return types.TextEdit(self.range(edit.span), edit.text.replace("\n", line_end[0] if line_end else "\n"))

    def replacement(self, text: str) -> types.TextEdit:
        """One edit that turns the text into another, over the lines that differ, so that the cursor stays put."""
        new = LINE_END.split(text.removeprefix("\ufeff"))
        old = [self._lines[0].removeprefix("\ufeff"), *self._lines[1:]]
        room = min(len(old), len(new)) - 1
        head = next((index for index in range(room) if old[index] != new[index]), room)
        tail = next((index for index in range(room - head) if old[~index] != new[~index]), room - head)
        last = len(old) - tail
        span = Span(head + 1, 1, last, len(old[last - 1]) + 1)
        return self.text_edit(Edit(span, "\n".join(new[head : len(new) - tail])))
