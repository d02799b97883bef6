"""pytest's parameters and expected failures."""

from tl_lint.python.containers import few_elements
from tl_lint.python.library.builtin import exit_program
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.values import Arguments, Handler, Keywords, Native, Unknown, Value


class Param(Value):
    __slots__ = ("values",)

    def __init__(self, values: Arguments) -> None:
        self.values = values


class ExpectedFailure(Value):
    __slots__ = ()

    def enter(self, machine: Machine) -> object:
        machine.expecting_failure += 1
        return Unknown()

    def leave(self, machine: Machine) -> None:
        machine.expecting_failure -= 1


def _parametrize(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    given_names, given_rows, *_ = [
        *args,
        *(keywords[key] for key in ("argnames", "argvalues") if key in keywords),
        0,
        0,
    ]
    names = (
        given_names.replace(",", " ").split() if isinstance(given_names, str) else few_elements(machine, given_names)
    )
    rows = few_elements(machine, given_rows)
    if not names or not rows:
        return Unknown()
    is_bare = isinstance(given_names, str) and len(names) == 1
    cells = [row.values if isinstance(row, Param) else [row] if is_bare else few_elements(machine, row) for row in rows]
    cases = [dict(zip(map(str, names), row, strict=False)) for row in cells if row]

    def decorate(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if cases and args and isinstance(args[0], Function):
            args[0].cases.append(cases)
        return Unknown()

    return Native(decorate)


HANDLERS: dict[str, Handler] = {
    "pytest.mark.parametrize": _parametrize,
    "pytest.param": lambda machine, args, keywords: Param(args),
    "pytest.raises": lambda *_: ExpectedFailure(),
    "pytest.skip": exit_program,
    "pytest.fail": exit_program,
}
