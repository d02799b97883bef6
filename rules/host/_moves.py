"""Edits that move a test's work from the NPU to the CPU."""

import ast
from functools import lru_cache

from tl_lint.base.source import Positioned, Site, SourceFile, Span
from tl_lint.readers.host.model import Host
from tl_lint.readers.torch.operations import CAST_METHODS
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.tensor import Layout

from .._rule import Edit, Fix, Safety

_PORTABLE = (Effect.VIEW, Effect.RESHAPE, Effect.CONTIGUOUS, Effect.COPY, Effect.CAST, Effect.REARRANGE)
_TAKE_A_DEVICE = ("rand", "randn", "randint", "randperm", "rand_like", "randn_like", "randint_like")


def _receiver(node: ast.AST) -> ast.expr | None:
    """What a method call, subscript or attribute is applied to."""
    step = node.func if isinstance(node, ast.Call) else node
    return step.value if isinstance(step, (ast.Attribute, ast.Subscript)) else None


def _method_span(site: Site) -> Span | None:
    """`.name(...)`, if it stands on one line."""
    node = site.node
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return None
    name, whole = site.at(node.func).span, site.span
    span = Span(name.end_line, name.end_column - len(node.func.attr) - 1, *whole[2:])
    return span if span.line == span.end_line and span.column > 0 and site.source.text_of(span)[0] == "." else None


def _after(site: Site, text: str) -> Edit:
    span = site.span
    return Edit(Span(*span[2:], *span[2:]), text)


def _is_exact(operation: Operation) -> bool:
    """Both devices widen, and round to the nearest float, alike. They differ on floats that an integer cannot hold."""
    source, target = operation.inputs[0].dtype, operation.result.dtype
    return operation.effect is not Effect.CAST or "float" in (target or "") or "int" in (source or "")


def around_transfer(host: Host, operation: Operation) -> Fix | None:
    """`x.npu().half()` becomes `x.half().npu()`, and `y.float().cpu()` becomes `y.cpu().float()`."""
    return _ahead_of_upload(operation) or _behind_download(host, operation)


def _is_plain_transfer(operation: Operation) -> bool:
    return operation.effect is Effect.TRANSFER and operation.result.element is operation.inputs[0].element


def _ahead_of_upload(operation: Operation) -> Fix | None:
    current, is_exact = operation, True
    while current.effect in _PORTABLE and len(current.inputs) == 1 and current.result is not current.inputs[0]:
        is_exact &= _is_exact(current)
        previous = current.inputs[0].origin
        if previous is None or previous.site.node is not _receiver(current.site.node):
            return None
        current = previous
    is_upload = _is_plain_transfer(current) and current.inputs[0].device.kind == "cpu"
    span = _method_span(current.site) if is_upload and operation.result.layout is Layout.DENSE else None
    if span is None or current.site.source.text_of(span).count(",") or _starts_line(current.site, span):
        return None
    upload = current.site.source.text_of(span)
    edits = (Edit(span, ""), _after(operation.site, upload))
    return Fix(f"Move `{upload}` to the end", Safety.SAFE if is_exact else Safety.UNSAFE, edits)


def _starts_line(site: Site, span: Span) -> bool:
    return site.source.line_span(span.line).column == span.column


def _behind_download(host: Host, operation: Operation) -> Fix | None:
    own = _method_span(operation.site)
    if own is None or operation.effect not in (Effect.CAST, Effect.CONTIGUOUS) or operation.name == "npu_dtype_cast":
        return None
    download = host.downloads.get(operation.result)
    if download is None or download.name != "cpu" or _receiver(download.site.node) is not operation.site.node:
        return None
    other, source = _method_span(download.site), operation.site.source
    if other is None or any(word in source.text_of(own) for word in (",", "dev", "npu")):
        return None
    edits = (Edit(own, source.text_of(other)), Edit(other, source.text_of(own)))
    return Fix("Call `.cpu()` first", Safety.SAFE if _is_exact(operation) else Safety.UNSAFE, edits)


def drawn_on_cpu(operation: Operation) -> Fix | None:
    """`torch.randn(n, device="npu")` becomes `torch.randn(n).npu()`. The numbers drawn change."""
    site, node = operation.site, operation.site.node
    if operation.name not in _TAKE_A_DEVICE or not isinstance(node, ast.Call):
        return None
    keywords = {each.arg: each for each in node.keywords}
    if not keywords.keys().isdisjoint((None, "generator", "requires_grad", "out")):
        return None
    device = keywords.get("device")
    if device is None:
        written: list[Positioned] = [*node.args, *node.keywords]
        last = site.at(written[-1]) if written else None
        if last is None or site.source.text_of(Span(*last.span[2:], *site.span[2:])).strip(", \n") != ")":
            return None
        edit, named = _after(last, ', device="cpu"'), '"npu"'
    else:
        named = site.at(device.value).text
        dropped = None if operation.name.endswith("_like") else _dropped(site, node, device)
        edit = dropped or Edit(site.at(device.value).span, '"cpu"')
    upload = _after(site, ".npu()" if named.strip("\"'") == "npu" else f".to({named})")
    edits = (edit,) if _is_moved_next(site, named) else (edit, upload)
    return Fix("Draw the numbers on the CPU", Safety.UNSAFE, edits)


@lru_cache(maxsize=1)
def _followers(source: SourceFile) -> dict[object, ast.Call]:
    """Each method call, by what it is applied to."""
    return {_receiver(node): node for node in ast.walk(source.tree) if isinstance(node, ast.Call)}


def _is_moved_next(site: Site, device: str) -> bool:
    """Whether the chain of methods that follows the call moves its result to that device already."""
    followers = _followers(site.source)
    call = followers.get(site.node)
    while call and isinstance(call.func, ast.Attribute):
        named = {ast.unparse(each).strip("'") for each in (*call.args, *(each.value for each in call.keywords))}
        if call.func.attr == "npu" or (call.func.attr == "to" and device.strip("\"'") in named):
            return True
        call = followers.get(call) if call.func.attr in (*CAST_METHODS, "to", "contiguous") else None
    return False


def _dropped(site: Site, call: ast.Call, keyword: ast.keyword) -> Edit | None:
    """Removes `device=`, where that leaves the tensor on the CPU and loses no comment."""
    before: list[Positioned] = [*call.args, *call.keywords[: call.keywords.index(keyword)]]
    if not before or "set_default_device" in site.source.text or "with torch.device" in site.source.text:
        return None
    previous, own = site.at(before[-1]).span, site.at(keyword).span
    gap = site.source.text_of(Span(*previous[2:], *own[:2])) if previous[2:] < own[:2] else ""
    return Edit(Span(*previous[2:], *own[2:]), "") if gap.strip() == "," else None
