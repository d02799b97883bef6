import ast
import json
from collections.abc import Iterator

from tl_lint.base.source import Site, Span
from tl_lint.readers.converted_scripts.scripts import SimulatorScript, simulator_scripts
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.pass_configs import KEYS

from .._rule import Edit, Fix, Report, Rule, Safety, Severity
from ._simulator import LOWERING, script


def check(sim: SimulatorScript) -> Iterator[Report]:
    for kernel in sim.lowered:
        site, given = kernel.options.site, kernel.options.pass_configs
        if not site or given is None:
            continue
        for owner, wanted in sim.intended_options(kernel):
            if lost := [key for key in KEYS.values() if wanted.is_on(key) and key not in given]:
                message = (
                    f"The kernel is lowered without {', '.join(f'`{key}`' for key in lost)}, which {owner} turns on. "
                    "Lower it inside `tilelang.tvm.transform.PassContext(opt_level=3, config=...)`."
                )
                related = ((wanted.site, "the settings are given here"),) if wanted.site else ()
                yield Report(site, message, _wrapping(sim, kernel, site, wanted), related)


def _wrapping(sim: SimulatorScript, kernel: TracedKernel, site: Site, wanted: Options) -> Fix | None:
    """For `name = tilelang.lower(...)` on lines of its own, with no `PassContext` around it."""
    configs, call = wanted.pass_configs or {}, site.node
    statement = sim.assignment_of(call)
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
