"""Where a `T.` call is reported, and how its name is changed."""

import ast

from tl_lint.base.source import Site, Span
from tl_lint.ir.calls import Call
from tl_lint.readers.tilelang.spelling import in_own_file

from .._kernels import Kernel
from .._rule import Edit, Fix, Safety


def place_of(kernel: Kernel, call: Call) -> Site:
    """The function's name, or the call of the macro that holds it, if that is in another file."""
    site = in_own_file(kernel, call.site, [call.macro])
    return site.at(site.node.func) if isinstance(site.node, ast.Call) else site


def renaming_fix(site: Site, old: str, new: str, safety: Safety) -> Fix | None:
    """Turns the callee `T.<old>` into `T.<new>`, however the file spells `T`."""
    shared = old.rpartition(".")[0] if old.rpartition(".")[0] == new.rpartition(".")[0] else ""
    old_tail, new_tail = (name.removeprefix(f"{shared}.") for name in (old, new))
    if not isinstance(site.node, ast.Attribute) or not site.text.endswith(f".{old_tail}"):
        return None
    *_, line, column = site.span
    return Fix(f"Use `T.{new}`", safety, (Edit(Span(line, column - len(old_tail), line, column), new_tail),))
