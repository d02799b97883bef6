"""Models of another file, made on behalf of the one under check."""

from collections.abc import Iterator
from contextlib import contextmanager

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document


@contextmanager
def neighbouring(document: Document, source: SourceFile) -> Iterator[Document]:
    """Whatever the other document reads counts as read by `document`, so that caches notice a change."""
    other = Document(source, document.settings, document.workspace)
    try:
        yield other
    finally:
        document.files_read |= other.files_read
        document.files_probed |= other.files_probed
        document.folders_listed |= other.folders_listed
