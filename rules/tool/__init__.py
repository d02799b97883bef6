"""TL0xx: problems with the run itself."""

from tl_lint.base.workspace import Document


def may_apply(document: Document) -> bool:
    return True
