"""The ways to make a script's body, from the most faithful to the least."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.imports import Importer
from tl_lint.python.syntax.names import read_names
from tl_lint.readers.tilelang.specialisation import CompiledKernel

from ..common.results import Refusal
from .advice import settings_for
from .assembly import Parts, assemble
from .case import Case, NeedsNpu, Unrecoverable, top_level_lines
from .checks import Check, find_checks
from .lines import Line
from .make_kernel import KernelFunction
from .numpy_reference import respell
from .recording import Step
from .retarget import NPU_ONLY_MARK, Retargeting
from .selection import Selection
from .sources import Sources
from .synthetic import MadeUpCase, tuner_options
from .top_level import divided
from .verification import describe, rewrite_checks

_LAUNCHES_TRIED = 4  # from one place: the first ones may be warm-ups that nothing checks


class Draft(NamedTuple):
    body: str
    inputs: str  # where they come from
    reference: str | None
    obstacle: Unrecoverable | None = None  # to a reference


def best_draft(selection: Selection, values: Mapping[str, object]) -> Draft:
    launches = _candidates(selection.launches)
    site = launches[0].site if launches else selection.specialisation.call_site or selection.kernel.site
    obstacle = Unrecoverable(
        "nothing compares the kernel's result with a reference"
        if launches
        else "the script never launches this kernel",
        site,
    )
    if checked := _checked_launch(selection, launches):
        try:
            draft = _Drafter(selection).from_script(*checked)
            return draft if draft.reference else draft._replace(obstacle=obstacle)
        except NeedsNpu as error:
            obstacle = error
        except Unrecoverable as error:
            reason = f"this check cannot be carried over: {error.reason}"
            help_ = "a check of each launch by itself, or --kernel or --case to choose another"
            raise Refusal.at(checked[1][-1].step.site, reason, help_) from None
    if "ref_prog" in tuner_options(selection) and not launches:
        try:
            return _Drafter(selection).made_up(values, with_tuner=True)
        except Unrecoverable as error:
            obstacle = error
    try:
        if launches:
            return _Drafter(selection).from_script(launches[0], ())._replace(obstacle=obstacle)
    except Unrecoverable:
        pass
    try:
        return _Drafter(selection).made_up(values, with_tuner=False)._replace(obstacle=obstacle)
    except Unrecoverable as error:
        named = re.match(r"\s*(\w+)\s*(:[^=]+)?=", error.site.source.lines[error.site.line - 1])
        raise Refusal.at(
            error.site, f"the kernel depends on this, and {error.reason}", named and settings_for([named[1]])
        ) from None


def _candidates(launches: Sequence[Step]) -> list[Step]:
    places: dict[tuple[object, ...], list[Step]] = defaultdict(list)
    for step in launches:
        places[tuple(step.node_in(each) for each in step.activation.stack())].append(step)
    tried = {step.time for steps in places.values() for step in (*steps[:_LAUNCHES_TRIED], steps[-1])}
    return [step for step in launches if step.time in tried]


def _checked_launch(selection: Selection, launches: Sequence[Step]) -> tuple[Step, list[Check]] | None:
    """The first that is compared with a reference, or else the first with any check."""
    weaker = None
    for step in launches:
        checks = find_checks(selection, step)
        if any(each.compares for each in checks):
            return step, [*checks, *_of_repeats(selection, step, checks, launches)]
        weaker = weaker or (checks and (step, checks))
    return weaker or None


def _of_repeats(selection: Selection, first: Step, checks: Sequence[Check], launches: Sequence[Step]) -> list[Check]:
    """The checks of the launches that the same code makes further down, which belong to the same case."""
    home = next(each for each in first.activation.stack() if all(check.step.node_in(each) for check in checks))
    found = {check.step.site.node: check for check in checks}
    known, line = len(found), getattr(first.node_in(home), "lineno", 0)
    for step in (each for each in launches if each.time > first.time):
        node = step.node_in(home)
        if node is None or (node is first.node_in(home)):
            break
        if node.lineno > line:
            line = node.lineno
            for check in find_checks(selection, step):
                if check.step.node_in(home):
                    found.setdefault(check.step.site.node, check)
    return [*found.values()][known:]


class _Drafter:
    def __init__(self, selection: Selection) -> None:
        self.selection, self.sources = selection, Sources(Importer.of(selection.program.machine).by_scope.values())
        self.retargeting = Retargeting(selection, self.sources)
        self.function = KernelFunction(selection.kernel, self.sources)

    def from_script(self, launch: Step, checks: Sequence[Check]) -> Draft:
        self._route_to_simulator()
        comparing = [check for check in checks if check.compares]
        in_numpy = [respell(check, launch, self.selection.recorder, self.sources) for check in comparing]
        rewrite_checks(checks, self.sources)
        case = Case(self.retargeting, launch, checks)
        self._require_one_kernel_at_site(case)
        try:
            body = self._assemble(case.source, case.lines, bool(comparing))
        except Refusal as refusal:
            if checks:
                raise
            raise Unrecoverable(refusal.reason, launch.site) from None
        if len(re.findall(r"\bSIMULATED_KERNEL\b", body)) < 3:  # its definition, `main`, and the case
            raise Unrecoverable("the kernel is reached in a way that cannot be routed to the simulator", launch.site)
        calls = (each.call_site for each in launch.activation.stack())
        script, home = [launch.site, *filter(None, calls)][-1].source.path, launch.site.source.path
        inputs = f"as {script.name} builds them for the launch at line {launch.site.line}"
        inputs += f" of {home.name}" * (home != script)
        if not comparing:
            return Draft(body, inputs, None)
        computed = "NumPy in float32" if all(in_numpy) else "the original's own, on the CPU"
        return Draft(body, inputs, f"{computed}, compared by {' and '.join(dict.fromkeys(map(describe, comparing)))}")

    def made_up(self, values: Mapping[str, object], with_tuner: bool) -> Draft:
        case = MadeUpCase(self.selection, self.sources, values, with_tuner)
        lines = [*top_level_lines(self.sources, case.source), *(Line(each, wanted=True) for each in case.statements)]
        body = self._assemble(case.source, lines, with_tuner)
        is_supplied = with_tuner and "supply_prog" in tuner_options(self.selection)
        inputs = "from the autotuner's `supply_prog`" if is_supplied else "small random values, and zeros for indexes"
        return Draft(
            body, inputs, "the autotuner's `ref_prog` on the CPU, compared by its tolerance" if with_tuner else None
        )

    def _sites(self) -> list[Site]:
        """The calls that give the compiled kernel."""
        spec, recorder = self.selection.specialisation, self.selection.recorder
        first = spec.call_site if spec.options.how == "jit" else spec.options.site
        if not first or not isinstance(first.node, ast.Call):
            return []
        callee = ast.unparse(first.node.func)
        repeats = [
            Site(activation.source, bound.after)
            for activation, bounds in recorder.bindings.items()
            for bound in bounds
            if isinstance(bound.value, CompiledKernel) and bound.value.specialisation is spec
            if isinstance(bound.after, ast.Call) and ast.unparse(bound.after.func) == callee
        ]
        return list(dict.fromkeys([first, *repeats]))

    def _route_to_simulator(self) -> None:
        for source, node in self._sites():
            self.sources[source].replace(node, self.sources.runtime_name(source, "SIMULATED_KERNEL"))

    def _require_one_kernel_at_site(self, case: Case) -> None:
        spec, sites, launch = self.selection.specialisation, self._sites(), case.launch
        for time, other in self.selection.recorder.launches.items():
            step = launch._replace(site=other.site, activation=other.activation)
            is_alongside = launch.time < time < case.last.time and step.node_in(case.innermost) is launch.node_in(
                case.innermost
            )
            if (
                (time in case.launches or is_alongside)
                and other.kernel is not spec
                and {other.kernel.call_site, other.kernel.options.site} & set(sites)
            ):
                raise Unrecoverable(f"one case needs `{spec.name}` with several sets of arguments", sites[0])

    def _assemble(self, entry: SourceFile, lines: Sequence[Line], is_verified: bool) -> str:
        is_home = entry is self.function.source
        reads = read_names(ast.parse(self.function.text).body) if is_home else set()
        seen = self.function.prim_func.function.scope.module
        closure = self.function.prim_func.closure.names
        values = {name: value for name, value in closure.items() if is_home and name in seen.names}
        top_level = divided(lines, sorted(reads), lambda name: self.sources.literal(entry, values.get(name)))
        parts = Parts(self.selection.kernel, self.function.text, entry, top_level, is_verified)
        body = assemble(self.selection.document, self.sources, parts)
        if mark := NPU_ONLY_MARK.search(body):
            site = self.retargeting.npu_only[int(mark[1])]
            raise NeedsNpu(f"`{ast.unparse(site.node)}` needs an NPU", site)
        return body
