import ast
import re
from collections.abc import Iterator

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.base.source import Site
from tl_lint.base.wording import listed
from tl_lint.ir.buffers import Buffer
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, TracedKernel, is_compiled, kernels
from .._rule import Edit, Fix, Report, Rule, Safety, Severity
from ._indexes import OPTIONS, copy_example, option_site


def check(kernel: TracedKernel) -> Iterator[Report]:
    listed_in = {option: kernel.specialisation.positions(option) or [] for option in OPTIONS}
    if not any(listed_in.values()):
        return
    written = {region.buffer.storage for op in kernel.ops for region in op.writes}
    allocated = [position for positions in listed_in.values() for position in positions]
    for option, positions in listed_in.items():
        named_here = (kernel.parameters[position] for position in positions)
        unwritten = [each for each in named_here if isinstance(each, Buffer) and each not in written]
        reads = (op for op in kernel.ops if is_compiled(kernel, op.context)) if unwritten else ()
        read = {region.buffer.storage for op in reads for region in op.reads}
        if inputs := [each for each in unwritten if each in read and kernel.is_followed(each)]:
            candidates = [each for each in kernel.tensors if each in written and each.position not in allocated]
            if kernel.specialisation.prim_func.outputs is None:
                yield _report(kernel, option, inputs, candidates)
            else:
                reader = kernel.analysis(buffer_uses)[inputs[0]][0]
                message = f"This reads `{inputs[0].name}`, which `T.empty` leaves uninitialised and nothing writes. "
                yield Report(reader.site, f"{message}A copy's source comes first; an input must be a parameter.")


def _report(kernel: TracedKernel, option: str, inputs: list[Buffer], candidates: list[Buffer]) -> Report:
    site = option_site(kernel, option)
    names = listed((f"`{each.name}`" for each in inputs), "and")
    message = f"`{option}` names {names}, which the kernel reads and never writes. The launcher leaves that out of the "
    message += "call and allocates it uninitialised. "
    if candidates:
        message += (
            f"The kernel writes {listed((f'`{each.name}` (index {each.position})' for each in candidates), 'and')}."
        )
    else:
        message += f"Take it out of `{option}`."
    fix = _fix(kernel, site, inputs[0], candidates[0]) if len(inputs) == len(candidates) == 1 else None
    return Report(site, message, fix, related=((inputs[0].site, "this is an input"),))


def _fix(kernel: Kernel, site: Site, wrong: Buffer, right: Buffer) -> Fix | None:
    count = len(kernel.parameters)
    for node in site.node.elts if isinstance(site.node, ast.List) else [site.node]:
        text = site.at(node).text
        if re.fullmatch(r"-?\d+", text) and int(text) % count == wrong.position and right.position is not None:
            index = right.position - count * (int(text) < 0)
            return Fix(f"Name `{right.name}`", Safety.UNSAFE, (Edit(site.at(node).span, str(index)),))
    return None


RULE = Rule(
    code="TL531",
    name="output-is-an-input",
    severity=Severity.ERROR,
    summary="`out_idx` or `workspace_idx` names a tensor that the kernel only reads",
    reason="""
        The launcher allocates the listed tensors, without initialising them, and gives the call's arguments to the
        other parameters in order. The kernel then reads garbage, writes its result over one of the caller's inputs,
        and returns the garbage. This often follows from adding a parameter and keeping the old index.
    """,
    evidence="""
        `tilelang/jit/adapter/cython/cython_wrapper.pyx`, tilelang-ascend 0.1.4. On pto-isa's CPU back end such a
        kernel returns wrong values.
    """,
    bad=copy_example("[0]"),
    good=copy_example("[1]"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.UNSAFE,
)
