import ast
from collections.abc import Iterator

from tl_lint.base.source import Site
from tl_lint.ir.buffers import ScalarParameter
from tl_lint.ir.kernel import Context
from tl_lint.ir.scalars import variable_of
from tl_lint.ir.symbolic import bounds
from tl_lint.readers.tilelang.mentions import mentions
from tl_lint.readers.tilelang.spelling import enclosing_function
from tl_lint.targets.fork.cpp_names import KERNEL_LOCALS, KEYWORDS, LAUNCHER_LOCALS, RENAMED_BY_TVM, TYPE_NAMES
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import BackEnd

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Edit, Example, Fix, Report, Rule, Safety, Severity

_SUSPECTS = KEYWORDS | KERNEL_LOCALS | LAUNCHER_LOCALS | RENAMED_BY_TVM | set(TYPE_NAMES)


def check(kernel: Kernel) -> Iterator[Report]:
    is_ascendc = kernel.toolchain.back_ends == (BackEnd.ASCENDC,)
    for parameter in kernel.parameters:
        name = parameter.name
        is_scalar = isinstance(parameter, ScalarParameter)
        if name not in _SUSPECTS or not (is_scalar or is_ascendc):  # `pto` writes a tensor as `name_handle`
            continue
        if is_scalar and name in RENAMED_BY_TVM:
            yield _report(parameter.site, name, "is a C++ keyword")
        elif is_scalar and name in LAUNCHER_LOCALS:
            yield _report(parameter.site, name, "is taken in the generated launcher")
        elif problem := _problem(name, kernel.ops, is_ascendc):
            yield _report(parameter.site, name, problem)
    for name, site, scope, is_outermost in _locals(kernel):
        if problem := _problem(name, scope, is_outermost and is_ascendc):
            yield _report(site, name, problem, _renaming(site, name))


def _locals(kernel: Kernel) -> Iterator[tuple[str, Site, list[Op], bool]]:
    """Suspect names that become C++ variables, with the operations in their scope. Index arithmetic is inlined."""
    for buffer in kernel.allocations:
        if buffer.name in _SUSPECTS:
            uses = [op for op in kernel.ops if any(each.buffer is buffer for each in (*op.reads, *op.writes))]
            if uses:
                yield buffer.name, buffer.site, kernel.ops[uses[0].order :], kernel.context_of(buffer) == Context()
    for loop in kernel.loops:
        for var, extent in zip(loop.variables, loop.extents, strict=True):
            if var.name in _SUSPECTS and loop.kind in ("serial", "range", "grid") and bounds(extent)[1] > 1:
                yield var.name, loop.site, [op for op in kernel.ops if loop in op.context.loops], False
    for op in kernel.ops_of(OpKind.LOAD):
        bound = variable_of(op.arguments.get("result"))
        if bound and op.reads and bound.name in _SUSPECTS:  # the simplifier writes out a name that reads no memory
            yield bound.name, op.site, [each for each in kernel.ops[op.order :] if each.context == op.context], False


def _problem(name: str, scope: list[Op], meets_kernel_locals: bool) -> str | None:
    if name in KEYWORDS:
        return "is a C++ keyword"
    if name in KERNEL_LOCALS and meets_kernel_locals:
        return "is taken in the generated kernel"
    copied = {each.buffer.dtype for op in scope if op.kind is OpKind.COPY for each in op.writes}
    return f"hides the C++ type of {TYPE_NAMES[name]}" if name in TYPE_NAMES and TYPE_NAMES[name] in copied else None


def _report(site: Site, name: str, problem: str, fix: Fix | None = None) -> Report:
    return Report(site, f"The name `{name}` {problem}, so the generated code does not build. Rename it.", fix)


def _renaming(site: Site, name: str) -> Fix | None:
    """Only where every mention of the name in the file is a plain variable of this one function."""
    function, new = enclosing_function(site), f"{name}_"
    if not function or new in site.source.text or "hygienic" in site.source.text:
        return None
    nodes = sorted(mentions(site.source, function, name), key=site.source.span_of)
    if any(isinstance(node, ast.arg) for node in nodes):
        return None
    if not nodes or not isinstance(getattr(nodes[0], "ctx", None), ast.Store):
        return None
    return Fix(f"Rename `{name}` to `{new}`", Safety.SAFE, tuple(Edit(site.at(node).span, new) for node in nodes))


def _example(name: str) -> Example:
    body = f"""
        {name} = T.alloc_ub((64, 128), "float16")
        T.copy(X, {name})
        T.copy({name}, Y)
    """
    return in_kernel(body, parameters='X: T.Tensor((64, 128), "float16"), Y: T.Tensor((64, 128), "float16")')


RULE = Rule(
    code="TL508",
    name="cpp-name-collision",
    severity=Severity.ERROR,
    summary="A name in the kernel is a keyword, a type or a variable of the generated C++",
    reason="""
        Buffers, parameters, loop variables and loaded scalars keep their names in the generated source. `new`, `this`
        and `signed` are keywords there, `half` is the float16 type, `pipe` is declared in every `ascendc` kernel, and
        `stream` in every launcher. A name that only holds index arithmetic is inlined, and does no harm.
    """,
    evidence="""
        Confirmed on tilelang-ascend 0.1.4: the name appears unchanged in the generated source, which fails to build.
    """,
    bad=_example("half"),
    good=_example("x_half"),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
