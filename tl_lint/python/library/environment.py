"""`os.environ`: it holds what the script has put there, and is presumed to hold nothing else."""

from typing import Any, cast

from tl_lint.python.forgetting import lose_track
from tl_lint.python.machine import Machine
from tl_lint.python.presumed import Presumed
from tl_lint.python.values import Arguments, External, Handler, Keywords, Table, Unknown


class Environment(External):
    __slots__ = ("vague", "written")

    def __init__(self) -> None:
        super().__init__("os.environ")
        self.written: dict[str, object] = {}
        self.vague = False  # any variable may have been set

    def get(self, name: object, default: object) -> object:
        if not isinstance(name, str):
            return Unknown() if self.vague or self.written or default is None else default
        if name in self.written:
            return self.written[name]
        return Unknown() if self.vague else Presumed(None) if default is None else default

    def item(self, machine: Machine, key: object) -> object:
        if isinstance(found := self.get(key, None), Presumed):
            machine.raise_if_caught("KeyError")
            return Unknown()
        return found

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        if isinstance(key, str):
            self.written[key] = Unknown() if machine.is_doubtful(0) else value
        else:
            lose_track(machine, self)

    def holds(self, machine: Machine, member: object) -> object:
        found = self.get(member, None)
        return Presumed(False) if isinstance(found, Presumed) else isinstance(found, str) or Unknown()

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        return machine.call_external("os.environ.update", [other], {})

    def give_up(self) -> dict[Any, Any]:
        self.vague = True
        return self.written


def environment_of(machine: Machine) -> Environment:
    return cast(Environment, machine.external("os.environ"))


def _get(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    name = args[0] if args else keywords.get("key")
    return environment_of(machine).get(name, args[1] if len(args) > 1 else keywords.get("default"))


def _set_default(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    value = _get(machine, args, keywords)
    environment_of(machine).set_item(machine, args[0] if args else None, value)
    return value


def _pop(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    value, environment = _get(machine, args, keywords), environment_of(machine)
    if args and isinstance(args[0], str) and args[0] in environment.written:
        environment.written[args[0]] = Unknown()
        if not machine.is_doubtful(0):
            del environment.written[args[0]]
    return value


def _update(machine: Machine, args: Arguments, keywords: Keywords) -> None:
    given = machine.call_external("dict", args, keywords)
    if not isinstance(given, Table) or given.vague:
        _change_any(machine, args, keywords)
    for name, value in given.items() if isinstance(given, Table) else ():
        environment_of(machine).set_item(machine, name, value)


def _change_any(machine: Machine, args: Arguments, keywords: Keywords) -> Unknown:
    lose_track(machine, environment_of(machine))
    return Unknown()


HANDLERS: dict[str, Handler] = {
    "os.environ.get": _get,
    "os.getenv": _get,
    "os.environ.setdefault": _set_default,
    "os.environ.pop": _pop,
    "os.environ.update": _update,
    "os.environ.clear": _change_any,
    "dotenv.load_dotenv": _change_any,
}
