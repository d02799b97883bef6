"""Where in the checked file an operation is reported, and how it is written there."""

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tl_lint.base.source import Site, SourceFile
from tl_lint.ir.symbolic import Index, render
from tl_lint.python.trace import Activation
from tl_lint.readers.torch.records import Operation

LONGEST_QUOTE = 48


class Step(NamedTuple):
    """An operation, and the `site` that stands for it: its own, or the call that leads to it."""

    operation: Operation
    site: Site

    @property
    def is_direct(self) -> bool:
        return self.site.node is self.operation.site.node


def spelling(site: Site) -> str:
    node = site.node
    if isinstance(node, ast.Call):
        function = node.func
        if isinstance(function, ast.Attribute) and not isinstance(function.value, (ast.Name, ast.Attribute)):
            return f".{function.attr}()"
        return f"{quoted(function)}()"
    is_target = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    return f"{quoted(node)} = ..." if is_target else quoted(node)


@lru_cache(maxsize=64)  # each case of a test names the same operations
def quoted(node: ast.AST) -> str:
    text = ast.unparse(node)
    return text if len(text) <= LONGEST_QUOTE else f"{text[: LONGEST_QUOTE - 3]}..."


def site_in(source: SourceFile, site: Site, activation: Activation) -> Site | None:
    """The site itself if it lies in `source`, or else the innermost call from `source` that leads to it."""
    calls = (each.call_site for each in activation.stack())
    return next((each for each in (site, *calls) if each and each.source is source and not _is_entry(each)), None)


def _is_entry(site: Site) -> bool:
    return isinstance(site.node, (ast.FunctionDef, ast.AsyncFunctionDef))


def sizes_text(sizes: Sequence[Index]) -> str:
    parts = [str(size) if isinstance(size, int) else render(size) for size in sizes]
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
