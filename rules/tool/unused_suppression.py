import re
from collections.abc import Iterator

from tl_lint.base.source import Span
from tl_lint.base.suppression import Suppression, suppressions
from tl_lint.base.workspace import Document
from tl_lint.targets.toolchain import ASCEND

from .._examples import in_kernel
from .._rule import Edit, Fix, Report, Rule, Safety, Severity


def unused_suppressions(document: Document) -> list[Suppression]:
    unused = [suppression for suppression in document.model(suppressions) if suppression.unused]
    if not unused:
        return []
    from tl_lint.readers.completeness import is_fully_read  # this family is loaded for every file

    return unused if is_fully_read(document) else []


def check(suppression: Suppression) -> Iterator[Report]:
    where = "in this file" if suppression.line is None else "here"
    message = f"{suppression.selector} reports nothing {where}, so this suppression is unused. Remove it."
    yield Report(suppression.place, message, _removal(suppression))


def _removal(suppression: Suppression) -> Fix | None:
    line, start, _, stop = suppression.place.span
    text = suppression.place.source.lines[line - 1]
    title = f"Remove the suppression of {suppression.selector}"
    comment = suppression.comment
    if following := re.match(r"[,\s]+(?=\w)", text[stop - 1 : comment.end_column - 1]):
        return Fix(title, Safety.SAFE, (Edit(Span(line, start, line, stop + following.end()), ""),))
    if preceding := re.search(r"(?<=\w)[,\s]+$", text[comment.column - 1 : start - 1]):
        return Fix(title, Safety.SAFE, (Edit(Span(line, start - len(preceding[0]), line, stop), ""),))
    if text[comment.end_column - 1 :].strip() or not text.startswith(("#", "//"), comment.column - 1):
        return None  # the rest of the comment is someone's words, which may or may not still apply
    code = text[: comment.column - 1].rstrip()
    span = Span(line, len(code) + 1, line, len(text) + 1) if code else Span(line, 1, line + 1, 1)
    return Fix(title, Safety.SAFE, (Edit(span, ""),))


RULE = Rule(
    code="TL003",
    name="unused-suppression",
    severity=Severity.WARNING,
    summary="A suppression comment hides nothing",
    reason="""
        A comment that outlives its finding will hide the next real one on that line. It is reported only when every
        rule that it names has run, so a narrow `--select` does not make other comments look unused. Nor is it
        reported in a file that was not fully checked: one that reads a file that does not parse, or has a kernel with
        an unknown size or operation. A bare `# noqa` and the codes of other tools are left alone.
    """,
    bad=in_kernel("""
        x_ub = T.alloc_ub((64, 128), "float32")  # tl-lint: ignore[TL001]
        T.copy(X, x_ub)
        T.copy(x_ub, Y)
    """),
    good=in_kernel("""
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.copy(x_ub, Y)
    """),
    subjects=unused_suppressions,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
