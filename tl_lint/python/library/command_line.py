"""argparse and click, as if the script were run with no arguments but those that it supplies itself."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from tl_lint.python import limits
from tl_lint.python.containers import few_elements
from tl_lint.python.library.records import namespace
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function, Instance
from tl_lint.python.presumed import Presumed
from tl_lint.python.scope import MISSING
from tl_lint.python.values import Arguments, External, Handler, Keywords, Native, Unknown, Value, is_known

_IMPLIED_DEFAULTS: dict[object, object] = {"store_true": False, "store_false": True}
_POSITIONALS = 4  # argparse backtracks over them


class Option:
    def __init__(self, flags: list[str], settings: Keywords) -> None:
        self.flags, self.settings = flags, settings
        longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
        self.is_positional = not longest.startswith("-")
        self.name = settings.get("dest", longest.lstrip("-").replace("-", "_"))

    def converted(self, machine: Machine, given: object) -> object:
        if isinstance(given, list):
            return machine.items(self.converted(machine, each) for each in given)
        is_text = isinstance(given, str) and "type" in self.settings
        return machine.call(self.settings["type"], [given], {}) if is_text else given

    def default(self, machine: Machine) -> object:
        settings, action = self.settings, self.settings.get("action")
        is_needed = self.is_positional and settings.get("nargs") not in ("?", "*")
        if is_needed or settings.get("required", False) is not False:
            return Unknown()
        default = settings.get("default", _IMPLIED_DEFAULTS.get(action) if isinstance(action, str) else None)
        return self.converted(machine, default) if isinstance(default, str) else default


class _Splitter(argparse.ArgumentParser):
    """The real parser, which is given no `type` or action of the checked code's."""

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


class Parser(Value):
    __slots__ = ("commands", "defaults", "options")

    def __init__(self, parents: Arguments = ()) -> None:
        self.defaults: dict[str, object] = {}
        self.options: list[Option] = []
        self.commands: list[Parser] = []
        for parent in parents:
            if isinstance(parent, Parser):
                self.defaults |= parent.defaults
                self.options += parent.options[: limits.CONTAINER_ITEMS - len(self.options)]

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("add_argument", "add_option", "addoption"):
            return Native(self._add)
        if name == "set_defaults":
            return Native(lambda machine, args, keywords: self.defaults.update(keywords))
        if name == "get_default":
            return Native(
                lambda _, args, __: self.defaults.get(args[0]) if args and type(args[0]) is str else Unknown()
            )
        if name in ("add_argument_group", "add_mutually_exclusive_group", "getgroup"):
            return Native(lambda *_: self)
        if name == "add_subparsers":
            return Native(self._add_commands)
        if name == "add_parser":
            return Native(self._add_command)
        if name in ("parse_args", "parse_intermixed_args"):
            return Native(self._parse)
        if name == "parse_known_args":
            return Native(lambda machine, args, keywords: (self._parse(machine, args, keywords), machine.items(())))
        return Unknown()

    def give_up(self) -> dict[Any, Any]:
        return self.defaults

    def _add(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        flags = [flag for flag in args if isinstance(flag, str)]
        if flags and isinstance((option := Option(flags, keywords)).name, str):
            self.options.append(option)
            if keywords.get("default") == External("argparse.SUPPRESS"):
                return Unknown()
            if "default" in keywords and all(each.name != option.name for each in self.options[:-1]):
                self.defaults.pop(option.name, None)  # from `set_defaults`
            self.defaults.setdefault(option.name, option.default(machine))
        return Unknown()

    def _add_commands(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if isinstance(name := keywords.get("dest"), str):
            self.defaults[name] = Unknown(name)
        return self

    def _add_command(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        self.commands.append(_parser(machine, args, keywords))
        return self.commands[-1]

    def _parse(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        words = args[0] if args else keywords.get("args")
        if words is None:
            words = machine.item(machine.external("sys.argv"), slice(1, None))
            if type(words) is Unknown:  # the script has changed them
                return Unknown()
        if isinstance(words, Presumed) and words.value is MISSING:
            return Unknown()
        given = self._given(machine, words) if isinstance(words, (list, tuple)) and words else {}
        if given is None:
            return Unknown()
        values = dict(self.defaults)
        for name in {name for command in self.commands for name in command.defaults}:  # any one may be chosen
            values[name] = machine.join_all([each.defaults[name] for each in self.commands if name in each.defaults])
        target = args[1] if len(args) > 1 else keywords.get("namespace")
        if not isinstance(target, Instance):
            return namespace(machine, (), values | given)
        absent = {name: value for name, value in values.items() if target.of.find(name) is MISSING}
        target.members = absent | target.members | given
        return target

    def _given(self, machine: Machine, words: Arguments) -> Keywords | None:
        """The values that these words set."""
        is_simple = not self.commands and sum(each.is_positional for each in self.options) <= _POSITIONALS
        if not is_simple or not is_known(words, limits.CASES) or len(self.options) > 4 * limits.CASES:
            return None
        machine.steps += 4 * len(self.options)
        splitter = _Splitter(add_help=False, argument_default=argparse.SUPPRESS)
        try:
            for at, option in enumerate(self.options):
                shape = {
                    name: option.settings[name] for name in ("action", "nargs", "const") if name in option.settings
                }
                if not is_known(shape) or shape.get("action") in ("help", "version", "append", "extend", "count"):
                    return None
                if isinstance(count := shape.get("nargs"), int) and count > limits.CASES:
                    return None
                if option.is_positional:
                    splitter.add_argument(str(at), **shape)
                else:
                    splitter.add_argument(*option.flags, dest=str(at), **shape)
            found = vars(splitter.parse_known_args(list(words))[0])
        except (argparse.ArgumentError, TypeError, ValueError, LookupError, AttributeError):
            return None
        return {self.options[int(at)].name: self.options[int(at)].converted(machine, found[at]) for at in found}


def _parser(machine: Machine, args: Arguments, keywords: Keywords) -> Parser:
    return Parser(few_elements(machine, keywords.get("parents", ())) or ())


class ClickOption(Value):
    """As a decorator, it gives a parameter of its function the option's default."""

    __slots__ = ("default", "name")

    def __init__(self, name: str, default: object) -> None:
        self.name, self.default = name, default

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if args and isinstance(args[0], Function):
            args[0].defaults[self.name] = self.default
        return Unknown()


def _click_option(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    flags = [flag for flag in args if isinstance(flag, str)]
    if not flags or "default" not in keywords or "callback" in keywords:
        return Unknown()
    name = next((flag for flag in flags if flag.isidentifier()), None) or Option(flags, {}).name.lower()
    return ClickOption(name, Option(flags, keywords).default(machine))


def _run_main(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if args and isinstance(args[0], Function):
        return machine.call(args[0], [], {})
    return Unknown()


HANDLERS: dict[str, Handler] = {
    "argparse.ArgumentParser": _parser,
    "argparse.Namespace": namespace,
    "click.option": _click_option,
    "click.argument": _click_option,
    "typer.Option": lambda machine, args, keywords: args[0] if args and args[0] is not ... else Unknown(),
    "typer.run": _run_main,
    "fire.Fire": _run_main,
}
