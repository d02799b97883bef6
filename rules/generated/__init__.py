"""TL8xx: generated C++."""

from tl_lint.generated import is_generated, lowerings
from tl_lint.workspace import Document


def may_apply(document: Document) -> bool:
    return bool(document.model(lowerings)) if document.is_python else is_generated(document.source)
