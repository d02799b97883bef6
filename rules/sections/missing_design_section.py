from collections.abc import Iterator

from tl_lint.base.source import Location
from tl_lint.readers.operator_folders.design import Design, designs
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import DESIGN, changed


def check(design: Design) -> Iterator[Report]:
    required = [topic for topic in design.missing if topic.is_required]
    if topics := required or design.missing:
        parts = "; ".join(f"{topic.title} ({topic.contents})" for topic in topics)
        place = Location(design.source, design.source.line_span(1))
        message = f"The design lacks {len(topics)} of its parts. Add {parts}."
        yield Report(place, message, severity=None if required else Severity.ADVICE)


BAD = changed("design.md", "- **Tiling**: 16 rows a block\n", "", DESIGN.replace("- **Tiling**: 16 rows a block\n", ""))
GOOD = changed("design.md", shown=DESIGN)

RULE = Rule(
    code="TL745",
    name="missing-design-section",
    severity=Severity.WARNING,
    summary="`design.md` lacks a part that the implementation is written from",
    reason="""
    The design document gives the formula, the algorithm, the API mapping, pseudocode, shapes and dtypes, tiling,
    synchronisation, the golden function, the L0 cases and the precision standard. A part counts if a heading or a
    bold label names it, in Chinese or English, and something stands under it. Numbering and order are free. The
    performance feasibility table is advice.
    """,
    bad=BAD,
    good=GOOD,
    subjects=designs,
    holds_for=ASCEND,
    check=check,
)
