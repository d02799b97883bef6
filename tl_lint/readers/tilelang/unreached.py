"""Whether code that no specialisation in view reaches might use a buffer."""

import ast
from collections.abc import Iterator, Sequence

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.readers.tilelang.mentions import variables

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def may_be_used_unseen(variants: Sequence[Kernel], op: Op, buffer: Buffer, until: Op | None = None) -> bool:
    """Whether the source names `buffer` where no operation was read, at a place that can run after `op`."""
    uses = [
        (each, region)
        for kernel in variants
        for each in kernel.ops
        for region in each.reads + each.writes
        if region.buffer.storage.site.node is buffer.storage.site.node
    ]
    reached = {site for each, _ in uses for site in (each.site, *each.context.macro_calls)}
    kernel_site = variants[0].site
    spelt = {region.site for each, region in uses if each.context.macro_calls or region.buffer.base}
    scopes = {(kernel_site, buffer.storage.name), *(scope for site in spelt for scope in _spelling(site))}
    for scope, name in scopes:
        for node in variables(scope.source, scope.node, name, ast.Load):
            if not any(site.source is scope.source and _holds(site.node, node) for site in reached) and (
                scope != kernel_site or _can_follow(scope, node, op, until)
            ):
                return True
    return False


def _holds(outer: ast.AST, inner: ast.AST) -> bool:
    return bool(getattr(outer, "lineno", 0) <= getattr(inner, "lineno", 0) <= getattr(outer, "end_lineno", -1))


def _around(scope: ast.AST, node: ast.AST) -> list[ast.AST]:
    """The nodes that share a line with it, outermost first."""
    found = [scope]
    for outer in found:
        found += [each for each in ast.iter_child_nodes(outer) if _holds(each, node)]
    return found


def _spelling(region: Site) -> Iterator[tuple[Site, str]]:
    """The function in which a region is written, with the name that its buffer has there."""
    source, node = region
    root = node.value if isinstance(node, ast.Subscript) else node
    functions = [each for each in _around(source.tree, node) if isinstance(each, _FUNCTIONS)]
    if isinstance(root, ast.Name) and functions:
        yield Site(source, functions[-1]), root.id


def _in_kernel(op: Op) -> ast.AST:
    return (*op.context.macro_calls, op.site)[0].node


def _can_follow(kernel_site: Site, mention: ast.Name, op: Op, until: Op | None) -> bool:
    around, start = _around(kernel_site.node, mention), _in_kernel(op)
    if any(isinstance(each, ast.Dict) and mention in each.keys for each in around):  # it is given an address
        return False
    for branch in [each for each in around if isinstance(each, ast.If)]:
        arms = [
            {at for at, arm in enumerate((branch.body, branch.orelse)) if any(_holds(each, node) for each in arm)}
            for node in (mention, start)
        ]
        if all(arms) and arms[0] != arms[1]:
            return False
    is_renamed = any(
        isinstance(each, ast.Assign) and isinstance(each.targets[0], (ast.Name, ast.Tuple)) for each in around
    )
    if is_renamed or len([each for each in around if isinstance(each, _FUNCTIONS)]) > 1:
        return True
    first = getattr(start, "lineno", 0)
    if until:
        return bool(first <= mention.lineno <= getattr(_in_kernel(until), "lineno", 0))
    return mention.lineno >= first or any(
        isinstance(each, (ast.For, ast.While)) and _holds(each, start) for each in around
    )
