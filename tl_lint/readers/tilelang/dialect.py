"""Decides a kernel's toolchain before its body is read. Four dialects import as `tilelang`."""

import ast
import re
from collections.abc import Iterator

from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function, Module
from tl_lint.python.scope import Scope
from tl_lint.python.trace import FunctionNode
from tl_lint.python.values import External
from tl_lint.readers.tilelang.installation import compiler_version
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.targets.hardware import PLATFORM_950
from tl_lint.targets.toolchain import DEFAULT_PLATFORM, DEFAULT_TARGET, Dialect, Toolchain

ASCEND_950_LANGUAGE = "tilelang.ascend.language"
# Each matches a mark: the name of a call, `name(keyword=` or `Scope(name`.
_IS_NPU = "Kernel(is_npu="
_MAINLINE_950 = r"alloc_l(1|0a|0b|0c)|MixedKernel|Cube|Vector|Sim[td]VF|dual_copy|ascend_(?!copy$)\w+"
_NPUIR = (
    r"npuir_\w+|v(add|sub|mul|div|exp|cast|brc|max|min|ln|sqrt|rsqrt|abs|relu|rec|cmp|select|sigmoid)"
    r"|load_nd2nz|store_fixpipe|rs|sync_block_(set|wait)|gemm\(initC=|copy\(size=|Scope\((Cube|Vector)"
)
_FORK = re.compile(r"tile\.\w+|gemm_v0|barrier_all|(set|wait)_cross_flag")
_NPUIR_TEXTS = ("TILELANG_ASCEND_MODE", '"npuir"', "'npuir'")


def toolchain_of(machine: Machine, specialisation: Specialisation) -> Toolchain:
    options, settings = specialisation.options, machine.document.settings
    dialect = dialect_of(machine, specialisation.prim_func.function, specialisation.prim_func.closure, options)
    if dialect is Dialect.MAINLINE_950:
        target = options.choice("target", "pto" if settings.target == "pto" else "ascend")
        return Toolchain(dialect, None, "ascend" if target == "asc" else target, PLATFORM_950)
    version, lacks_from = machine.document.model(compiler_version) if dialect is Dialect.FORK else (None, None)
    return Toolchain(
        dialect,
        version,
        lacks_from=lacks_from,
        target=options.choice("target", settings.target or DEFAULT_TARGET),
        platform=options.choice("platform", settings.platform or DEFAULT_PLATFORM),
        target_is_assumed=options.how is None and settings.target is None,
        platform_is_assumed=not settings.platform and options.choice("platform", "") == "",
    )


def dialect_of(machine: Machine, function: Function, scope: Scope, options: Options) -> Dialect:
    target, keys = options.given.get("target"), options.pass_configs or {}
    is_star_import = "T" in scope.module.star_imports and f"{ASCEND_950_LANGUAGE} import *" in function.source.text
    if is_star_import or (isinstance(target, str) and target in ("ascend", "asc")):
        return Dialect.MAINLINE_950
    # A misspelt name in a kernel that is plainly the fork's is a fault to report, not another dialect.
    is_fork = target == "ascendc" or any("tl.ascend_" in key for key in keys)
    marks: set[str] = set()
    for mark in _marks(machine, function, scope, set()):
        if mark == ASCEND_950_LANGUAGE:
            return Dialect.MAINLINE_950
        marks.add(mark)
        is_fork = is_fork or bool(_FORK.fullmatch(mark))
        if is_fork and _IS_NPU in marks:
            break
    if _IS_NPU not in marks and any(re.fullmatch(_MAINLINE_950, each) for each in marks):
        return Dialect.MAINLINE_950
    if target == "npuir":
        return Dialect.NPUIR
    if is_fork:
        return Dialect.FORK
    is_set_up_for_npuir = any("npuir" in key.lower() for key in keys) or any(
        text in function.source.text for text in _NPUIR_TEXTS
    )
    if is_set_up_for_npuir or any(re.fullmatch(_NPUIR, each) for each in marks):
        return Dialect.NPUIR
    return Dialect.FORK if marks & {_IS_NPU, "Scope(C", "Scope(V"} else Dialect.GPU


def _marks(machine: Machine, function: Function, scope: Scope, seen: set[ast.AST]) -> Iterator[str]:
    """What a function calls in the DSL, itself and through its macros and helpers."""
    seen.add(function.node)
    for node in _calls_in(function.node):
        callee = _named(machine, node.func, scope)
        helper = getattr(callee, "function", callee)
        if isinstance(helper, Function) and helper.node not in seen:
            yield from _marks(machine, helper, helper.scope, seen)
        elif isinstance(callee, External) and callee.path.startswith("T."):
            name = callee.path[2:]
            yield ASCEND_950_LANGUAGE if hasattr(callee, "full_path") else name
            yield from (f"{name}({each.arg}=" for each in node.keywords if _named(machine, each.value, scope))
            if name == "Scope" and node.args:
                yield f"Scope({_named(machine, node.args[0], scope)}"


def _calls_in(function: FunctionNode) -> Iterator[ast.Call]:
    """The first lines of a kernel nearly always settle its dialect, so they come before its signature."""
    parts = sorted(ast.iter_child_nodes(function), key=lambda part: not isinstance(part, ast.stmt))
    return (node for part in parts for node in ast.walk(part) if isinstance(node, ast.Call))


def _named(machine: Machine, node: ast.expr, scope: Scope) -> object:
    """What a literal or a dotted name stands for, found without evaluating anything. True for any other expression."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        return scope.lookup(node.id) if scope.owner(node.id) else machine.libraries.undefined(node.id, scope)
    if isinstance(node, ast.Attribute) and isinstance(owner := _named(machine, node.value, scope), (External, Module)):
        return owner.attribute(machine, node.attr)
    return True
