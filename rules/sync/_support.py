"""Example scaffolding and edits that the sync rules share."""

import ast

from tl_lint.base.source import Site, Span
from tl_lint.readers.tilelang.spelling import is_string, string_edit
from tl_lint.targets.pass_configs import KEYS

from .._kernels import Kernel, TracedKernel, in_kernel
from .._rule import Edit, Example, Fix, Safety

MEMBERS = {key: member for member, key in KEYS.items()}

_MIXED = (
    'A: T.Tensor((256, 64), "float16"), B: T.Tensor((64, 64), "float16"), '
    'Y: T.Tensor((256, 64), "float32"), {name}: T.Tensor((256, 64), "float32")'
)
_MIXED_BUFFERS = """
a = T.alloc_L1((64, 64), "float16")
b = T.alloc_L1((64, 64), "float16")
acc = T.alloc_L0C((64, 64), "float32")
act = T.alloc_ub((32, 64), "float32")
"""
HANDOFF = """
    T.copy(A[0, 0], a)
    T.copy(B, b)
    T.gemm_v0(a, b, acc, init=True)
    T.copy(acc, workspace[0, 0])
    T.copy(workspace[vid * 32, 0], act)
    T.copy(act, Y[vid * 32, 0])
"""


def manual(body: str) -> Example:
    """An example with no pass configs."""
    return in_kernel(body, options="out_idx=[-1]")


def configured(body: str, configs: str) -> Example:
    """An example that shows its pass configs."""
    example = in_kernel(body, options=f"out_idx=[-1], pass_configs={configs}")
    return example._replace(excerpt=f"@tilelang.jit(out_idx=[-1], pass_configs={configs})\ndef build(): ...")


def mixed(body: str, *keys: str, scratch: str = "workspace") -> Example:
    """An example of a Cube and Vector kernel, with buffers `a`, `b`, `acc` and `act`."""
    configs = ", ".join(f'"{key}": True' for key in keys)
    lines = Example(body).shown
    example = in_kernel(
        _MIXED_BUFFERS + lines,
        parameters=_MIXED.format(name=scratch),
        options=f"out_idx=[2], workspace_idx=[3], pass_configs={{{configs}}}",
    )
    return example._replace(excerpt=f"# pass configs: {', '.join(MEMBERS[key] for key in keys) or 'none'}\n{lines}")


def flag_call(kernel: Kernel, action: str, source: str, target: str, event: object) -> str:
    """How the kernel's dialect spells the "set" or the "wait" of a flag."""
    if kernel.toolchain.is_950:
        return f'`T.ascend_{action}_flag("{source.upper()}_{target.upper()}", {event})`'
    return f'`T.{action}_flag("{source}", "{target}", {event})`'


def replace_string(site: Site | None, text: str, safety: Safety) -> Fix | None:
    """Respells a string literal, keeping its quotes."""
    if not site or not is_string(site):
        return None
    edit = string_edit(site, text)
    return Fix(f"Write {edit.text}", safety, (edit,))


def add_pass_config(kernel: TracedKernel, key: str) -> Fix | None:
    """Unsafe: the pass changes the generated code, and other kernels may share the dict."""
    configs = kernel.options.pass_configs
    if configs is None or key in configs:
        return None
    sibling = next(filter(None, map(kernel.options.key_site, configs)), None)
    edit = _before_key(sibling, key) if sibling else _new_option(kernel, key)
    in_this_file = (sibling or kernel.options.site or kernel.site).source is kernel.source
    return Fix(f"Turn on {MEMBERS[key]}", Safety.UNSAFE, (edit,)) if edit and in_this_file else None


def _before_key(sibling: Site, key: str) -> Edit:
    node, span = sibling.node, sibling.span
    is_member = isinstance(node, ast.Attribute) and node.attr.isupper()
    spelling = (
        f"{sibling.at(node.value).text}.{MEMBERS[key]}" if isinstance(node, ast.Attribute) and is_member else f'"{key}"'
    )
    before = sibling.source.lines[span.line - 1][: span.column - 1]
    separator = f"\n{before}" if before.isspace() else " "
    return Edit(Span(span.line, span.column, span.line, span.column), f"{spelling}: True,{separator}")


def _new_option(kernel: TracedKernel, key: str) -> Edit | None:
    site = kernel.options.site
    if not site or kernel.options.how == "lower" or "pass_configs" in kernel.options.given:
        return None
    option = f'pass_configs={{"{key}": True}}'
    if not isinstance(site.node, ast.Call):  # a bare decorator
        return Edit(site.span, f"{site.text}({option})")
    written = [site.at(each).span for each in site.node.args] + [site.at(each).span for each in site.node.keywords]
    if not written:
        return Edit(site.span, f"{site.at(site.node.func).text}({option})")
    _, _, line, column = max(written)
    return Edit(Span(line, column, line, column), f", {option}")
