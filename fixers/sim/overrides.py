"""`--set NAME=VALUE`: edits the place where a size is decided, so that kernel, inputs and reference all follow.

Candidate edits are tried on a copy of the source and evaluated again. One is accepted only if the size then has the
value, and the launch's tensors still fit the kernel. No edit moves a line.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import prod

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document, Workspace
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.symbolic import Expr
from tl_lint.python.objects import Instance
from tl_lint.python.scope import MISSING
from tl_lint.python.values import is_known
from tl_lint.readers.torch.tensor import known_tensor

from ..common.results import Refusal
from .advice import setting_for
from .editing import Rewriter
from .recording import Step
from .selection import Selection
from .set_sites import Change, SetSites
from .syntax import holder

_TRIALS = 80
_FREE = object()  # a symbolic size or a scalar, when the script has no launch to fix it


def with_values(selection: Selection, kernel: str | None, values: Mapping[str, object]) -> Selection:
    """One value may be illegal until another is set, so those that fail are tried again."""
    search = _Search(selection, kernel)
    for name, value in values.items():
        _check_name(selection, name, value)
    if selection.specialisation.generic:
        search.call_factory(values)
    if len(values) > 1:
        search.accept([change for name, value in values.items() for change in search.named(name, value)], values)
    pending = dict(values)
    while pending:
        done = {name: value for name, value in values.items() if name not in pending}
        found = next((name for name, value in pending.items() if search.set(name, value, done)), None)
        if found is None:
            raise search.refusal(*next(iter(pending.items())))
        del pending[found]
    return search.selection


def observed(selection: Selection, name: str) -> object:
    """What the name stands for in the chosen case. MISSING if nothing."""
    spec, recorder = selection.specialisation, selection.recorder
    step = selection.launches[0] if selection.launches else None
    launch = selection.first_launch
    value = (spec.prim_func.closure.names | spec.prim_func.activation.arguments | spec.arguments).get(name, MISSING)
    for size in selection.symbolic_sizes:
        if name == str(size) or (isinstance(value, Expr) and value == size):
            return launch.sizes.get(size.var) if launch and size.var else _FREE
    if any(each.name == name for each in spec.prim_func.parameters if isinstance(each, ScalarParameter)):
        return next((given for each, given in launch.bound if each.name == name), None) if launch else _FREE
    if name in spec.arguments or name in spec.prim_func.activation.arguments or (value is not MISSING and not step):
        return value
    own = spec.prim_func.function.scope.owner(name)
    if own and own.parent:
        return value
    time = step.time if step else recorder.machine.now()
    for activation in selection.case_activation.stack():
        bound = [each for each in recorder.bindings[activation] if each.time < time]
        named = [each.value for each in bound if each.target == name]
        parsed = [
            each.value.members for each in bound if isinstance(each.value, Instance) and name in each.value.members
        ]
        if named or parsed or name in activation.arguments:
            return named[-1] if named else parsed[-1][name] if parsed else activation.arguments[name]
    return value


def _check_name(selection: Selection, name: str, value: object) -> None:
    current, spec = observed(selection, name), selection.specialisation
    site = spec.call_site or selection.kernel.site
    if current is MISSING:
        names = [*spec.arguments, *map(str, selection.symbolic_sizes)]
        flag = f"--set with one of: {', '.join(names)}" if names else None
        raise Refusal.at(
            site, f"`{selection.kernel.name}` and the code that calls it have nothing named `{name}`", flag
        )
    if type(current) is int and type(value) is not int:
        raise Refusal.at(
            site,
            f"`{name}` is the integer {current}, and {value!r} is not an integer",
            f"--set {name}={current}, or another integer",
        )


def misfits(selection: Selection) -> list[tuple[Buffer, tuple[object, ...]]]:
    """The parameters for which the launch passes a tensor of another size, with that tensor's shape."""
    found: list[tuple[Buffer, tuple[object, ...]]] = []
    if launch := selection.first_launch:
        for parameter, value in launch.bound:
            tensor = known_tensor(value)
            if isinstance(parameter, Buffer) and tensor and tensor.shape and parameter.shape:
                declared = [
                    launch.sizes.get(each.var, each) if isinstance(each, Expr) and each.var else each
                    for each in parameter.shape
                ]
                sizes = [[each for each in shape if isinstance(each, int)] for shape in (declared, tensor.shape)]
                is_static = len(sizes[0]) == len(declared) and len(sizes[1]) == len(tensor.shape)
                if is_static and prod(sizes[0]) != prod(sizes[1]):
                    found.append((parameter, tensor.shape))
    return found


class _Search:
    def __init__(self, selection: Selection, kernel: str | None) -> None:
        self.selection, self.kernel = selection, kernel
        self.rejection: Site | None = None  # the assertion or `raise` that a candidate ran into
        self.misfit: tuple[Buffer, tuple[object, ...]] | None = None

    def call_factory(self, values: Mapping[str, object]) -> None:
        function = self.selection.specialisation.factory.function
        if (
            function
            and function.scope.parent is None
            and not function.owner
            and function.source is self.selection.document.source
        ):
            given = [f"{each.arg}={values[each.arg]!r}" for each in function.parameters if each.arg in values]
            end = len(function.source.text)
            self.kernel = self.kernel or function.name
            call = Change(function.source, end, end, f"\n{function.name}({', '.join(given)})\n")
            self.selection = self._evaluate([call]) or self.selection

    def named(self, name: str, value: object) -> list[Change]:
        return SetSites(self.selection, name, observed(self.selection, name), value).named_constants()

    def set(self, name: str, value: object, done: Mapping[str, object]) -> bool:
        current = observed(self.selection, name)
        if current is _FREE or _same(current, value):
            return True
        goal = {**done, name: value}
        sites = SetSites(self.selection, name, current, value)
        if self.accept(sites.named_constants(), goal):
            return True
        arguments = self.selection.specialisation.known_arguments
        twins = {other: given for other, given in arguments.items() if other != name and _same(given, current)}
        constants = [[each] for each in islice(sites.equal_constants(), _TRIALS)]
        candidates = [
            *((changes, twins | goal) for changes in constants),
            *(([each], goal) for each in sites.named_assignments()),
            *((changes, goal) for changes in constants if twins),
        ]
        return any(self.accept(*each) for each in candidates) or self._set_in_several_places(sites, constants, goal)

    def _set_in_several_places(
        self, sites: SetSites, constants: list[list[Change]], goal: Mapping[str, object]
    ) -> bool:
        """The size is written out separately for the kernel and for its tensors."""
        for start in (sites.named_constants(), sites.factory_argument(), *constants):
            best = self._reaching(start, goal)
            if best is None:
                continue
            changes, left = start, len(misfits(best))
            for more in constants:
                better = self._reaching([*changes, *more], goal) if more[0] not in changes and left else None
                if better and len(misfits(better)) < left:
                    changes, left = [*changes, *more], len(misfits(better))
            return self.accept(changes, goal)
        return False

    def accept(self, changes: Sequence[Change], goal: Mapping[str, object]) -> bool:
        trial = self._reaching(changes, goal)
        if trial is None:
            return False
        if len(misfits(trial)) > len(misfits(self.selection)):
            self.misfit = misfits(trial)[-1]
            return False
        self.selection = trial
        return True

    def _reaching(self, changes: Sequence[Change], goal: Mapping[str, object]) -> Selection | None:
        trial = self._evaluate(changes) if changes else None
        if trial is None:
            return None
        known = {site.line for site, _ in _failures(self.selection)}
        failures = [(site, is_fatal) for site, is_fatal in _failures(trial) if site.line not in known]
        self.rejection = self.rejection or next((site for site, _ in failures), None)
        if any(is_fatal for _, is_fatal in failures):
            return None
        if (
            bool(trial.launches) != bool(self.selection.launches)
            or trial.specialisation.generic > self.selection.specialisation.generic
        ):
            return None
        values = {name: observed(trial, name) for name in goal}
        return trial if all(_same(values[name], goal[name]) or values[name] is _FREE for name in goal) else None

    def _evaluate(self, changes: Sequence[Change]) -> Selection | None:
        document = self.selection.document
        overlay = dict(document.workspace.overlay)
        for source in {change.source for change in changes}:
            rewriter = Rewriter(source)
            for change in changes:
                if change.source is source:
                    rewriter.insert_or_replace(change.start, change.end, change.text)
            overlay[source.path] = rewriter.between(0, len(source.text))
        overlay.setdefault(document.path, document.source.text)
        workspace = Workspace(overlay)
        try:
            changed = Document(workspace.read(document.path), document.settings, workspace)
            return Selection(changed, self.kernel, self.selection.case)
        except (Refusal, SyntaxError):
            return None

    def refusal(self, name: str, value: object) -> Refusal:
        if self.rejection:
            reason = f"with {name}={value!r} the script stops here: `{self.rejection.text.splitlines()[0]}`"
            flag = setting_for("for the sizes that it must agree with, too", self.selection.specialisation, but=name)
            return Refusal.at(self.rejection, reason, flag)
        site = self.selection.launches[0].site if self.selection.launches else self.selection.kernel.site
        reason = f"`{name}` cannot be set to {value!r} everywhere that it is used"
        if self.misfit:
            buffer, passed = self.misfit
            reason += f": `{buffer.name}` would have shape {buffer.shape}, and get a tensor of shape {passed}"
        flag = setting_for("for the size that it is worked out from", self.selection.specialisation, but=name)
        return Refusal.at(site, reason, flag)


def _same(first: object, second: object) -> bool:
    as_tuples = [tuple(each) if isinstance(each, list) else each for each in (first, second)]
    return (
        is_known(first)
        and is_known(second)
        and as_tuples[0] == as_tuples[1]
        and isinstance(first, bool) == isinstance(second, bool)
    )


def _failures(selection: Selection) -> Iterator[tuple[Site, bool]]:
    """Each with whether it ends the script before the launch. The evaluator itself carries on at the top level."""
    recorder = selection.recorder
    asserted = [(site, activation) for site, test, activation in recorder.machine.assertions if test is False]
    for site, activation in (*asserted, *recorder.machine.raises):
        *_, root = activation.stack()
        is_certain = all(each.taken is not None for each in activation.decisions)
        failing = Step(0, "", (), {}, site, activation).node_in(root)
        launching = selection.launches[0].node_in(root) if selection.launches else None
        if not activation.generic and failing:
            statement = holder(root.source.tree.body, failing)
            is_earlier = statement and launching and (statement.end_lineno or 0) < launching.lineno
            yield site, bool(is_certain and is_earlier and not isinstance(statement, ast.Try))
