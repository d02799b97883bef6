"""Writes the evaluator's values back as Python source."""

import ast
import builtins
import copy
import math
from collections.abc import Callable, Collection
from functools import reduce

from tl_lint.ir.symbolic import Expr, Kind
from tl_lint.python.objects import Function, Instance, Module
from tl_lint.python.records import arguments_for
from tl_lint.python.values import SCALARS, External, Value

# What a literal may read besides the builtins: the name for each root of an external path, and the module behind it.
_NAMES = {"T": "T", "tilelang": "tilelang", "torch": "torch", "numpy": "np"}
LIBRARIES = {"T": "tilelang.language", "tilelang": "tilelang", "torch": "torch", "np": "numpy"}


class _NotLiteral(Exception):
    """The value is unknown, or has no spelling."""


class Speller:
    """For code that will stand in the file of which `modules` are evaluations, or without any in no file.

    `rename` gives what that code calls a builtin or one of `LIBRARIES`. `unset` are globals that it cannot rely on.
    """

    def __init__(self, *modules: Module, rename: Callable[[str], str] = str, unset: Collection[str] = ()) -> None:
        self._scopes, self._rename, self._unset = [module.scope for module in modules], rename, unset

    def expression(self, value: object) -> ast.expr | None:
        try:
            return self._spell(value)
        except (_NotLiteral, RecursionError):
            return None

    def text(self, value: object) -> str | None:
        node = self.expression(value)
        return ast.unparse(node) if node else None

    def _spell(self, value: object) -> ast.expr:
        if isinstance(value, float) and not math.isfinite(value):
            return self._call("float", repr(value))
        if isinstance(value, (int, float)) and repr(value).startswith("-"):  # or it would be unparsed as `-1 ** 2`
            return ast.UnaryOp(ast.USub(), ast.Constant(-value))
        if type(value) in SCALARS:
            return ast.Constant(value)  # type: ignore[arg-type]
        if isinstance(value, range):
            return self._call("range", value.start, value.stop, *([value.step] if value.step != 1 else []))
        if isinstance(value, Expr) and value.var and value.var.kind is Kind.SIZE and value.var.name != "?":
            return self._call("T.symbolic", value.var.name)
        if isinstance(value, Value):
            return self._record(value) if isinstance(value, Instance) else self._object(value)
        return self._container(value)

    def _container(self, value: object) -> ast.expr:
        if getattr(value, "vague", False):
            raise _NotLiteral
        if isinstance(value, dict):
            return ast.Dict([*map(self._spell, value)], [*map(self._spell, value.values())])
        if isinstance(value, (tuple, list)):
            return (ast.Tuple if isinstance(value, tuple) else ast.List)([*map(self._spell, value)], ast.Load())
        if isinstance(value, (set, frozenset)):
            return ast.Set(sorted(map(self._spell, value), key=ast.unparse)) if value else self._call("set")
        raise _NotLiteral

    def _object(self, value: Value) -> ast.expr:
        # An external name, and a library's constant such as a dtype, print as their paths.
        if (isinstance(value, External) or "." in repr(value)) and (path := self._path(repr(value))):
            return path
        if isinstance(value, Function) and isinstance(value.node, ast.Lambda) and value.scope in self._scopes:
            return copy.deepcopy(value.node)
        if isinstance(value, (Function, External)) or hasattr(value, "options"):  # or a factory under its decorators
            return self._global(value)
        raise _NotLiteral

    def _record(self, instance: Instance) -> ast.expr:
        """A dataclass, a NamedTuple or a member of an Enum."""
        kind = self._global(instance.of)
        if instance.of.extends(".Enum"):
            return ast.Attribute(kind, instance.members["name"], ast.Load())
        fields = arguments_for(instance)
        if fields is None:
            raise _NotLiteral
        return ast.Call(kind, [], [ast.keyword(name, self._spell(each)) for name, each in fields.items()])

    def _global(self, definition: Value) -> ast.expr:
        for name, each in (pair for scope in self._scopes for pair in scope.names.items()):
            if each is definition and name not in self._unset:
                return ast.Name(name, ast.Load())
        raise _NotLiteral

    def _call(self, path: str, *args: object) -> ast.expr:
        function = self._path(path)
        assert function
        return ast.Call(function, [*map(self._spell, args)], [])

    def _path(self, path: str) -> ast.expr | None:
        root, *members = parts = path.split(".")
        if not all(map(str.isidentifier, parts)) or not (root in _NAMES or hasattr(builtins, root)):
            return None
        start: ast.expr = ast.Name(self._rename(_NAMES.get(root, root)), ast.Load())
        return reduce(lambda owner, member: ast.Attribute(owner, member, ast.Load()), members, start)
