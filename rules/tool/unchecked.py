from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tl_lint.base.provenance import read_provenance
from tl_lint.base.source import Location, Span
from tl_lint.base.wording import listed
from tl_lint.base.workspace import Document
from tl_lint.readers.relevance import may_concern_ascend
from tl_lint.targets.toolchain import ASCEND

from .._rule import Example, Report, Rule, Severity

if TYPE_CHECKING:
    from tl_lint.ir.scalars import Unknown
    from tl_lint.python.trace import Cutoff
    from tl_lint.readers.completeness import Blindness

_NAMES_LISTED = 4
_CUTOFFS = {
    "case": "Only {limit:,} of these cases were checked. List the extreme ones first, or split the list.",
    "specialisation": "This specialisation was not checked, past a limit of {limit:,}. Put the extreme cases first.",
    "trips": "The later trips of this loop were not checked, at a limit of {limit:,}. List its extreme cases as well.",
    "entry": "This function was not followed to its end, past a limit of {limit:,} steps. Split the file.",
    "import": "This import was not followed, past a depth of {limit:,}. Import the file that defines the name.",
    "call": "This call was not followed, at a limit of {limit:,}, so its result is unknown. Pass sizes more directly.",
    "rank": "Only {limit:,} of the processes that start here were followed. Start those with the largest sizes first.",
    "caller": "Callers in other files may have been missed: {reason}. Call the kernel from a test beside it.",
    "unreadable": "What is imported here is unknown: {reason}. Mend that file.",
}


def documents(document: Document) -> list[Document]:
    return [document] if may_concern_ascend(document) else []


def check(document: Document) -> Iterator[Report]:
    from tl_lint.readers.completeness import completeness  # this family is loaded for every file

    seen = document.model(completeness)
    for blindness in seen.blind:
        yield from _on_kernel(blindness)
    for cutoff in seen.cutoffs:
        yield _on_cutoff(document, cutoff)
    for launch in seen.launches:
        message = f"The arguments of this launch of `{launch.kernel.name}` were not checked, because they come from a "
        yield Report(launch.site, f"{message}`*` of unknown length. Write them out, or call this code with tensors.")


def _on_kernel(blindness: Blindness) -> Iterator[Report]:
    kernel, name = blindness.kernel, f"`{blindness.kernel.name}`"
    if blindness.dialect:
        message = f"{name} is in the {kernel.toolchain.dialect.value} dialect, for which most kernel rules do not hold."
        yield Report(kernel.site.header, f"{message} Check it with its compiler.")
        return
    for unknown in blindness.code:
        yield Report(unknown.site.header, _unread(unknown, name), group=(kernel.site.node, unknown.name))
    call = kernel.call_site if kernel.call_site and kernel.call_site.source is kernel.source else None
    if blindness.sizes:
        names = [f"`{each}`" for each in dict.fromkeys(each.name for each in blindness.sizes) if each != "?"]
        what = listed(names[:_NAMES_LISTED], "and") if names else "a size"
        message = f"Sizes, bounds and capacities in {name} were checked only in part, for want of {what}, from outside "
        message += "the checked code. Call it with literal values, in its script or in a test."
        yield Report((call or blindness.sizes[0].site).header, message, weight=1)
    if blindness.options:
        site = kernel.options.site
        message = f"The compile options of {name} are not in view, so the rules on its back end and synchronisation "
        remedy = "Give `target`, `platform` and `pass_configs` as plain values where it is compiled"
        if header := read_provenance(kernel.source.text):
            remedy = f"This file is generated, so check {header.sources[0]}"
        place = site if site and site.source is kernel.source else kernel.site
        yield Report(place.header, f"{message}were skipped. {remedy}.")


def _unread(unknown: Unknown, kernel: str) -> str:
    if unknown.is_described:
        return f"This is {unknown.name}, which is not modelled, so {kernel} was checked only in part. Test it."
    if unknown.reason.value == "call":
        lost = f"the buffers that it touches, and synchronisation in {kernel}, were not checked"
        called = "This call" if unknown.name == "?" else f"`{unknown.name}`"
        return f"{called} is not modelled, so {lost}. Use operations that tl-lint knows, or test them on a device."
    value = "An operand here" if unknown.name == "?" else f"`{unknown.name}`"
    cause, remedy = {
        "outside": (f"{value} comes from outside the checked code", "Use a buffer of the kernel directly"),
        "statement": (f"This statement (`{unknown.name}`) cannot be read", "Use the DSL's own loops and branches"),
        "limit": ("The kernel is past a limit on its size or depth here", "Split it"),
    }[unknown.reason.value]
    return f"{cause}, so data flow and synchronisation in {kernel} were not checked. {remedy}."


def _on_cutoff(document: Document, cutoff: Cutoff) -> Report:
    message = _CUTOFFS[cutoff.kind.value].format(**cutoff._asdict())
    if cutoff.site.source is document.source:
        return Report(cutoff.site.header, message, group=cutoff.kind)
    where = f"At line {cutoff.site.line} of {cutoff.site.source.path.name}: {message[0].lower()}{message[1:]}"
    return Report(Location(document.source, Span(1, 1, 1, 1)), where, related=((cutoff.site.header, "it is here"),))


_EXAMPLE = """
    import tilelang
    import tilelang.language as T


    @tilelang.jit(out_idx=[1], pass_configs={{"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}})
    def copy_rows(width):
        @T.prim_func
        def main(X: T.Tensor((2, width), "float32"), Y: T.Tensor((2, width), "float32")):
            with T.Kernel(1, is_npu=True) as (cid, vid):
                row = T.alloc_ub((width,), "float32")
                T.copy(X[vid, 0], row)
                T.copy(row, Y[vid, 0])

        return main


    {}
"""


def _example(call: str) -> Example:
    return Example(_EXAMPLE.format(call), excerpt=call)


RULE = Rule(
    code="TL005",
    name="unchecked",
    severity=Severity.ADVICE,
    summary="A kernel or a launch was checked only in part",
    reason="""
        What cannot be worked out from the source is never reported as a fault. This rule says where that happened, why,
        and what would help: a size from outside, a call that is not modelled, an import that does not parse, or a case
        past a limit. The summary line of `check` counts the kernels that it concerns.
    """,
    bad=_example("kernel = copy_rows(int(input()))"),
    good=_example("kernel = copy_rows(1024)"),
    subjects=documents,
    holds_for=ASCEND,
    check=check,
)
