"""Small edits to a PyTorch call."""

import ast
import re

from tl_lint.base.source import Positioned, Site, Span

from .._rule import Edit

_CALL_ENDING = r"(?P<own_line>,[ \t]*(?:#.*)?\n)?(?:[,\s]|#.*\n)*\)"  # what follows the last argument


def receiver(node: ast.AST) -> ast.expr | None:
    """What a method call, subscript or attribute is applied to."""
    step = node.func if isinstance(node, ast.Call) else node
    return step.value if isinstance(step, (ast.Attribute, ast.Subscript)) else None


def method_span(site: Site) -> Span | None:
    """`.name(...)`, if it stands on one line and follows its tensor, unlike that of `torch.Tensor.name(x)`."""
    node = site.node
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return None
    if getattr(node.func.value, "attr", getattr(node.func.value, "id", None)) == "Tensor":
        return None
    name, whole = site.at(node.func).span, site.span
    span = Span(name.end_line, name.end_column - len(node.func.attr) - 1, *whole[2:])
    return span if span.line == span.end_line and span.column > 0 and site.source.text_of(span)[0] == "." else None


def after(site: Site, text: str) -> Edit:
    span = site.span
    return Edit(Span(*span[2:], *span[2:]), text)


def starts_line(site: Site, span: Span) -> bool:
    return site.source.line_span(span.line).column == span.column


def before(site: Site, text: str) -> Edit:
    span = site.span
    return Edit(Span(*span[:2], *span[:2]), text)


def upload(device: str) -> str:
    return ".npu()" if device.strip("\"'") == "npu" else f".to({device})"


def keywords_of(site: Site) -> dict[str | None, ast.keyword]:
    return {each.arg: each for each in site.node.keywords} if isinstance(site.node, ast.Call) else {}


def with_keyword(site: Site, name: str, value: str) -> Edit | None:
    """Sets or adds it, unless a `**` may hold it already."""
    keywords = keywords_of(site)
    if name in keywords:
        return Edit(site.at(keywords[name].value).span, value)
    written: list[Positioned] = [*getattr(site.node, "args", ()), *keywords.values()]
    last = site.at(written[-1]) if written and None not in keywords else None
    if last is None or not (
        ending := re.fullmatch(_CALL_ENDING, site.source.text_of(Span(*last.span[2:], *site.span[2:])))
    ):
        return None
    if ending["own_line"] and starts_line(last, last.span):  # one argument a line
        margin, line = site.source.lines[last.span.line - 1][: last.span.column - 1], last.span.end_line + 1
        return Edit(Span(line, 1, line, 1), f"{margin}{name}={value},\n")
    return after(last, f", {name}={value}")


def on_cpu(site: Site) -> Edit:
    """For a call with `device=`."""
    node, device = site.node, keywords_of(site)["device"]
    has_template = isinstance(node, ast.Call) and any(word in ast.unparse(node.func) for word in ("_like", "new_"))
    dropped = _dropped(site, node, device) if isinstance(node, ast.Call) and not has_template else None
    return dropped or Edit(site.at(device.value).span, '"cpu"')


def _dropped(site: Site, call: ast.Call, keyword: ast.keyword) -> Edit | None:
    """Removes `device=`, where that leaves the tensor on the CPU and neither loses nor moves a comment."""
    earlier: list[Positioned] = [*call.args, *call.keywords[: call.keywords.index(keyword)]]
    if not earlier or "set_default_device" in site.source.text or "with torch.device" in site.source.text:
        return None
    previous, own = site.at(earlier[-1]).span, site.at(keyword).span
    gap = site.source.text_of(Span(*previous[2:], *own[:2])) if previous[2:] < own[:2] else ""
    has_comment = previous.end_line < own.line and "#" in site.source.lines[own.end_line - 1][own.end_column - 1 :]
    return Edit(Span(*previous[2:], *own[2:]), "") if gap.strip() == "," and not has_comment else None
