"""Reads `--set NAME=V1,V2,...`, and refuses what no kernel could take."""

import ast
from collections.abc import Iterable, Sequence
from math import prod

from tl_lint.apps.audit.sweep import Tunable
from tl_lint.base.errors import UsageError, suggestion
from tl_lint.targets.dtypes import canonical

Choices = dict[str, list[object]]

_MOST_COMBINATIONS = 4_096
_NAMES_LISTED = 24


def parse_choices(settings: Iterable[str]) -> Choices:
    """A name that is given twice has the values of both."""
    choices: Choices = {}
    for setting in settings:
        name, _, written = map(str.strip, setting.partition("="))
        try:
            listed = ast.parse(f"[{written.replace('，', ',')}]", mode="eval").body
            values = list(map(_value, listed.elts)) if isinstance(listed, ast.List) else []
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            values = []
        if not name.isidentifier() or not values:
            advice = "; give each name a --set of its own" * (setting.count("=") > 1)
            raise UsageError(
                f"--set takes NAME=V1,V2,..., such as block_M=64,128 or dtype=float16, not {setting!r}{advice}"
            )
        choices[name] = list({repr(value): value for value in [*choices.get(name, ()), *values]}.values())
    if (number := prod(map(len, choices.values()))) > _MOST_COMBINATIONS:
        raise UsageError(f"--set gives {number:,} combinations, and the most is {_MOST_COMBINATIONS:,}")
    return choices


def _value(node: ast.expr) -> object:
    """A Python literal. A bare word is a string, and so is a dtype such as `T.float16`."""
    if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "T" and canonical(node.attr):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ast.literal_eval(node)


def check_choices(choices: Choices, kernels: Sequence[Tunable]) -> None:
    for name, values in choices.items():
        if not any(kernel.takes(name) for kernel in kernels):
            raise UsageError(f"no factory has a parameter or a variable `{name}`{_hint(name, kernels)}")
        is_size = any(name in kernel.open_sizes for kernel in kernels)
        if is_size and (
            wrong := [value for value in values if value is not None and not (isinstance(value, int) and value >= 0)]
        ):
            raise UsageError(f"`{name}` is a size, so it takes whole numbers, not {wrong[0]!r}")
        for present in (kernel.arguments.get(name) for kernel in kernels):
            kind = _kind(present)
            if wrong := [value for value in values if kind and value is not None and _kind(value) != kind]:
                raise UsageError(f"`{name}` is {kind} ({present!r} in the code), not {wrong[0]!r}")


def _kind(value: object) -> str | None:
    if isinstance(value, str):
        return "a dtype" if canonical(value) else None
    return {bool: "True or False", int: "a number", float: "a number"}.get(type(value))


def _hint(name: str, kernels: Sequence[Tunable]) -> str:
    parameters = list(dict.fromkeys(each for kernel in kernels for each in kernel.parameters))
    names = parameters + [each for kernel in kernels for each in kernel.constants]
    same = [each for each in names if each.lower() == name.lower()]
    listing = f"; the parameters are {', '.join(parameters[:_NAMES_LISTED])}" if parameters else ""
    return f"; did you mean `{same[0]}`?" if same else suggestion(name, names) or listing
