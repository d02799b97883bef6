from collections.abc import Iterator

from tl_lint.base.source import Location
from tl_lint.base.workspace import Document
from tl_lint.readers.tile_api.moves import moved_parts
from tl_lint.readers.xllm.layout import REGISTER, Tree, declares_kernel_class, lists_wrappers, tree_of

from .._rule import Report, Rule, Severity
from ._trees import CMAKE, pair

_ADVICE = "Update tl-lint, or ignore TL914 to accept that."


def check(document: Document) -> Iterator[Report]:
    tree, source = document.model(tree_of), document.source
    gap = _xllm_gap(document, tree) if tree else None
    if moved := moved_parts(document):
        places = " and ".join(f"`{usual}` seems to be `{present}`" for usual, present in moved.items())
        gap = f"tilelang-ascend, but {places}, so the `T.tile.*` API is not fully checked (TL950 to TL955)"
    if gap:
        yield Report(Location(source, source.line_span(1)), f"This looks like {gap}. {_ADVICE}")


def _xllm_gap(document: Document, tree: Tree) -> str | None:
    source = document.source
    is_cmake = not document.is_python and lists_wrappers(source)
    if (is_cmake or declares_kernel_class(source)) and (cmake := tree.foreign_cmake):
        return (
            f"xLLM, but `{tree.name_of(cmake.path)}` does not use `{REGISTER}`, "
            "so entries and wrappers are not matched with kernels (TL910 to TL913)"
        )
    takes_part = tree.cmake is source if is_cmake else document.is_python and "prim_func" in source.text
    if takes_part and tree.cmake and lists_wrappers(tree.cmake) and not tree.kernel_folders and tree.has_kernels:
        return (
            "xLLM, but no file has a `@register_kernel` class, "
            "so shipped specialisations and their dispatch are not checked (TL900 to TL913, TL924)"
        )
    return None


BAD, GOOD = pair(CMAKE, f"{REGISTER}(NAME scale", "add_tilelang_kernel(NAME scale")

RULE = Rule(
    code="TL914",
    name="unrecognised-layout",
    severity=Severity.WARNING,
    summary="A repository looks like xLLM or tilelang-ascend, but its layout is not recognised",
    reason="""
    The rules for these repositories compare files with each other. When a part is there in a form that tl-lint does
    not know, they find nothing, and a clean run would mislead. A part that is simply absent, as in a partial
    checkout, is not reported.
    """,
    bad=BAD,
    good=GOOD,
    subjects=lambda document: [document],
    check=check,
)
