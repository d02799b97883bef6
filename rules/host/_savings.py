"""Edits that spare a wrapper an operator on the NPU."""

import ast

from tl_lint.base.source import Site, Span
from tl_lint.readers.host.assignments import idle_statement, only_value
from tl_lint.readers.host.model import Host
from tl_lint.readers.host.places import Step
from tl_lint.readers.torch.dtypes import BY_TORCH_NAME
from tl_lint.readers.torch.operations import CAST_METHODS
from tl_lint.readers.torch.provenance import history
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.tensor import Layout, Tensor

from .._rule import Edit, Fix, Safety
from .._statements import deletion
from ._moves import ahead_of_upload
from ._syntax import after, before, keywords_of, method_span, on_cpu, receiver, starts_line, upload, with_keyword

_KEEP_DENSE = ("view", "reshape", "flatten", "squeeze", "unsqueeze")
_ANY_DTYPE_HOLDS = ("empty", "zeros", "ones", "eye")


def _removal(site: Site) -> Edit | None:
    span = method_span(site)
    if span is None or not starts_line(site, span):
        return span and Edit(span, "")
    applied_to = receiver(site.node)
    gap = Span(*site.at(applied_to).span[2:], *span[:2]) if applied_to else None
    # On a line of its own, it goes with the line break before it, unless a comment or a bracket lies between.
    return Edit(Span(*gap[:2], *span[2:]), "") if gap and not site.source.text_of(gap).strip("\\ \t\n") else None


def without_contiguous(step: Step) -> Fix | None:
    """Safe for a tensor that is dense whatever the caller passes, and whichever branches are taken."""
    operation, removal = step.operation, _removal(step.site)
    if not step.is_direct or removal is None:
        return None
    function = operation.activation.function
    body = function.node.body if function and isinstance(function.node.body, list) else []
    is_certain = _is_made_dense(operation.inputs[0], step.site, body)
    idle = idle_statement(step.site, body)
    edit = (idle and deletion(step.site.source, *idle)) or removal
    return Fix("Remove `.contiguous()`", Safety.SAFE if is_certain else Safety.UNSAFE, (edit,))


def _is_made_dense(tensor: Tensor, call: Site, body: list[ast.stmt]) -> bool:
    """Whether what a method is called on can be nothing but a new tensor, in some shape."""
    made, written = tensor.origin, receiver(call.node)
    if made and isinstance(written, ast.Name):
        written = only_value(call.source, body, written.id)
    if made is None or made.site.node is not written:
        return False
    if made.name in _KEEP_DENSE:
        return _is_made_dense(made.inputs[0], made.site, body)
    return made.effect in (Effect.LAUNCH, Effect.ALLOCATE, Effect.FILL) and not made.name.endswith(("_like", "tensor"))


def made_in_dtype(step: Step) -> Fix | None:
    """`torch.zeros(n, device=d).half()` becomes `torch.zeros(n, device=d, dtype=torch.float16)`."""
    made, removal = step.operation.inputs[0].origin, _removal(step.site)
    if not step.is_direct or made is None or removal is None or made.effect not in (Effect.ALLOCATE, Effect.FILL):
        return None
    if made.site.node is not receiver(step.site.node) or made.name == "from_numpy" or not made.name.islower():
        return None
    if "requires_grad" in keywords_of(made.site):  # the result would become a leaf, which an integer cannot be
        return None
    dtype = _dtype_text(step.operation, made)
    edit = dtype and with_keyword(made.site, "dtype", dtype)
    is_exact = made.name.removeprefix("new_").removesuffix("_like") in _ANY_DTYPE_HOLDS
    return Fix("Make it in that dtype", Safety.SAFE if is_exact else Safety.UNSAFE, (edit, removal)) if edit else None


def _dtype_text(cast: Operation, made: Operation) -> str | None:
    module = None if made.name.startswith("new_") else receiver(made.site.node)
    if cast.name in CAST_METHODS and isinstance(module, ast.Name) and not keywords_of(cast.site):
        return f"{module.id}.{BY_TORCH_NAME[CAST_METHODS[cast.name]].torch_name}"
    return _named_dtype(cast)


def _named_dtype(cast: Operation) -> str | None:
    """The one argument of `to`, unless it may be a tensor or a device."""
    node = cast.site.node
    given = [*node.args, *(each.value for each in node.keywords)] if isinstance(node, ast.Call) else []
    name = ast.unparse(given[0]).rpartition(".")[2] if len(given) == 1 and cast.name in ("to", "type") else ""
    return cast.site.at(given[0]).text if name in BY_TORCH_NAME or name.endswith("dtype") else None


def built_on_cpu(host: Host, step: Step) -> Fix | None:
    """`torch.ones(n, n, device=d).triu() * 2` becomes `(torch.ones(n, n).triu() * 2).to(d)`."""
    if not step.is_direct:
        return None
    if not _sources(step.operation):
        return ahead_of_upload(step.operation) if _is_constant(step.operation) else None
    own = step.operation.activation
    around = (each for each in host.tensors.operations if each.activation is own and _holds(each.site, step.site))
    whole = [each for each in around if _sources(each)][-1]
    site, sources = whole.site, _sources(whole)
    devices = {site.at(keywords_of(each)["device"].value).text for each in sources}
    if len(devices) > 1 or whole.result.layout is not Layout.DENSE or whole.result.shape is None:
        return None
    opening, closing = ("", "") if isinstance(site.node, (ast.Call, ast.Subscript)) else ("(", ")")
    edits = [*map(on_cpu, sources), after(site, closing + upload(devices.pop()))]
    return Fix("Build the constant on the CPU", Safety.UNSAFE, (*[before(site, opening)] * len(opening), *edits))


def _may_move(operation: Operation) -> bool:
    """A cast such as `to(other)`, which takes a device too."""
    return operation.effect is Effect.CAST and operation.name not in CAST_METHODS and not _named_dtype(operation)


def _is_constant(operation: Operation) -> bool:
    """Whether it rests on nothing but tensors that the wrapper makes."""
    parts = history([operation.result])
    if any(_may_move(each) or each.effect in (Effect.LAUNCH, Effect.OPAQUE) for each in parts):
        return False
    if any(each.effect is Effect.COMPUTE and each.result.shape is None for each in parts):
        return False  # an unknown operand may be a tensor
    has_outsider = any(tensor.origin is None for each in parts for tensor in each.inputs)
    return not has_outsider and all(each.effect in (Effect.ALLOCATE, Effect.FILL) for each in parts if not each.inputs)


def remedy_for(operation: Operation, otherwise: str) -> str:
    """A constant needs no kernel."""
    return "It is a constant, so build it on the CPU and upload it" if _is_constant(operation) else otherwise


def _holds(outer: Site, inner: Site) -> bool:
    return outer.span[:2] <= inner.span[:2] and inner.span[2:] <= outer.span[2:]


def _sources(operation: Operation) -> list[Site]:
    """The calls with `device=` that one expression makes its result from. Empty if it needs any other tensor."""
    parts = history([operation.result])
    if any(each.activation is not operation.activation or not _holds(operation.site, each.site) for each in parts):
        return []
    leaves = [each for each in parts if not each.inputs]
    if not _is_constant(operation) or any(each.effect is Effect.TRANSFER for each in parts):
        return []
    if not all(each.effect is Effect.FILL and "device" in keywords_of(each.site) for each in leaves):
        return []
    return sorted((each.site for each in leaves), key=lambda site: site.span)
