from __future__ import annotations

import ast
from collections.abc import Iterator

from tl_lint.findings import Severity
from tl_lint.rule import Report, Rule
from tl_lint.sections.layout import Role
from tl_lint.sections.outline import Function, within
from tl_lint.sections.script import (
    Script,
    scripts,
)

from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if script.role is Role.TEST or (script.role is Role.OPERATOR and script.imports_compiled_kernel):
        return
    kernels = [
        node
        for node in script.nodes
        if isinstance(node, Function)
        and any("prim_func" in script.qualified(part) for part in within(node.decorator_list, ast.expr))
    ]
    if not script.compiles_kernel:
        place = script.at(script.function_of(kernels[0]) or kernels[0]) if kernels else script.top
        yield Report(place, "No kernel is compiled here; add a `@tilelang.jit` factory that returns a `@T.prim_func`")


BAD, GOOD = pair(
    "relu.py", "@tilelang.jit(out_idx=[1], pass_configs=PASS_CONFIGS)\ndef relu(rows, dtype):", "def relu(rows, dtype):"
)

RULE = Rule(
    code="TL701",
    name="missing-kernel-factory",
    severity=Severity.WARNING,
    summary="An operator or merged example compiles no kernel",
    reason="""
    The operator file holds a `@tilelang.jit` factory that returns a `@T.prim_func`, and a merged example holds a
    copy of it. `tilelang.jit(...)(factory)` and `tilelang.compile` count too. The operator file may import the
    factory from a file beside it.
    """,
    bad=BAD,
    good=GOOD,
    subjects=scripts,
    check=check,
)
