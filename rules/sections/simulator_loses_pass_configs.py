from __future__ import annotations

import ast
import json
from collections.abc import Iterator

from tl_lint.evaluate.values import Table
from tl_lint.facts.pass_configs import KEYS
from tl_lint.findings import Edit, Fix, Safety, Severity
from tl_lint.kernel.model import Kernel
from tl_lint.kernel.options import Options
from tl_lint.program import program_of
from tl_lint.rule import Report, Rule
from tl_lint.simulator.neighbours import neighbouring
from tl_lint.simulator.scripts import SimulatorScript, simulator_scripts
from tl_lint.source import Site, Span

from ._simulator import LOWERING, script


def check(sim: SimulatorScript) -> Iterator[Report]:
    for kernel in sim.lowered:
        site = kernel.options.site
        for owner, wanted in _intended(sim, kernel) if site and kernel.options.pass_configs is not None else ():
            lost = [
                key for key in KEYS.values() if wanted.is_on(key) and key not in (kernel.options.pass_configs or {})
            ]
            if lost and site:
                message = (
                    f"The kernel is lowered without {', '.join(f'`{key}`' for key in lost)}, which {owner} turns on. "
                    "Lower it inside `tilelang.tvm.transform.PassContext(opt_level=3, config=...)`."
                )
                related = ((wanted.site, "the settings are given here"),) if wanted.site else ()
                yield Report(site, message, _wrapping(kernel, site, wanted), related)


def _intended(sim: SimulatorScript, kernel: Kernel) -> Iterator[tuple[str, Options]]:
    """From the script that this one was converted from, or from a table that it holds and never uses."""
    document = sim.document
    source = document.python_neighbour(document.path.with_name(f"{document.path.stem.removesuffix('_sim') or '_'}.py"))
    if source:
        with neighbouring(document, source) as original:
            program = program_of(original)
        names = [each.name for each in kernel.parameters]
        twins = [each for each in program.specialisations if each.options.how] if program else []
        twins = [each for each in twins if [parameter.name for parameter in each.prim_func.parameters] == names]
        if twins and all(each.options.pass_configs == twins[0].options.pass_configs for each in twins):
            yield source.path.name, twins[0].options
    read = {
        node.id
        for node in ast.walk(document.source.tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    for name, value in sim.program.module.scope.names.items():
        if isinstance(value, Table) and name not in read:
            yield f"the unused `{name}`", Options("lower", {"pass_configs": value}, None)


def _wrapping(kernel: Kernel, site: Site, wanted: Options) -> Fix | None:
    """For `name = tilelang.lower(...)` on lines of its own, with no `PassContext` around it."""
    configs, call = wanted.pass_configs or {}, site.node
    statements = (node for node in ast.walk(site.source.tree) if isinstance(node, ast.Assign) and node.value is call)
    statement = next(statements, None)
    is_plain = all(key.startswith("tl.") and isinstance(value, (bool, int)) for key, value in configs.items())
    function = call.func if isinstance(call, ast.Call) else None
    if (
        not statement
        or not is_plain
        or "pass_configs" in kernel.options.given
        or not isinstance(function, ast.Attribute)
    ):
        return None
    span = site.source.span_of(statement)
    lines = site.source.lines[span.line - 1 : span.end_line]
    margin = lines[0][: span.column - 1]
    if margin.strip() or not isinstance(function.value, ast.Name):
        return None
    table = ", ".join(f"{json.dumps(key)}: {value}" for key, value in configs.items())
    header = f"{margin}with {function.value.id}.tvm.transform.PassContext(opt_level=3, config={{{table}}}):\n"
    step = "\t" if "\t" in margin else "    "
    text = header + "\n".join(margin + step + line.removeprefix(margin) for line in lines)
    return Fix(
        "Lower it with the pass configs",
        Safety.UNSAFE,
        (Edit(Span(span.line, 1, span.end_line, len(lines[-1]) + 1), text),),
    )


RULE = Rule(
    code="TL752",
    name="simulator-loses-pass-configs",
    severity=Severity.WARNING,
    summary="A simulator script lowers the kernel without its pass configs",
    reason="""
    `@tilelang.jit` lowers inside a `PassContext`. A script that drops the decorator and calls `tilelang.lower` drops
    the settings too, and every Ascend switch is off by default: the simulator then runs other code than the device,
    with no automatic synchronisation. The settings are taken from `<name>.py` beside `<name>_sim.py`, or from a table
    in the script that nothing reads. A key that the script sets to `False` is taken as meant. The fix is unsafe
    because it changes the generated code.
    """,
    bad=script(LOWERING, 'artifact = tilelang.lower(make_kernel(), target="pto", platform="A5")\n'),
    good=script(LOWERING),
    subjects=simulator_scripts,
    check=check,
    fix=Safety.UNSAFE,
)
