"""Runs a module's tests as pytest would: with their parameters, fixtures and set-up methods."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product
from math import prod
from typing import Any

from tl_lint.python import limits
from tl_lint.python.containers import few_elements
from tl_lint.python.imports import Importer
from tl_lint.python.library.command_line import Parser
from tl_lint.python.library.patching import Patcher
from tl_lint.python.library.records import namespace
from tl_lint.python.library.testing import Cases, Marker, Param, parametrize
from tl_lint.python.machine import Machine
from tl_lint.python.managers import Managed, run_around
from tl_lint.python.objects import Class, Function, Instance, Module
from tl_lint.python.trace import Dropped, FunctionDefinition
from tl_lint.python.values import Arguments, External, Keywords, Native, Unknown

Enter = Callable[[FunctionDefinition, object, list[object], Keywords], object]

_AFFECTS_TESTS = r"fixture|pytest_generate_tests|sys\.path|environ"
_FOLDERS_SEARCHED = 6  # for `conftest.py`
_FIXTURES = 32  # of one test
_SET_UP = ("setUpClass", "setup_class", "setUp", "setup_method")
_PARAM = ".param"  # ends the key of a case's value that goes to a fixture


class Fixture:
    def __init__(self, function: Function, options: Keywords) -> None:
        self.function, self.options = function, options
        self.needs = _requested(function, skip=function.owner is not None)


def _requested(function: Function, skip: bool) -> list[str]:
    return [each.arg for each in function.parameters[skip:] if each.arg not in function.defaults]


def _fixtures_in(names: dict[str, Any]) -> dict[str, Fixture]:
    found = {}
    for name, value in names.items():
        for decorator in value.decorators if isinstance(value, Function) else ():
            if decorator == External("pytest.fixture") or (
                isinstance(decorator, Marker) and decorator.name == "fixture"
            ):
                options = getattr(decorator, "keywords", {})
                found[options["name"] if isinstance(options.get("name"), str) else name] = Fixture(value, options)
    return found


class Suite:
    """Made before the module is run, since a test file's `conftest.py` comes first."""

    def __init__(self, machine: Machine, module: Module, enter: Enter) -> None:
        self.machine, self.module, self.enter = machine, module, enter
        self._ran: set[Function] = set()
        if module.source.path.stem.startswith("test_") or module.source.path.stem.endswith("_test"):
            _ = self._conftests

    @cached_property
    def _conftests(self) -> list[Module]:
        """Outermost first."""
        paths = (folder / "conftest.py" for folder in reversed(self.module.source.path.parents[:_FOLDERS_SEARCHED]))
        sources = filter(None, map(self.machine.document.neighbour, paths))
        wanted = (
            each.path for each in sources if each is not self.module.source and re.search(_AFFECTS_TESTS, each.text)
        )
        return list(filter(None, map(Importer.of(self.machine).load, wanted)))

    @cached_property
    def _fixtures(self) -> dict[str, Fixture]:
        scopes = (each.scope.names for each in (*self._conftests, self.module))
        return {name: fixture for names in scopes for name, fixture in _fixtures_in(names).items()}

    def call_hooks(self, name: str, argument: object) -> None:
        for module in (self.module, *self._conftests):
            if isinstance(hook := module.scope.names.get(name), Function):
                self.enter(hook, hook, [argument], {})

    @cached_property
    def config(self) -> object:
        parser = Parser()
        self.call_hooks("pytest_addoption", parser)

        def option(machine: Machine, args: Arguments, keywords: Keywords) -> object:
            name = args[0] if args and isinstance(args[0], str) else ""
            names = (each.name for each in parser.options if name in each.flags)
            return parser.defaults.get(next(names, name), Unknown())

        members = {"getoption": Native(option), "option": namespace(self.machine, (), parser.defaults)}
        return namespace(self.machine, (), members)

    def run(self, definition: Function | Class) -> None:
        """The tests in a definition that running the script did not reach."""
        if isinstance(definition, Function):
            if definition.name.startswith("test"):
                self._run_test(definition, self.module.scope.names.get(definition.name), None)
            return
        bases = (base for each in self.module.definitions if isinstance(each, Class) for base in each.bases)
        if not definition.name.startswith("Test") and not definition.extends("TestCase") and definition in bases:
            return  # a mixin, whose tests its subclasses run
        members = {name: member for each in reversed(definition.lineage()) for name, member in each.members.items()}
        for name, member in members.items():
            test = member
            while isinstance(test, Managed):
                test = test.callee
            if isinstance(test, Function) and name.startswith("test"):
                self._run_test(test, member, definition)

    def _run_test(self, test: Function, decorated: object, owner: Class | None) -> None:
        is_reached = test.node in self.machine.entered and test not in self._ran
        if (is_reached and not test.cases) or _fixtures_in({"": test}):
            return
        self._ran.add(test)
        classes = owner.lineage() if owner else []
        marks = [*test.decorators, *(mark for each in classes for mark in each.decorators)]
        for names in (*(each.members for each in classes), self.module.scope.names):
            listed = names.get("pytestmark", ())
            marks += listed if isinstance(listed, (list, tuple)) else [listed]
        fixtures = self._fixtures.copy()
        for each in reversed(classes):
            fixtures |= _fixtures_in(each.members)
        is_wrapped = isinstance(decorated, Managed) or (isinstance(decorated, Function) and decorated.name != test.name)
        plan = _Plan(self, test, decorated if is_wrapped else test, owner, fixtures, marks)
        for case in self._cases(test, plan.axes):
            plan.run(case)

    def _cases(self, test: Function, axes: Sequence[list[Keywords]]) -> Iterator[Keywords]:
        """Every combination. When those are many, every row comes once first, and the rest while they are cheap."""
        machine, counts = self.machine, [len(rows) for rows in axes]
        picks: Iterator[tuple[int, ...]] = product(*map(range, counts))
        if prod(counts) > limits.CASES:
            picks = chain((tuple(at % count for count in counts) for at in range(max(counts))), picks)
        start = machine.steps
        done: set[tuple[int, ...]] = set()
        for pick in picks:
            if len(done) >= limits.CASES and machine.steps - start > limits.STEPS_FOR_MORE_CASES:
                machine.cut_off(Dropped.CASE, len(done), test.site)
                return
            machine.steps += 1
            if pick not in done:
                done.add(pick)
                yield {name: value for rows, at in zip(axes, pick, strict=True) for name, value in rows[at].items()}


class _Plan:
    """What one test needs."""

    def __init__(
        self,
        suite: Suite,
        test: Function,
        callee: object,
        owner: Class | None,
        fixtures: dict[str, Fixture],
        marks: list[object],
    ) -> None:
        self.suite, self.machine, self.test, self.callee, self.owner = suite, suite.machine, test, callee, owner
        self.fixtures = fixtures
        self.parameters = _requested(test, skip=owner is not None and test.binding != "staticmethod")
        used = [name for mark in marks if isinstance(mark, Marker) and mark.name == "usefixtures" for name in mark.args]
        automatic = [name for name, each in fixtures.items() if each.options.get("autouse") is True]
        self.order: list[str] = []  # each after those that it needs
        self._order([*automatic, *(name for name in used if isinstance(name, str)), *self.parameters], set())
        self.axes = self._axes([*marks, *self._generated()])

    def _order(self, names: Sequence[str], seen: set[str]) -> None:
        for name in names:
            if name not in seen and len(seen) < _FIXTURES:
                seen.add(name)
                self._order(self.fixtures[name].needs if name in self.fixtures else (), seen)
                self.order.append(name)

    def _generated(self) -> list[object]:
        """The cases from `pytest_generate_tests`."""
        marks: list[object] = []
        members = {
            "parametrize": Native(lambda machine, args, keywords: marks.append(parametrize(machine, args, keywords))),
            "fixturenames": tuple(self.order),
            "config": self.suite.config,
            "function": self.test,
            "cls": self.owner,
        }
        self.suite.call_hooks("pytest_generate_tests", namespace(self.machine, (), members))
        return marks

    def _axes(self, marks: list[object]) -> list[list[Keywords]]:
        axes = []
        for mark in marks:
            if isinstance(mark, Cases):
                axes.append([{name + _PARAM * (name in mark.indirect): row[name] for name in row} for row in mark.rows])
            elif isinstance(mark, Marker) and mark.name == "expand" and mark.args:
                rows = (
                    few_elements(self.machine, row) or [row] for row in few_elements(self.machine, mark.args[0]) or ()
                )
                axes.append([dict(zip(self.parameters, row, strict=False)) for row in rows])
        given = {name.removesuffix(_PARAM) for rows in axes for row in rows[:1] for name in row}
        for name in self.order:
            if name in self.fixtures and name not in given:
                values = few_elements(self.machine, self.fixtures[name].options.get("params")) or ()
                cells = [(*each.values, Unknown())[0] if isinstance(each, Param) else each for each in values]
                axes.append([{name + _PARAM: each} for each in cells])
        return [rows for rows in axes if rows]

    def run(self, case: Keywords) -> None:
        instance = Instance(self.owner, 0) if self.owner else None
        patcher = Patcher()
        self._set_up(self.order, {"monkeypatch": patcher, "pytestconfig": self.suite.config} | case, instance)
        patcher.leave(self.machine)

    def _set_up(self, names: Sequence[str], values: Keywords, instance: Instance | None) -> None:
        """Each fixture runs around those after it, and the test runs inside the last."""
        at = next((at for at, name in enumerate(names) if name in self.fixtures and name not in values), None)
        if at is None:
            self._call_test(values, instance)
            return
        name = names[at]

        def inside(value: object) -> None:
            self._set_up(names[at + 1 :], values | {name: value}, instance)

        run_around(self.machine, self.fixtures[name].function, lambda: self._call(name, values, instance), inside)

    def _call(self, name: str, values: Keywords, instance: Instance | None) -> object:
        fixture = self.fixtures[name]
        given = self._arguments(fixture.needs, values, instance, values.get(name + _PARAM, Unknown()))
        receiver: list[object] = [instance] if fixture.function.owner else []
        return self.suite.enter(fixture.function, fixture.function, receiver, given)

    def _arguments(self, names: list[str], values: Keywords, instance: Instance | None, param: object) -> Keywords:
        given = {name: values[name] for name in names if name in values}
        if "request" in names:

            def value_of(machine: Machine, args: Arguments, keywords: Keywords) -> object:
                name = args[0] if args and isinstance(args[0], str) else ""
                if name in values or name not in self.fixtures:
                    return values.get(name, Unknown())
                fixture = self.fixtures[name]
                arguments = self._arguments(fixture.needs, values, instance, Unknown())
                made = machine.call(fixture.function, [instance] if fixture.function.owner else [], arguments)
                return Unknown() if "yield" in fixture.function.site.text else made

            members = {"param": param, "config": self.suite.config, "cls": self.owner, "instance": instance}
            given["request"] = namespace(self.machine, (), {**members, "getfixturevalue": Native(value_of)})
        return given

    def _call_test(self, values: Keywords, instance: Instance | None) -> None:
        enter, module = self.suite.enter, self.suite.module
        for name in ("setUpModule", "setup_module", *(() if instance else ("setup_function",))):
            if isinstance(function := module.scope.names.get(name), Function):
                enter(function, function, [], {})
        for name in _SET_UP if instance else ():
            if instance and isinstance(method := instance.of.find(name), Function):
                enter(method, method, [instance.of if name.lower().endswith("class") else instance], {})
        names = [each.arg for each in self.test.parameters]
        given = self._arguments(names, values, instance, Unknown())
        receiver: list[object] = [instance] if instance and self.test.binding != "staticmethod" else []
        enter(self.test, self.callee, receiver, given)
