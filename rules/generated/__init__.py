"""TL8xx: generated C++."""

from tl_lint.generated import lowerings
from tl_lint.workspace import Document


def may_apply(document: Document) -> bool:
    return not document.is_python or bool(document.model(lowerings))
