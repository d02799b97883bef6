"""Parts of a tilelang-ascend checkout that stand where the rules do not look for them."""

import re
from pathlib import Path

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.folders import files_under
from tl_lint.readers.tile_api.layout import FRONT_END, GENERATOR, REGISTRY

_CONTENTS: dict[tuple[str, ...], re.Pattern[str]] = {
    FRONT_END: re.compile(r"""Op\.get\(\s*f?["']tl\.ascend_"""),
    REGISTRY: re.compile(r"TIR_DEFINE_TL_BUILTIN\s*\(\s*ascend_"),
    GENERATOR: re.compile(r"same_as\s*\(\s*tl::ascend_"),
}
_DEPTH = 4


def roots_above(source: SourceFile) -> list[Path]:
    """Where the checkout's root would be, for a file that holds what one of its parts does."""
    kinds = [parts for parts in _CONTENTS if source.path.suffix == Path(*parts).suffix]
    tops = {parts[0] for parts in kinds if _CONTENTS[parts].search(source.text)}
    return [folder.parent for folder in source.path.parents if folder.name in tops] if tops else []


def moved_parts(document: Document) -> dict[str, str]:
    """The present path of each part that has moved, by its usual one. Empty unless the document is itself a part."""
    for root in roots_above(document.source):
        found = {parts: path for parts in _CONTENTS if (path := _place_of(document, root, parts))}
        if FRONT_END in found and REGISTRY in found and document.path in found.values():
            names = {"/".join(parts): path.relative_to(root).as_posix() for parts, path in found.items()}
            return {usual: present for usual, present in names.items() if usual != present}
    return {}


def _place_of(document: Document, root: Path, parts: tuple[str, ...]) -> Path | None:
    if document.is_file(usual := root.joinpath(*parts)):
        return usual
    sources = files_under(document, root / parts[0], (usual.suffix,), _DEPTH)
    counts = {each.path: count for each in sources if (count := len(_CONTENTS[parts].findall(each.text)))}
    return max(counts, key=counts.__getitem__, default=None)
