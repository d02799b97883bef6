"""What a function would read if it were called now, for running it later."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from string import punctuation
from typing import Any

from tl_lint.python.objects import Class, Function, Instance, Module, Partial
from tl_lint.python.scope import Scope
from tl_lint.python.values import SCALARS, External, Items, Table, identity_of

_SIGNS_TO_SPACES = str.maketrans(dict.fromkeys(punctuation.replace("_", ""), " "))
_LARGEST = 64  # items of a list or dict of settings; a longer one is data


@lru_cache(maxsize=64)
def _words(text: str) -> frozenset[str]:
    return frozenset(text.translate(_SIGNS_TO_SPACES).split())


class Snapshot:
    """Covers the names that its text mentions, and so on through the functions, objects and modules that they name."""

    def __init__(self, function: Function) -> None:
        self._slots: list[tuple[Any, Any, object]] = []  # holder, key, value
        self._containers: list[tuple[Items | Table, Any, bool]] = []  # with its contents, and whether it was vague
        self._instances: list[tuple[Instance, dict[str, Any]]] = []  # a later member would hide its class's
        self._seen: set[tuple[int, frozenset[str]]] = set()
        self._pending: list[tuple[object, frozenset[str]]] = [(function, frozenset())]
        while self._pending:
            self._visit(*self._pending.pop())

    @property
    def identity(self) -> Hashable:
        return tuple([identity_of(value) for _, _, value in self._slots])

    def _visit(self, value: Any, words: frozenset[str]) -> None:
        value = getattr(value, "function", value)  # such as a macro's
        if isinstance(value, Function):
            words = _words("\n".join(value.source.lines[value.node.lineno - 1 : value.node.end_lineno]))
        if (id(value), words) in self._seen:
            return
        self._seen.add((id(value), words))
        if isinstance(value, (Function, Module)):
            scope: Scope | None = value.scope
            while scope:
                self._keep(scope, words)
                words, scope = words.difference(scope.names) if scope.parent else words, scope.parent
        elif isinstance(value, Instance):
            self._keep(value.members, frozenset(value.members))
            self._instances.append((value, value.members.copy()))
            self._pending.append((value.of, words))
        elif isinstance(value, Class):
            for each in value.lineage():
                self._keep(each.members, frozenset(each.members))
        elif isinstance(value, Partial):
            self._pending += [(each, words) for each in (value.callee, *value.args)]
        elif isinstance(value, (Items, Table)) and len(value) <= _LARGEST:
            self._containers.append((value, value.copy(), value.vague))
            self._pending += [(each, words) for each in (value.values() if isinstance(value, Table) else value)]

    def _keep(self, holder: Scope | dict[str, Any], words: frozenset[str]) -> None:
        names = _names(holder)
        for name in sorted(words.intersection(names)):
            value = names[name]
            self._slots.append((holder, name, value))
            if type(value) not in SCALARS and type(value) is not External:
                self._pending.append((value, words))

    @contextmanager
    def restored(self) -> Iterator[None]:
        slots = [(holder, name, _names(holder).get(name, value)) for holder, name, value in self._slots]
        containers = [(each, each.copy(), each.vague) for each, _, _ in self._containers]
        instances = [(each, each.members) for each, _ in self._instances]
        _put(self._slots, self._containers)
        for instance, members in self._instances:
            instance.members = members.copy()
        try:
            yield
        finally:
            for instance, members in instances:
                instance.members = members
            _put(slots, containers)


def _names(holder: Scope | dict[str, Any]) -> dict[str, Any]:
    return holder.names if isinstance(holder, Scope) else holder


def _put(slots: list[tuple[Any, Any, object]], containers: list[tuple[Items | Table, Any, bool]]) -> None:
    for holder, name, value in slots:
        _names(holder)[name] = value
    for container, contents, vague in containers:
        container.clear()
        container.vague = vague
        if isinstance(container, Table):
            container.update(contents)
        else:
            container.extend(contents)
