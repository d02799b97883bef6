from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if script.role is Role.TEST or (script.role is Role.OPERATOR and script.imports_compiled_kernel):
        return
    if not script.compiles_kernel:
        factories = [function for function in script.functions.values() if script.holds_prim_func(function)]
        place = script.at(factories[0]) if factories else script.top
        yield Report(place, "No kernel is compiled here. Add a `@tilelang.jit` factory that returns a `@T.prim_func`.")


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
    holds_for=ASCEND,
    check=check,
)
