import ast
from collections.abc import Iterator

from tl_lint.base.source import Span
from tl_lint.readers.converted_scripts.scripts import SimulatorScript, simulator_scripts
from tl_lint.readers.tilelang.specialisation import CompiledKernel, Specialisation

from .._rule import Edit, Fix, Report, Rule, Safety, Severity
from ._simulator import script


def check(sim: SimulatorScript) -> Iterator[Report]:
    calls = (call for call in sim.program.machine.external_calls if call.path == "tilelang.lower")
    given = [(call.site, each) for call in calls for each in (*call.args[:1], call.keywords.get("func_or_mod"))]
    lowered = {each.specialisation: site for site, each in given if isinstance(each, CompiledKernel)}
    for each in sim.program.specialisations:
        options = each.options
        is_for_simulator = (options.choice("target", ""), options.choice("platform", "")) == ("pto", "A5")
        if options.how != "jit" or not options.site:
            continue
        advice = "Remove the decorator" + (
            ", and give its `pass_configs` to a `PassContext` around `tilelang.lower`."
            if options.value("pass_configs")
            else "."
        )
        if each in lowered:
            message = f"`{each.name}` is still a jit function, so `tilelang.lower` gets a compiled kernel. {advice}"
            yield Report(options.site, message, _removal(each), ((lowered[each], "it is lowered here"),), weight=1)
        elif not each.generic and not is_for_simulator:
            message = f"`{each.name}` is still a jit function, so calling it compiles for an NPU. {advice}"
            yield Report(options.site, message, severity=Severity.WARNING)


def _removal(specialisation: Specialisation) -> Fix | None:
    site, function = specialisation.options.site, specialisation.factory.function
    is_decorator = (
        site and function and isinstance(function.node, ast.FunctionDef) and site.node in function.node.decorator_list
    )
    if not site or not is_decorator or specialisation.options.value("pass_configs"):
        return None
    span = site.span
    if not site.source.lines[span.line - 1].lstrip().startswith("@"):
        return None
    return Fix("Remove the decorator", Safety.UNSAFE, (Edit(Span(span.line, 1, span.end_line + 1, 1), ""),))


RULE = Rule(
    code="TL751",
    name="jit-in-simulator-script",
    severity=Severity.ERROR,
    summary="A simulator script keeps the kernel's jit decorator",
    reason="""
    A `*_sim.py` lowers the prim_func itself, for `pto` on A5. A factory that keeps `@tilelang.jit` compiles for an NPU
    when it is called, and returns a compiled kernel, which `tilelang.lower` cannot take. It is a warning where the
    result is not lowered. The fix is offered only for a decorator with no `pass_configs`, and is unsafe because
    `out_idx` is the only record of which buffers are outputs. `tl-lint sim` writes the whole script.
    """,
    evidence="""
    tilelang-ascend 0.1.4, `tilelang/engine/lower.py`: anything but a `PrimFunc` is handed to the passes as an
    `IRModule`, which a `JITKernel` is not.
    """,
    bad=script("def make_kernel():", "@tilelang.jit(out_idx=[-1])\ndef make_kernel():"),
    good=script("def make_kernel():"),
    subjects=simulator_scripts,
    check=check,
    fix=Safety.UNSAFE,
)
