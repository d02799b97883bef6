"""Finds an operator's test, or a test's operator."""

import ast
from collections.abc import Iterator
from pathlib import Path

from tl_lint.base.workspace import Document
from tl_lint.python.module_search import find_module, search_path
from tl_lint.readers.operator_folders.layout import Role

from ..common.results import Refusal


def operator_name(path: Path) -> str:
    return path.stem.removeprefix("test_").removeprefix("example_")


def pair_of(document: Document) -> tuple[Path, Path]:
    """The operator's file and its test, given either. Raises Refusal."""
    path, name = document.path, operator_name(document.path)
    if path.name.startswith("test_"):
        if operator := operator_of(document, path):
            return operator, path
        raise Refusal(f"there is no {name}.py beside {path.name} or among its imports; a merge needs both", path, 1)
    names = dict.fromkeys(Role.TEST.file_name(each) for each in (path.stem, name))
    for folders in ([path.parent], _folders_near(document)):
        tests = [folder / each for folder in folders for each in names if document.is_file(folder / each)]
        operators = {test: operator_of(document, test) for test in tests}
        own = [(each, test) for test, each in operators.items() if each and each.parent == path.parent]
        if len({test.parent for _, test in own}) > 1:
            listed = " and ".join(f"{test.parent.name}/{test.name}" for _, test in own)
            raise Refusal(f"{listed} each test {path.name}", path, 1, "the path of the test to merge")
        if own:
            return own[0]
    raise Refusal(f"there is no {next(iter(names))} beside {path.name} or in a subfolder; a merge needs both", path, 1)


def operator_of(document: Document, test: Path) -> Path | None:
    """Beside the test, or else imported by it. Some operators keep their kernel in `example_{op}.py`."""
    name = operator_name(test)
    stems = dict.fromkeys([test.stem.removeprefix("test_"), name, f"example_{name}"])
    modules = [*_imports(document, test)]
    for stem in stems:
        if document.is_file(beside := test.with_name(f"{stem}.py")):
            return beside
        for module, level in (each for each in modules if each[0].rpartition(".")[2] == stem):
            if found := find_module(document, search_path(document, test, module, level), module):
                return found
    return None


def _imports(document: Document, test: Path) -> Iterator[tuple[str, int]]:
    """Each dotted name that may be a module, with its level. A test may also load a file by its name."""
    source = document.python_neighbour(test)
    for node in ast.walk(source.tree) if source else ():
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            members = (".".join(filter(None, (node.module, alias.name))) for alias in node.names)
            yield from ((module, node.level) for module in (node.module, *members) if module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(".py"):
            yield Path(node.value).stem, 0


def _folders_near(document: Document) -> list[Path]:
    """The subfolders of the operator's folder, and the folders of tests beside that."""
    folder = document.path.parent
    inner = (folder / entry for entry in document.entries(folder) if "." not in entry)
    return list(dict.fromkeys([*inner, *(folder.parent / name for name in ("tests", "test"))]))
