"""Python's built-in names and standard library."""

import builtins

from tl_lint.python import calls
from tl_lint.python.library import (
    builtin,
    command_line,
    environment,
    files,
    patching,
    pure,
    records,
    reflection,
    standard,
    testing,
)
from tl_lint.python.machine import Library
from tl_lint.python.objects import Instance
from tl_lint.python.presumed import Presumed, presume, presumed_truth
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import FunctionDefinition
from tl_lint.python.values import Arguments, External, Handler, Keywords, Unknown

_HANDLERS: dict[str, Handler] = {
    **pure.HANDLERS,
    **builtin.HANDLERS,
    **reflection.HANDLERS,
    **records.HANDLERS,
    **environment.HANDLERS,
    **patching.HANDLERS,
    **standard.HANDLERS,
    **command_line.HANDLERS,
    **files.HANDLERS,
    **testing.HANDLERS,
}
_KEEP_PRESUMPTION = frozenset({"len", "bool", "list", "tuple", "map"})
_PLAIN_TYPES = ("dict.", "list.", "set.", "str.", "int.", "tuple.")
_BUILTINS = frozenset(dir(builtins))


class Python(Library):
    """The model below all others: what it does not know is unknown."""

    def resolve(self, path: str) -> object:
        if path == "os.environ":
            return environment.Environment()
        if path == "sys.argv":
            return Presumed(self.machine.items([self.machine.script.path.name]), "argv")
        return standard.CONSTANTS.get(path, External(path))

    def undefined(self, name: str, scope: Scope) -> object:
        machine, star_imports = self.machine, scope.module.star_imports
        if name in _BUILTINS:
            return machine.external(name)
        if machine.parser and scope.on_device and not star_imports:
            machine.parser.note_undefined(machine.site)
        return machine.external(f"{star_imports[-1]}.{name}") if star_imports else Unknown(name)

    def attribute(self, owner: object, name: str) -> object:
        return records.member(self.machine, owner, name)

    def indexed(self, unknown: object, key: object) -> object:
        return MISSING

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        if path == "print" or "." in path:
            self.machine.log_call(path, args, keywords)
        if path in _KEEP_PRESUMPTION and args and presumed_truth(args[-1]) is not None:
            return presume(_HANDLERS[path](self.machine, [*args[:-1], args[-1].value], keywords))
        if path in _HANDLERS:
            return _HANDLERS[path](self.machine, args, keywords)
        if path.startswith(_PLAIN_TYPES) and args:  # a method, called through its class
            owner = args[0].table if isinstance(args[0], Instance) else args[0]
            return self.machine.call(self.machine.attribute(owner, path.partition(".")[2]), args[1:], keywords)
        return self.machine.call_unknown(External(path), args, keywords)

    def call_function(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
        return calls.call_function(self.machine, function, args, keywords)

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        return Unknown()

    def operate(self, name: str, args: Arguments, keywords: Keywords) -> object:
        return Unknown()

    def computes_data(self, work: int, since: int) -> bool:
        return True

    def in_data_code(self) -> bool:
        return False
