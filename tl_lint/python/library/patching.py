"""Temporary assignments: `unittest.mock.patch` and pytest's `monkeypatch`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tl_lint.python import containers
from tl_lint.python.forgetting import lose_track
from tl_lint.python.library.environment import Environment, environment_of
from tl_lint.python.machine import Machine
from tl_lint.python.managers import Manager
from tl_lint.python.values import Arguments, Handler, Keywords, Native, Table, Unknown, Value


class Patcher(Manager):
    """Makes changes, and takes them back when it is left. `apply` makes those that entering it does."""

    __slots__ = ("apply", "undoing")

    def __init__(self, apply: Callable[[Patcher], object] = lambda patcher: patcher) -> None:
        self.apply = apply
        self.undoing: list[Callable[[], object]] = []

    def enter(self, machine: Machine) -> object:
        return self.apply(self)

    def leave(self, machine: Machine) -> None:
        while self.undoing:
            self.undoing.pop()()

    def attribute(self, machine: Machine, name: str) -> object:
        return Native(lambda _, args, __: self._method(machine, name, args))

    def _method(self, machine: Machine, name: str, args: Arguments) -> object:
        match name, args:
            case "start", _:
                return self.enter(machine)
            case "stop" | "undo", _:
                self.leave(machine)
            case "context", _:
                return Patcher()
            case "setattr", [str(path), value]:
                self.assign_path(machine, path, value)
            case "setattr", [owner, attribute, value, *_]:
                self.assign(machine, owner, attribute, value)
            case "setitem", [container, key, value]:
                self.assign_item(machine, container, key, value)
            case "setenv", [key, value]:
                self.assign_item(machine, environment_of(machine), key, machine.call_external("str", [value], {}))
            case "delenv", [key, *_]:
                machine.call_external("os.environ.pop", [key], {})
            case _:
                lose_track(machine, *args[:1])
        return Unknown()

    def assign(self, machine: Machine, owner: object, name: object, value: object) -> object:
        old = machine.call_external("getattr", [owner, name], {})
        self.undoing.append(partial(machine.call_external, "setattr", [owner, name, old], {}))
        machine.call_external("setattr", [owner, name, value], {})
        return value

    def assign_path(self, machine: Machine, path: object, value: object) -> object:
        if not isinstance(path, str):
            return value
        first, *middle = path.split(".")
        owner = machine.call_external("sys.modules[]", [first], {})
        if not isinstance(owner, Value) or isinstance(owner, Unknown):
            owner = machine.call_external("importlib.import_module", [first], {})
        for name in middle[:-1]:
            owner = machine.attribute(owner, name)
        return self.assign(machine, owner, middle[-1], value) if middle else value

    def assign_item(self, machine: Machine, container: object, key: object, value: object) -> None:
        held = container.written if isinstance(container, Environment) else container
        if isinstance(held, dict) and containers.is_hashable(key):
            restore = partial(held.__setitem__, key, held[key]) if key in held else partial(held.pop, key, None)
            self.undoing.append(restore)
        containers.set_item(machine, container, key, value)


def _replacement(args: Arguments, keywords: Keywords) -> object:
    if "return_value" in keywords:
        return Native(lambda *_: keywords["return_value"])
    return args[0] if args else keywords.get("new", Unknown())


def _patch(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return Patcher(lambda own: own.assign_path(machine, args[0] if args else None, _replacement(args[1:], keywords)))


def _patch_object(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if len(args) < 2:
        return Unknown()
    return Patcher(lambda own: own.assign(machine, args[0], args[1], _replacement(args[2:], keywords)))


def _patch_dict(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    def apply(own: Patcher) -> object:
        target = environment_of(machine) if args[0] == "os.environ" else args[0]
        given = machine.call_external("dict", args[1:2], {name: keywords[name] for name in keywords if name != "clear"})
        if not isinstance(given, Table) or given.vague or "clear" in keywords:
            lose_track(machine, target)
        for key, value in given.items() if isinstance(given, Table) else ():
            own.assign_item(machine, target, key, value)
        return target

    return Patcher(apply) if args else Unknown()


HANDLERS: dict[str, Handler] = {
    "unittest.mock.patch": _patch,
    "unittest.mock.patch.object": _patch_object,
    "unittest.mock.patch.dict": _patch_dict,
    "pytest.MonkeyPatch": lambda *_: Patcher(),
    "pytest.MonkeyPatch.context": lambda *_: Patcher(),
}
