"""argparse, as if the script were run with no arguments."""

from tl_lint.python.library.standard import namespace
from tl_lint.python.machine import Machine
from tl_lint.python.values import Arguments, Handler, Keywords, Native, Unknown, Value

_IMPLIED_DEFAULTS: dict[object, object] = {"store_true": False, "store_false": True}


class Parser(Value):
    __slots__ = ("defaults",)

    def __init__(self) -> None:
        self.defaults: dict[str, object] = {}

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "add_argument":
            return Native(self._add)
        if name == "set_defaults":
            return Native(lambda machine, args, keywords: self.defaults.update(keywords))
        if name in ("add_argument_group", "add_mutually_exclusive_group"):
            return Native(lambda *_: self)
        if name == "parse_args":
            return Native(self._parse)
        if name == "parse_known_args":
            return Native(lambda machine, args, keywords: (self._parse(machine, args, keywords), machine.items(())))
        return Unknown()

    def _add(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        flags = [flag for flag in args if isinstance(flag, str)]
        if not flags:
            return Unknown()
        longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
        name = keywords.get("dest", longest.lstrip("-").replace("-", "_"))
        is_positional = not longest.startswith("-") and keywords.get("nargs") not in ("?", "*")
        action = keywords.get("action")
        default = keywords.get("default", _IMPLIED_DEFAULTS.get(action) if isinstance(action, str) else None)
        if is_positional or keywords.get("required", False) is not False:
            default = Unknown()
        elif isinstance(default, str) and "type" in keywords:
            default = machine.call(keywords["type"], [default], {})
        if isinstance(name, str):
            self.defaults.setdefault(name, default)
        return Unknown()

    def _parse(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        given = args[0] if args else None
        if isinstance(given, (list, tuple)) and given:  # the script supplies its own arguments
            return Unknown()
        return namespace(machine, (), self.defaults)


HANDLERS: dict[str, Handler] = {"argparse.ArgumentParser": lambda *_: Parser(), "argparse.Namespace": namespace}
