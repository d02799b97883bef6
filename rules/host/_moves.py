"""Edits that move a test's work from the NPU to the CPU."""

import ast
from functools import lru_cache

from tl_lint.base.source import Site, SourceFile
from tl_lint.readers.host.model import Host
from tl_lint.readers.torch.operations import CAST_METHODS
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.tensor import Layout, Tensor

from .._rule import Edit, Fix, Safety
from ._syntax import after, keywords_of, method_span, on_cpu, receiver, starts_line, upload, with_keyword

_PORTABLE = (Effect.VIEW, Effect.RESHAPE, Effect.CONTIGUOUS, Effect.COPY, Effect.CAST, Effect.REARRANGE)
_TAKE_A_DEVICE = ("rand", "randn", "randint", "randperm", "rand_like", "randn_like", "randint_like")


def _is_exact(operation: Operation) -> bool:
    """Both devices widen, and round to the nearest float, alike. They differ on floats that an integer cannot hold."""
    source, target = operation.inputs[0].dtype, operation.result.dtype
    return operation.effect is not Effect.CAST or "float" in (target or "") or "int" in (source or "")


def around_transfer(host: Host, operation: Operation) -> Fix | None:
    """`x.npu().half()` becomes `x.half().npu()`, and `y.float().cpu()` becomes `y.cpu().float()`."""
    return ahead_of_upload(operation) or _behind_download(host, operation)


def _is_plain_transfer(operation: Operation) -> bool:
    return operation.effect is Effect.TRANSFER and operation.result.element is operation.inputs[0].element


def ahead_of_upload(operation: Operation) -> Fix | None:
    current, is_exact = operation, True
    while current.effect in _PORTABLE and len(current.inputs) == 1 and current.result is not current.inputs[0]:
        is_exact &= _is_exact(current)
        previous = current.inputs[0].origin
        if previous is None or previous.site.node is not receiver(current.site.node):
            return None
        current = previous
    is_upload = _is_plain_transfer(current) and _starts_on_cpu(current.inputs[0])
    span = method_span(current.site) if is_upload and operation.result.layout is Layout.DENSE else None
    if span is None or current.site.source.text_of(span).count(",") or starts_line(current.site, span):
        return None
    moved = current.site.source.text_of(span)
    edits = (Edit(span, ""), after(operation.site, moved))
    return Fix(f"Move `{moved}` to the end", Safety.SAFE if is_exact else Safety.UNSAFE, edits)


def _starts_on_cpu(tensor: Tensor) -> bool:
    """Where no caller is in view the default device is unknown, and a tensor that names none is taken to lie there."""
    made = tensor.origin
    is_new = made is not None and not made.inputs and made.effect in (Effect.ALLOCATE, Effect.FILL)
    names_none = made is not None and is_new and keywords_of(made.site).keys().isdisjoint((None, "device"))
    return tensor.device.kind == "cpu" or (names_none and tensor.device.kind != "npu")


def _behind_download(host: Host, operation: Operation) -> Fix | None:
    own = method_span(operation.site)
    if own is None or operation.effect not in (Effect.CAST, Effect.CONTIGUOUS) or operation.name == "npu_dtype_cast":
        return None
    download = host.downloads.get(operation.result)
    if download is None or download.name != "cpu" or receiver(download.site.node) is not operation.site.node:
        return None
    other, source = method_span(download.site), operation.site.source
    if other is None or any(word in source.text_of(own) for word in (",", "dev", "npu")):
        return None
    edits = (Edit(own, source.text_of(other)), Edit(other, source.text_of(own)))
    return Fix("Call `.cpu()` first", Safety.SAFE if _is_exact(operation) else Safety.UNSAFE, edits)


def drawn_on_cpu(operation: Operation) -> Fix | None:
    """`torch.randn(n, device="npu")` becomes `torch.randn(n).npu()`. The numbers drawn change."""
    site, node = operation.site, operation.site.node
    if operation.name not in _TAKE_A_DEVICE or not isinstance(node, ast.Call):
        return None
    keywords = keywords_of(site)
    if not keywords.keys().isdisjoint((None, "generator", "requires_grad", "out")):
        return None
    named = site.at(keywords["device"].value).text if "device" in keywords else '"npu"'
    edit = on_cpu(site) if "device" in keywords else with_keyword(site, "device", '"cpu"')
    if edit is None:
        return None
    edits = (edit,) if _is_moved_next(site, named) else (edit, after(site, upload(named)))
    return Fix("Draw the numbers on the CPU", Safety.UNSAFE, edits)


@lru_cache(maxsize=1)
def _followers(source: SourceFile) -> dict[object, ast.Call]:
    """Each method call, by what it is applied to."""
    return {receiver(node): node for node in ast.walk(source.tree) if isinstance(node, ast.Call)}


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
