"""Finds the syntax of the code that is running."""

from __future__ import annotations

import ast
import sysconfig
from collections import defaultdict
from itertools import islice
from pathlib import Path
from types import CodeType

from tl_lint.base.source import Positioned, SourceFile
from tl_lint.base.workspace import Workspace
from tl_lint.engine.config import absolute
from tl_lint.python.syntax.names import FUNCTIONS, parameters_of
from tl_lint.python.trace import FunctionNode

_OWN_FOLDER = Path(__file__).parents[2]
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_INSTALLED = frozenset({"site-packages", "dist-packages"})
_OPERATIONS = (ast.Call, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Compare, ast.AugAssign)


class Script:
    """One of the user's files."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.handlers: list[ast.Try | ast.With] = []
        self._functions: dict[tuple[int, str], list[FunctionNode]] = defaultdict(list)
        self._by_line: dict[int, list[ast.expr | ast.stmt]] = defaultdict(list)  # outer nodes first
        self._nodes: dict[tuple[CodeType, int], Positioned] = {}
        for node in ast.walk(source.tree):
            if isinstance(node, FUNCTIONS):
                first = (*getattr(node, "decorator_list", ()), node)[0]
                self._functions[first.lineno, getattr(node, "name", "<lambda>")].append(node)
            if isinstance(node, (ast.Try, ast.With)):
                self.handlers.append(node)
            if isinstance(node, (ast.stmt, ast.Attribute, *_OPERATIONS)):
                for line in range(node.lineno, (node.end_lineno or 0) + 1):
                    self._by_line[line].append(node)

    def function(self, code: CodeType) -> FunctionNode | None:
        """None for a class body or a comprehension, and for one of several lambdas on a line that look alike."""
        found = [
            node
            for node in self._functions.get((code.co_firstlineno, code.co_name), ())
            if all(each.arg in code.co_varnames for each in parameters_of(node.args))
        ]
        return found[0] if len(found) == 1 else None

    def node(self, code: CodeType, offset: int, line: int) -> Positioned:
        """What the instruction at `offset` evaluates."""
        if (code, offset) not in self._nodes:
            self._nodes[code, offset] = self._find(code, offset, line)
        return self._nodes[code, offset]

    def _find(self, code: CodeType, offset: int, line: int) -> Positioned:
        around = self._by_line.get(line) or [ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)]
        if hasattr(code, "co_positions"):  # Python 3.10 has only the line
            _, end_line, column, end_column = next(islice(code.co_positions(), offset // 2, None))
            ending = [each for each in around if (each.end_lineno, each.end_col_offset) == (end_line, end_column)]
            exact = [each for each in ending if (each.lineno, each.col_offset) == (line, column)]
            if ending:
                return (exact or ending)[-1]
        return next((each for each in around if each.lineno == line and isinstance(each, _OPERATIONS)), around[-1])


class Scripts:
    """An installed package counts as the user's only in the files that mention TileLang."""

    def __init__(self) -> None:
        self.workspace = Workspace()
        self._by_name: dict[str, Script | None] = {}
        self._by_path: dict[Path, Script | None] = {}

    @property
    def sources(self) -> list[SourceFile]:
        """Those that have run."""
        return [script.source for script in self._by_path.values() if script]

    def of(self, code: CodeType) -> Script | None:
        name = code.co_filename
        if name not in self._by_name:
            path = absolute(name)
            if path not in self._by_path:
                self._by_path[path] = self._open(path)
            self._by_name[name] = self._by_path[path]
        return self._by_name[name]

    def _open(self, path: Path) -> Script | None:
        source = None if path.suffix == "" or path.is_relative_to(_OWN_FOLDER) else self.workspace.usable(path)
        is_library = path.is_relative_to(_STANDARD_LIBRARY) or not _INSTALLED.isdisjoint(path.parts)
        if source is None or (is_library and "tilelang" not in source.text):
            return None
        try:
            return Script(source)
        except (SyntaxError, ValueError, RecursionError):  # not Python, or changed since it was imported
            return None
