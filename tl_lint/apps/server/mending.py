"""Makes a half-typed file parse, by setting aside the lines at fault. No line moves."""

from collections.abc import Iterator
from itertools import islice

from tl_lint.base.source import SourceFile

_PARSES = 60
_LOOK_BACK = 8  # the parser notices an open bracket some lines after it


def mended(source: SourceFile, edited_line: int | None = None) -> SourceFile | None:
    """None if too much is wrong. `edited_line` is the first suspect."""
    return next(filter(None, islice(_attempts(source, edited_line), _PARSES)), None)


def _attempts(source: SourceFile, edited_line: int | None) -> Iterator[SourceFile | None]:
    """One item for each parse. A change is kept if it moves the first error further down."""
    fault = _first_fault(source)
    while fault is not None:
        suspects = [edited_line] if edited_line and edited_line <= fault else []
        for line in dict.fromkeys([*suspects, *range(fault, max(fault - _LOOK_BACK, 0), -1)]):
            trials = [(_first_fault(each), each) for each in _without(source, line)]
            yield from [None] * len(trials)
            better = [(at, each) for at, each in trials if at is None or at > fault + 1]
            if better:
                fault, source = max(better, key=lambda trial: trial[0] or len(source.lines) + 1)
                break
        else:
            blanked = next(_without(source, fault), None)
            if blanked is None:
                return
            fault, source = _first_fault(blanked), blanked
    yield source


def _without(source: SourceFile, line: int) -> Iterator[SourceFile]:
    """As a statement, the head of a block, or a part of a longer statement."""
    text = source.lines[line - 1]
    indent = text[: len(text) - len(text.lstrip())]
    following = next((each for each in source.lines[line:] if each.strip()), "")
    heads_a_block = len(following) - len(following.lstrip()) > len(indent)
    for stand_in in (indent + ("if 1:" if heads_a_block else "pass"), "") if text.strip() else ():
        if stand_in != text:
            yield SourceFile(source.path, "\n".join([*source.lines[: line - 1], stand_in, *source.lines[line:]]))


def _first_fault(source: SourceFile) -> int | None:
    try:
        _ = source.tree
    except SyntaxError as error:
        return min(max(error.lineno or 1, 1), len(source.lines))
    except (ValueError, RecursionError, MemoryError):
        return 1
    return None
