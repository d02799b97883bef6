"""How the source spells a statement, so that a finding can point at one argument."""

from collections.abc import Mapping, Sequence
from typing import Any

from tl_lint.base.source import Site


class Call:
    """A call of `T.<name>`, as written. Once it is bound, `arguments` is by parameter name, defaults included."""

    def __init__(
        self, name: str, args: Sequence[Any], keywords: dict[str, Any], site: Site, macro: Site | None
    ) -> None:
        self.name, self.args, self.keywords, self.site = name, args, keywords, site
        self.macro = macro  # the innermost macro call around it
        self.parameters: tuple[str, ...] = ()
        self.arguments = keywords

    def __repr__(self) -> str:
        return f"<T.{self.name} at line {self.site.line}>"

    def bind(self, parameters: tuple[str, ...], defaults: Mapping[str, object] | None = None) -> dict[str, Any]:
        self.parameters = parameters
        self.arguments = {**(defaults or {}), **dict(zip(parameters, self.args, strict=False)), **self.keywords}
        return self.arguments

    def site_of(self, parameter: str) -> Site | None:
        return self.site.argument(parameter, self.parameters)
