"""The model of one Python file: its evaluation, with its tests, and the kernels that it specialises."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, TypeVar, cast

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.ir.symbolic import Var
from tl_lint.python import limits
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function, Module
from tl_lint.python.trace import Cutoff, Dropped
from tl_lint.readers import entries
from tl_lint.readers.callers import Callers
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.relevance import may_concern_ascend
from tl_lint.readers.tilelang.build import build_kernel
from tl_lint.readers.tilelang.dialect import toolchain_of
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.torch.shortcuts import Shortcuts
from tl_lint.readers.torch.state import Tensors
from tl_lint.targets.toolchain import Dialect, Toolchain

__all__ = ["Program", "may_concern_ascend", "program_of"]

Result = TypeVar("Result")


class Program:
    """`module` is the file run as a script. `machine` holds the trace: activations and library calls."""

    def __init__(self, document: Document, machine: Machine | None = None) -> None:
        self.document, self.source, self.settings = document, document.source, document.settings
        is_checked = machine is None  # a conversion brings its own, and keeps to the file and its tests
        if machine is None:
            machine = new_machine(document)
            Shortcuts(machine)
        self.machine, self.dsl, self.tensors = machine, Dsl.of(machine), Tensors.of(machine)
        self.module = entries.run_script(machine, self.source)
        self.tests: list[Module] = [entries.run_script(machine, source) for source in self._test_files()]
        entries.run_generically(machine, self.module)
        self.dsl.add_uncompiled()
        self._from_callers = self._callers_specialisations() if is_checked else []
        self._kernels: dict[Specialisation, TracedKernel] = {}
        self._generic: dict[ast.AST, Specialisation | None] = {}
        self._analyses: dict[object, Any] = {}

    def _test_files(self) -> list[SourceFile]:
        path = self.source.path
        if path.name.startswith("test_"):
            return []
        names = dict.fromkeys(
            [f"test_{path.name}", f"test_{path.name.removeprefix('example_')}", f"{path.stem}_test.py"]
        )
        found = (self.document.neighbour(path.with_name(name)) for name in names)
        mentioning = (source.path for source in found if source and path.stem in source.text)
        return [source for each in mentioning if (source := self.document.python_neighbour(each))]

    def _callers_specialisations(self) -> list[Specialisation]:
        defined = (each.function.site for each in self.dsl.prim_funcs if each.function.source is self.source)
        first = next(defined, None)
        if first is None:
            return []
        found = dict(self.dsl.specialisations)
        for made in Callers(self.machine, first, [each.source for each in self.tests]).specialisations():
            for each in _chosen(made):
                if not each.generic or (each.call_site and each.known_arguments):
                    found.setdefault(each.key, each)
        return list(found.values())[len(self.dsl.specialisations) :]

    @property
    def specialisations(self) -> list[Specialisation]:
        """All that were met, in order: those of other files, generic ones and expected failures too."""
        return [*self.dsl.specialisations.values(), *self._from_callers]

    def toolchain_of(self, specialisation: Specialisation) -> Toolchain:
        traced = self._kernels.get(specialisation)
        return traced.toolchain if traced else toolchain_of(self.machine, specialisation)

    def kernel(self, specialisation: Specialisation) -> TracedKernel:
        if specialisation not in self._kernels:
            with specialisation.prim_func.snapshot.restored():
                self._kernels[specialisation] = kernel = build_kernel(self.machine, specialisation)
            if self.machine.steps > self.machine.step_limit:
                self.machine.cut_off(Dropped.TRACE, self.machine.step_budget, kernel.site)
            kernel.trace_unspecialised = partial(self._unspecialised, specialisation)
            kernel.launch_sizes = self._launch_sizes.get(specialisation, [])
            kernel.is_fixture = kernel.toolchain.is_950 and self._is_fixture(specialisation.prim_func.function)
        return self._kernels[specialisation]

    def _is_fixture(self, function: Function) -> bool:
        is_in_tests = function.source.path.name.startswith("test_") and "def test" in function.source.text
        launched = (each.kernel.prim_func.function.node for each in self.tensors.launches)
        return is_in_tests and function.node not in launched

    @cached_property
    def _launch_sizes(self) -> dict[Specialisation, list[dict[Var, int]]]:
        found: dict[Specialisation, list[dict[Var, int]]] = defaultdict(list)
        for launch in self.tensors.launches:
            sizes = {size: value for size, value in launch.sizes.items() if type(value) is int}
            if sizes and not (launch.expects_failure or launch.is_doubtful or sizes in found[launch.kernel]):
                found[launch.kernel].append(sizes)
        return found

    def _unspecialised(self, like: Specialisation) -> TracedKernel | None:
        node = like.prim_func.function.node
        if node not in self._generic:
            self._generic[node] = self._with_unknown_arguments(like)
        generic = self._generic[node]
        return self.kernel(generic) if generic else None

    def _with_unknown_arguments(self, like: Specialisation) -> Specialisation | None:
        factory, made = like.factory.function, self.dsl.prim_funcs
        earlier = len(made)
        if factory:
            entries.enter(self.machine, factory, factory, [], entries.unknown_arguments(self.machine, factory), True)
        built = next((each for each in made[earlier:] if each.function.node is like.prim_func.function.node), None)
        return Specialisation(built, like.options, built.activation) if built else None

    def _is_local(self, specialisation: Specialisation) -> bool:
        compiled_at = specialisation.options.site
        return self.source in (specialisation.prim_func.function.source, compiled_at and compiled_at.source)

    @cached_property
    def kernels(self) -> list[TracedKernel]:
        """The Ascend kernels that this file defines or compiles, one for each specialisation.

        The unspecialised kernel is among them when nothing calls its factory, or when the calls leave code unseen.
        """
        own = _chosen(filter(self._is_local, self.dsl.specialisations.values()))
        called = {each.prim_func.function.node for each in self._from_callers if not each.generic}
        own = [each for each in own if each.call_site or not each.generic or each.prim_func.function.node not in called]
        start = self.machine.steps
        kernels: list[TracedKernel] = []
        for candidates in _by_definition([*own, *self._from_callers]):
            traced = self._trace(candidates, start)
            is_called = not all(each.generic for each in candidates)
            if is_called and _leave_code_unseen(traced) and (unspecialised := traced[0].trace_unspecialised()):
                traced.append(unspecialised)
            kernels += traced
        return [kernel for kernel in kernels if kernel.toolchain.dialect is not Dialect.GPU]

    def _trace(self, specialisations: list[Specialisation], start: int) -> list[TracedKernel]:
        """The first is traced whatever the budget."""
        budget = limits.STEPS_FOR_KERNELS + self.machine.declared_cases * limits.STEPS_PER_VARIANT
        traced: list[TracedKernel] = []
        own_start, cases = self.machine.steps, limits.CASES + self.machine.declared_cases
        for each in specialisations:
            site = each.call_site or each.prim_func.function.site
            if traced and self.machine.steps - start > budget:
                self.machine.cut_off(Dropped.SPECIALISATION, budget, site)
            elif len(traced) >= cases and self.machine.steps - own_start > limits.STEPS_FOR_MORE_CASES:
                self.machine.cut_off(Dropped.SPECIALISATION, len(traced), site)
            else:
                traced.append(self.kernel(each))
        return traced

    @property
    def cutoffs(self) -> list[Cutoff]:
        """Where a budget ended the work, in this file or another. Tracing has budgets too, so it is done first."""
        _ = self.kernels
        return list(self.machine.cutoffs)

    def analysis(self, analyse: Callable[[Program], Result]) -> Result:
        """What `analyse` makes of this program, worked out once."""
        if analyse not in self._analyses:
            self._analyses[analyse] = analyse(self)
        return cast(Result, self._analyses[analyse])


class ObservedProgram(Program):
    """Becomes a file's model in place of its evaluation: `machine` has recorded a real run, which built `traced`."""

    def __init__(self, document: Document, machine: Machine, traced: dict[Specialisation, TracedKernel]) -> None:
        self.document, self.source, self.settings = document, document.source, document.settings
        self.machine, self.dsl, self.tensors = machine, Dsl.of(machine), Tensors.of(machine)
        self._kernels, self._analyses, self._from_callers = traced, {}, []
        self.kernels = list(traced.values())
        document.assume(_build, self)


def _by_definition(specialisations: Iterable[Specialisation]) -> Iterable[list[Specialisation]]:
    groups: dict[ast.AST, list[Specialisation]] = defaultdict(list)
    for each in specialisations:
        groups[each.prim_func.function.node].append(each)
    return groups.values()


def _chosen(specialisations: Iterable[Specialisation]) -> list[Specialisation]:
    """Of each kernel, those that a script or a test builds, or else the best of the generic ones."""
    groups = _by_definition(each for each in specialisations if not each.expects_failure)
    return [each for group in groups for each in [each for each in group if not each.generic] or _most_informed(group)]


def _leave_code_unseen(kernels: list[TracedKernel]) -> bool:
    taken = set().union(*[kernel.arms_taken for kernel in kernels])
    return any(kernel.arms_skipped - taken for kernel in kernels)


def _most_informed(generic: list[Specialisation]) -> list[Specialisation]:
    """Those that have compile options and the most known arguments."""
    compiled = [each for each in generic if each.options.how] or generic
    most = max(len(each.known_arguments) for each in compiled)
    return [each for each in compiled if len(each.known_arguments) == most]


def _build(document: Document) -> Program | None:
    return Program(document) if may_concern_ascend(document) else None


def program_of(document: Document) -> Program | None:
    """None for a file that cannot concern an Ascend kernel. The file must parse."""
    return document.model(_build)
