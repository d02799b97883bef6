"""A package imports only from the layers below it, and no file is part of an import circle.

Every import statement counts: those inside functions, and those for type checkers too.
"""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {"tl_lint": ("tl_lint",), "rules": ("tl_lint", "rules"), "fixers": ("tl_lint", "fixers")}
LAYERS = ("base", "targets", "ir", "python", "readers", "analysis", "rules fixers", "engine", "runtime", "apps")
HEIGHT = {package: height for height, row in enumerate(LAYERS) for package in row.split()}


def import_graph(root):
    """The project's modules, each with those that it imports."""
    files = {}
    for folder, package in FOLDERS.items():
        for path in (root / folder).rglob("*.py"):
            parts = (*package, *path.relative_to(root / folder).with_suffix("").parts)
            files[".".join(parts).removesuffix(".__init__")] = path, parts[:-1]
    return {
        module: {
            name if name in files else name.rpartition(".")[0]
            for name in imported_names(path, package)
            if name.partition(".")[0] == "tl_lint"
        }
        for module, (path, package) in files.items()
    }


def imported_names(path, package):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            yield from (".".join(filter(None, (*start, node.module, alias.name))) for alias in node.names)


def upward_imports(graph):
    def layer(module):
        """The package itself and its `__main__` lie above every layer."""
        name = module.partition(".")[2].partition(".")[0]
        return (name, HEIGHT[name]) if name not in ("", "__main__") else ("", len(LAYERS))

    return sorted(
        (module, imported)
        for module, imports in graph.items()
        for imported in imports
        if layer(module)[0] != layer(imported)[0] and layer(imported)[1] >= layer(module)[1]
    )


def circle(graph):
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.fixture(scope="module")
def graph():
    return import_graph(ROOT)


def test_no_import_goes_upward(graph):
    assert upward_imports(graph) == []


def test_no_file_is_in_an_import_circle(graph):
    assert circle(graph) is None


def test_the_package_has_at_most_16_entries():
    entries = {path.name for path in (ROOT / "tl_lint").iterdir()} - {"__pycache__"}
    assert len(entries | {"rules", "fixers"}) <= 16


def test_every_layer_has_its_folder_of_tests(graph):
    packages = {module.split(".")[1] for module in graph if module.count(".") > 1}
    assert [name for name in sorted(packages) if not any((ROOT / "tests" / name).rglob("test_*.py"))] == []


@pytest.mark.parametrize(
    "statement",
    [
        "import tl_lint.engine.run",
        "def late():\n    from tl_lint.engine import run",
        "if TYPE_CHECKING:\n    from ..engine.run import Run",
    ],
)
def test_a_planted_import_is_seen_however_it_is_written(tmp_path, statement):
    for name, text in {"tl_lint/ir/kernel.py": statement, "tl_lint/engine/run.py": "import tl_lint.ir.kernel"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    graph = import_graph(tmp_path)
    assert upward_imports(graph) == [("tl_lint.ir.kernel", "tl_lint.engine.run")]
    assert set(circle(graph)) == {"tl_lint.ir.kernel", "tl_lint.engine.run"}
