"""The built-in functions that reach attributes and variables by name."""

import ast
import re

from tl_lint.python.forgetting import lose_track, replaced
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Machine
from tl_lint.python.namespaces import Names
from tl_lint.python.objects import Class, Instance, Module, Super
from tl_lint.python.scope import MISSING
from tl_lint.python.values import SCALARS, Arguments, External, Handler, Keywords, Table, Unknown, Value

_ARITHMETIC = r"[-+*/<, 0-9]{1,100}"


def _lacks(owner: object, name: str) -> bool | None:
    if isinstance(owner, (Instance, Class)):
        of = owner.of if isinstance(owner, Instance) else owner
        if name in owner.members or of.find(name) is not MISSING:
            return False
        is_open = getattr(owner, "vague", False) or of.extends("") or of.find("__getattr__") is not MISSING
        return None if is_open or name.startswith("__") else True
    if isinstance(owner, Module):
        return name not in owner.scope.names
    return not hasattr(owner, name) if type(owner) in SCALARS else None


def _getattr(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if len(args) < 2 or not isinstance(args[1], str):
        return Unknown()
    return args[2] if len(args) > 2 and _lacks(args[0], args[1]) else machine.attribute(args[0], args[1])


def _hasattr(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    lacks = _lacks(*args) if len(args) == 2 and isinstance(args[1], str) else None
    return Unknown() if lacks is None else not lacks


def _changing(method: str, count: int) -> Handler:
    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> None:
        if len(args) != count or not isinstance(args[1], str):
            lose_track(machine, *args[:1])
        elif isinstance(args[0], Value):
            getattr(args[0], method, args[0].set_attribute)(machine, *args[1:])

    return handler


def _module(machine: Machine) -> object:
    return Importer.of(machine).by_scope.get(machine.scope.module) or Unknown()


def _loaded_module(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """`sys.modules[name]`."""
    modules = reversed(Importer.of(machine).by_scope.values())
    named = (each for each in modules if isinstance(args[0], str) and each.scope.names.get("__name__") == args[0])
    return _module(machine) if args[0] is machine.scope.lookup("__name__") else next(named, Unknown())


def _globals(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return machine.attribute(_module(machine), "__dict__")


def _vars(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if not args:
        scope = machine.scope
        return Table(scope.names.items(), machine.now()) if scope.parent else _globals(machine, args, keywords)
    owner = args[0]
    return Names(owner, lambda: owner.members, 0) if isinstance(owner, Class) else machine.attribute(owner, "__dict__")


def _exec(machine: Machine, args: Arguments, keywords: Keywords) -> None:
    """The text is not evaluated. Whatever it names, or else everything, is unknown afterwards."""
    if len(args) > 1 or not args or not isinstance(args[0], str):
        lose_track(machine, *(args[1:] or [_module(machine), *machine.scope.names.values()]))
        return
    for name in set(re.findall(r"\w+", args[0])):
        if owner := machine.scope.owner(name):
            lose_track(machine, owner.names[name])
            owner.names[name] = replaced(owner.names[name])


def _eval(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """Literals, and arithmetic on numbers."""
    if not args or not isinstance(args[0], str) or not re.fullmatch(_ARITHMETIC, args[0]):
        return machine.call_external("ast.literal_eval", args[:1], {})
    node = machine.node
    try:
        return machine.evaluate(ast.parse(args[0].strip(), mode="eval").body, machine.scope)
    except SyntaxError:
        return Unknown()
    finally:
        machine.node = node


def _super(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    function = machine.activation.function
    instance = next(iter(machine.activation.arguments.values()), None)
    owner = function and function.owner
    return Super(owner, instance) if isinstance(owner, Class) and isinstance(instance, (Instance, Class)) else Unknown()


def _type(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if len(args) == 3 and isinstance(args[1], tuple) and isinstance(args[2], Table) and not args[2].vague:
        return Class("type", None, args[1], {name: each for name, each in args[2].items() if isinstance(name, str)})
    if len(args) == 1 and type(args[0]) in (int, float, bool, str):
        return External(type(args[0]).__name__)
    return args[0].of if len(args) == 1 and isinstance(args[0], Instance) else Unknown()


def _new(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return Instance(args[0], machine.now()) if args and isinstance(args[0], Class) else Unknown()


def _callable(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    value = args[0] if args else Unknown()
    if not isinstance(value, Value):
        return False
    return True if value.is_code() and not isinstance(value, (Instance, Module, External)) else Unknown()


HANDLERS: dict[str, Handler] = {
    "getattr": _getattr,
    "hasattr": _hasattr,
    "setattr": _changing("set_attribute", 3),
    "object.__setattr__": _changing("store", 3),
    "delattr": _changing("delete_attribute", 2),
    "object.__new__": _new,
    "globals": _globals,
    "locals": _vars,
    "vars": _vars,
    "sys.modules[]": _loaded_module,
    "exec": _exec,
    "eval": _eval,
    "super": _super,
    "type": _type,
    "callable": _callable,
}
