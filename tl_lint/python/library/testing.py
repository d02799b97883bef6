"""pytest's parameters, fixtures and expected failures."""

from collections.abc import Collection

from tl_lint.python.containers import few_elements
from tl_lint.python.library.builtin import exit_program
from tl_lint.python.machine import Machine
from tl_lint.python.trace import Parametrisation
from tl_lint.python.values import Arguments, Handler, Keywords, Unknown, Value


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


class Cases(Parametrisation, Value):
    def __init__(self, rows: list[Keywords], indirect: Collection[object] = ()) -> None:
        self.rows, self.indirect = rows, indirect


class Marker(Value):
    """`pytest.fixture(...)`, `usefixtures(...)` or `parameterized.expand(...)`: it is read off its function."""

    __slots__ = ("args", "keywords", "name")

    def __init__(self, name: str, args: Arguments, keywords: Keywords) -> None:
        self.name, self.args, self.keywords = name, args, keywords


def _marker(name: str) -> Handler:
    return lambda machine, args, keywords: Unknown() if name == "fixture" and args else Marker(name, args, keywords)


def parametrize(machine: Machine, args: Arguments, keywords: Keywords) -> Cases | Unknown:
    given = dict(zip(("argnames", "argvalues", "indirect"), args, strict=False)) | keywords
    written, indirect = given.get("argnames"), given.get("indirect", False)
    names = written.replace(",", " ").split() if isinstance(written, str) else few_elements(machine, written)
    rows = few_elements(machine, given.get("argvalues"))
    if not names or not rows:
        return Unknown()
    is_bare = isinstance(written, str) and len(names) == 1
    cells = [row.values if isinstance(row, Param) else [row] if is_bare else few_elements(machine, row) for row in rows]
    cases = [dict(zip(map(str, names), row, strict=False)) for row in cells if row]
    return Cases(cases, names if indirect is True else few_elements(machine, indirect) or ()) if cases else Unknown()


HANDLERS: dict[str, Handler] = {
    "pytest.mark.parametrize": parametrize,
    "pytest.fixture": _marker("fixture"),
    "pytest.mark.usefixtures": _marker("usefixtures"),
    "parameterized.parameterized.expand": _marker("expand"),
    "pytest.param": lambda machine, args, keywords: Param(args),
    "pytest.raises": lambda *_: ExpectedFailure(),
    "pytest.skip": exit_program,
    "pytest.fail": exit_program,
}
