"""What a check saw of the file system, so that the cache, the fixer and the editor know when its result is stale."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import SourceFile, digest
from tl_lint.base.workspace import Document, Workspace


class Dependencies(NamedTuple):
    texts: dict[str, str | None]  # the digest of each file read, the checked one included; None if it was unusable
    probes: dict[str, bool]
    listings: dict[str, str]
    searches: dict[str, str]  # for each module, a digest of the names of the files that may import it

    @classmethod
    def of(cls, document: Document) -> "Dependencies":
        return cls(
            {str(path): _text_digest(document.neighbour(path)) for path in (document.path, *document.files_read)},
            {str(path): found for path, found in document.files_probed.items()},
            {str(folder): _listing(folder, document.workspace) for folder in document.folders_listed},
            {str(module): _search(module, document.workspace) for module in document.modules_searched},
        )


class Observer:
    """Compares dependencies with a workspace, looking at each path once."""

    def __init__(self, workspace: Workspace) -> None:
        self._text = cache(lambda name: _text_digest(workspace.usable(Path(name))))
        self._probe = cache(lambda name: workspace.is_file(Path(name)))
        self._listing = cache(lambda name: _listing(Path(name), workspace))
        self._search = cache(lambda name: _search(Path(name), workspace))

    def is_current(self, dependencies: Dependencies) -> bool:
        return (
            all(self._text(name) == seen for name, seen in dependencies.texts.items())
            and all(self._probe(name) == seen for name, seen in dependencies.probes.items())
            and all(self._listing(name) == seen for name, seen in dependencies.listings.items())
            and all(self._search(name) == seen for name, seen in dependencies.searches.items())
        )


def _text_digest(source: SourceFile | None) -> str | None:
    return source.digest if source else None


def _search(module: Path, workspace: Workspace) -> str:
    return digest(repr(workspace.importers(module)))


def _listing(folder: Path, workspace: Workspace) -> str:
    return digest("/".join(name for name in workspace.entries(folder) if name != "__pycache__"))
