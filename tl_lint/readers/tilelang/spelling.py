"""How a kernel's file writes things, for messages and fixes. These run only once there is something to report."""

import ast
from collections.abc import Iterable

from tl_lint.base.findings import Edit
from tl_lint.base.source import Site
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.tilelang.traced import TracedKernel

_ARGUMENTS_NAMED = 6


def dsl_prefix(kernel: TracedKernel, site: Site) -> str | None:
    """What the file of `site` writes for `T.`. None if it has no name for the module."""
    for call in kernel.calls:
        node = call.site.node
        if call.site.source is site.source and isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            written = ast.unparse(node.func)
            if written.endswith(f".{call.name}"):
                return written.removesuffix(call.name)
    return "" if "T" in kernel.specialisation.prim_func.closure.star_imports else None


def in_own_file(kernel: Kernel, site: Site, macro_calls: Iterable[Site | None]) -> Site:
    """`site`, or for a macro from another file, the innermost call of it in the file under check."""
    home = kernel.source
    return next((each for each in (site, *reversed(list(macro_calls))) if each and each.source is home), site)


def ancestors(site: Site) -> list[ast.AST]:
    """The nodes around a site, outermost first."""
    target = site.node
    path: list[ast.AST] = []
    pending: list[tuple[ast.AST, int]] = [(site.source.tree, 0)]
    while pending:
        node, depth = pending.pop()
        del path[depth:]
        if node is target:
            return path
        path.append(node)
        for child in ast.iter_child_nodes(node):
            decorators = getattr(child, "decorator_list", None)
            first = getattr(decorators[0] if decorators else child, "lineno", target.lineno)
            if first <= target.lineno <= getattr(child, "end_lineno", target.lineno):
                pending.append((child, depth + 1))
    return []


def enclosing_function(site: Site) -> ast.FunctionDef | None:
    return next((node for node in reversed(ancestors(site)) if isinstance(node, ast.FunctionDef)), None)


def string_edit(site: Site, text: str) -> Edit:
    """Replaces an expression by a string literal, in the quotes that it has."""
    quote = "'" if site.text.startswith("'") else '"'
    return Edit(site.span, f"{quote}{text}{quote}")


def is_string(site: Site | None) -> bool:
    return site is not None and isinstance(site.node, ast.Constant) and isinstance(site.node.value, str)


def describe_arguments(kernel: Kernel, *names: str) -> str:
    """Such as " with tile_w=320 (called at line 34)"; empty if no argument is known."""
    known = kernel.arguments
    pairs = [f"{name}={value!r}" for name, value in known.items() if not names or name in names]
    if not pairs:
        return ""
    text = f" with {', '.join(pairs[:_ARGUMENTS_NAMED])}{', ...' * (len(pairs) > _ARGUMENTS_NAMED)}"
    call = kernel.call_site
    if call is None:
        return text
    elsewhere = "" if call.source is kernel.source else f" of {call.source.path.name}"
    return f"{text} (called at line {call.line}{elsewhere})"
