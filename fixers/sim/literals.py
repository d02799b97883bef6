"""Spells the evaluator's values as Python source."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable

from tl_lint.base.source import SourceFile
from tl_lint.ir.symbolic import Expr, Kind
from tl_lint.python.objects import Function, Instance
from tl_lint.python.values import SCALARS, External

from ..common.records import arguments_for
from .sources import Sources

_LONGEST = 4_000  # characters


class NotLiteral(Exception):
    """The value is unknown, or has no spelling."""


class Speller:
    """For code that will stand in `source`."""

    def __init__(self, sources: Sources, source: SourceFile) -> None:
        self.sources, self.source = sources, source

    def attempt(self, value: object) -> str | None:
        try:
            text = self._spell(value)
        except (NotLiteral, RecursionError):
            return None
        return text if len(text) <= _LONGEST else None

    def _spell(self, value: object) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if type(value) in SCALARS or isinstance(value, range):
            return repr(value)
        if getattr(value, "vague", False):
            raise NotLiteral
        if isinstance(value, tuple):
            return f"({self._list(value)}{',' * (len(value) == 1)})"
        if isinstance(value, list):
            return f"[{self._list(value)}]"
        if isinstance(value, dict):
            return f"{{{', '.join(f'{self._spell(key)}: {self._spell(entry)}' for key, entry in value.items())}}}"
        if isinstance(value, Expr):
            return self._symbolic(value)
        if isinstance(value, Function):
            return self._function(value)
        if isinstance(value, Instance):
            return self._instance(value)
        if isinstance(value, External):
            return self._external(value.path)
        if repr(value).startswith("torch.") and repr(value)[6:].isidentifier():  # a dtype
            return self._external(repr(value))
        raise NotLiteral

    def _list(self, values: Iterable[object]) -> str:
        return ", ".join(map(self._spell, values))

    def _external(self, path: str) -> str:
        root, dot, rest = path.partition(".")
        if not dot and root in ("int", "float", "bool", "str"):
            return root
        module = {"T": "tilelang.language", "tilelang": "tilelang", "torch": "torch", "numpy": "numpy"}.get(root)
        if not module:
            raise NotLiteral
        return self.sources.module_name(self.source, module) + dot + rest

    def _symbolic(self, value: Expr) -> str:
        names = [each.name for each in value.variables if each.kind is Kind.SIZE]
        if len(value.variables) != 1 or names != [str(value)] or names == ["?"]:
            raise NotLiteral
        return f"{self._external('T.symbolic')}({names[0]!r})"

    def _function(self, function: Function) -> str:
        if function.scope.parent is not None or function.owner or function.source is not self.source:
            raise NotLiteral
        return ast.unparse(function.node) if isinstance(function.node, ast.Lambda) else function.name

    def _instance(self, instance: Instance) -> str:
        """A dataclass, a NamedTuple or a member of an Enum."""
        kind = instance.of
        if not kind.site or kind.site.source is not self.source or kind.site.node not in self.source.tree.body:
            raise NotLiteral
        if kind.extends(".Enum"):
            return f"{kind.name}.{instance.members['name']}"
        fields = arguments_for(instance)
        if fields is None or instance.members.keys() - fields.keys():
            raise NotLiteral
        return f"{kind.name}({', '.join(f'{name}={self._spell(each)}' for name, each in fields.items())})"
