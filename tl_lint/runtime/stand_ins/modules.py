"""Makes the stand-ins importable, ahead of any real package of the same name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

Members = Mapping[str, Mapping[str, object]]  # by module


class _Finder(MetaPathFinder, Loader):
    def __init__(self, members: Members, missing: Callable[[str], object]) -> None:
        self._members, self._missing = members, missing
        self._roots = {name.partition(".")[0] for name in members}

    def owns(self, name: str) -> bool:
        return name.partition(".")[0] in self._roots

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if self.owns(name) else None

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> object:
            path = f"{module.__name__}.{name}"
            if name.startswith("__"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            if path not in self._members and not any(each.startswith(f"{path}.") for each in self._members):
                return self._missing(path)
            return import_module(path)

        members = self._members.get(module.__name__, {})
        module.__class__ = type("module", (_Module,), {"evaluator_path": members.get("__evaluator_path__")})
        vars(module).update(members, __getattr__=attribute)


class _Module(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing the module `tilelang.jit` must not hide the function of that name."""
        if not (isinstance(value, _Module) and name in vars(self)):
            super().__setattr__(name, value)


@contextmanager
def importable(members: Members, missing: Callable[[str], object]) -> Iterator[None]:
    """Every module under the packages of `members` exists. `missing` is asked for any other name in them."""
    finder = _Finder(members, missing)
    hidden = {name: sys.modules.pop(name) for name in [*filter(finder.owns, sys.modules)]}
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in [*filter(finder.owns, sys.modules)]:
            del sys.modules[name]
        sys.modules.update(hidden)
