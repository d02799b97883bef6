"""The `full` format: each finding over the lines that it points at. Users' text never passes through rich's markup."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tl_lint.apps.output.text import display_path, wants_colour
from tl_lint.base.findings import Finding, Safety, Severity
from tl_lint.base.source import SourceFile, Span
from tl_lint.base.wording import printable

_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.ADVICE: "bold cyan"}
_FRAME_STYLE = "blue"
_MAX_MARKED_LINES = 4
_MAX_LINE_CHARACTERS = 160


def frames(findings: Sequence[Finding], source_of: Callable[[Path], SourceFile]) -> str:
    console = Console(soft_wrap=True, highlight=False, color_system="standard" if wants_colour() else None)
    with console.capture() as capture:
        for finding in findings:
            console.print(Text("\n").join(_frame(finding, source_of)), end="\n\n")
    return capture.get()


def _frame(finding: Finding, source_of: Callable[[Path], SourceFile]) -> Iterator[Text]:
    style = _STYLES[finding.severity]
    margin = " " * len(str(max(span.end_line for span in (finding.span, *(note.span for note in finding.related)))))
    yield Text.assemble(
        (f"{finding.severity.value}[{finding.code}]", style), ": ", (printable(finding.message), "bold")
    )
    yield Text.assemble((f"{margin}--> ", _FRAME_STYLE), _place(finding.path, finding.span))
    yield from _excerpt(source_of(finding.path), finding.span, margin, "^", style, context=1)
    for note in finding.related:
        yield Text.assemble(
            (f"{margin}::: ", _FRAME_STYLE), _place(note.path, note.span), ": ", printable(note.message)
        )
        yield from _excerpt(source_of(note.path), note.span, margin, "-", _FRAME_STYLE, context=0)
    if finding.fix:
        flags = "--fix" if finding.fix.safety is Safety.SAFE else "--fix --unsafe-fixes"
        yield Text.assemble(
            (f"{margin} = ", _FRAME_STYLE), ("fix", "green"), f": {printable(finding.fix.title)} ({flags})"
        )


def _place(path: Path, span: Span) -> str:
    return printable(f"{display_path(path)}:{span.line}:{span.column}")


def _excerpt(source: SourceFile, span: Span, margin: str, mark: str, style: str, context: int) -> Iterator[Text]:
    last = min(span.end_line, span.line + _MAX_MARKED_LINES - 1, len(source.lines))
    for number in range(max(span.line - context, 1), last + 1):
        line = source.lines[number - 1]
        if not line.strip() and number != span.line:
            continue
        start = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
        stop = span.end_column - 1 if number == span.end_line else len(line)
        before, marked, after = _window(line, start, stop)
        yield Text.assemble((f"{number:>{len(margin)}} | ", _FRAME_STYLE), before, marked, after)
        if number >= span.line:
            marks = mark * max(cell_len(marked), 1)
            yield Text.assemble((f"{margin} | ", _FRAME_STYLE), " " * cell_len(before), (marks, style))
    if last < min(span.end_line, len(source.lines)):
        yield Text(f"{margin} | ...", _FRAME_STYLE)


def _window(line: str, start: int, stop: int) -> list[str]:
    """What comes before, inside and after the marked part, with a very long line cut down around it."""
    left = max(start - _MAX_LINE_CHARACTERS // 2, 0) if len(line) > _MAX_LINE_CHARACTERS else 0
    right = left + _MAX_LINE_CHARACTERS
    before = "..." * (left > 0) + line[left:start]
    after = line[stop:right] + "..." * (right < len(line))
    return [printable(part.replace("\t", "    ")) for part in (before, line[start : min(stop, right)], after)]
