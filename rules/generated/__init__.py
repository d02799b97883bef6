"""TL8xx: generated C++."""

from tl_lint.base.workspace import Document
from tl_lint.readers.cpp.generated import is_generated, lowerings


def may_apply(document: Document) -> bool:
    return bool(document.model(lowerings)) if document.is_python else is_generated(document.source)
