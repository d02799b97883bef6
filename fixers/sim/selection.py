"""Evaluates a script, and chooses the kernel to simulate."""

from functools import cached_property

from tl_lint.base.workspace import Document
from tl_lint.ir.symbolic import Expr, Kind
from tl_lint.python.trace import Activation
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.program import Program
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.torch.records import Launch
from tl_lint.targets.toolchain import Dialect

from ..common.results import Refusal
from .advice import setting_for
from .cases import launches_of_case
from .dataflow import Dataflow
from .recording import Recorder, Step


class Selection:
    """The first case that the script runs, or the one that `case` names, of the kernel `name` if that is given."""

    def __init__(self, document: Document, name: str | None, case: str | None = None) -> None:
        self.document, self.case = document, case
        self.recorder = Recorder(new_machine(document))
        self.program = Program(document, self.recorder.machine)
        every = [each for each in self.program.specialisations if not each.expects_failure]
        self.names = list(dict.fromkeys(each.name for each in every))
        if not every:
            raise Refusal("no TileLang kernel (`@T.prim_func`) is defined or compiled here", document.path, 1)
        named = [each for each in every if name is None or name in names_of(each)]
        if not named:
            reason = f"there is no kernel named `{name}`"
            raise Refusal(reason, document.path, 1, f"--kernel with one of: {', '.join(self.names)}")
        self.specialisation = min(named, key=self._rank)
        self._chosen: list[Step] | None = None
        if case is not None:
            self._choose(case)
        self.kernel = self.program.kernel(self.specialisation)
        if (dialect := self.kernel.toolchain.dialect) is not Dialect.FORK:
            reason = f"`{self.kernel.name}` is written for the {dialect.value} dialect, not tilelang-ascend"
            if dialect is Dialect.MAINLINE_950:
                reason += ": its source lacks the `call` function that a simulator script launches. Try `tl-lint run`"
            other = next((each for each in self.names if each != self.kernel.name), None)
            raise Refusal.at(self.kernel.site, reason, other and f"--kernel {other}")

    def _choose(self, case: str) -> None:
        if not self._launches_by_name:
            reason = f"the script never launches `{self.specialisation.name}`, so it has no cases"
            raise Refusal(reason, self.document.path, 1, setting_for("in place of --case", self.specialisation))
        self._chosen = launches_of_case(self.recorder, self._launches_by_name, case)
        assert isinstance(self._chosen[0].callee, Specialisation)
        self.specialisation = self._chosen[0].callee

    @property
    def _launches_by_name(self) -> list[Step]:
        """Those of the chosen factory, whatever its arguments."""
        return [step for step in self._sound_launches if getattr(step.callee, "name", "") == self.specialisation.name]

    def _rank(self, specialisation: Specialisation) -> tuple[bool, bool, bool, int]:
        """Ties go to the one that was compiled first."""
        is_launched = bool(self._launches_of(specialisation))
        known = len(specialisation.known_arguments) - len(specialisation.arguments) if specialisation.generic else 0
        return specialisation.generic, not is_launched, specialisation.options.how is None, -known

    def _launches_of(self, specialisation: Specialisation) -> list[Step]:
        return [step for step in self._sound_launches if step.callee is specialisation]

    @cached_property
    def _sound_launches(self) -> list[Step]:
        launches = self.recorder.launches
        steps = (step for step in self.recorder.steps_taken if step.time in launches)
        return [step for step in steps if not step.activation.generic and not launches[step.time].expects_failure]

    @property
    def launches(self) -> list[Step]:
        return self._chosen or self._launches_of(self.specialisation)

    @property
    def first_launch(self) -> Launch | None:
        return next((self.recorder.launches[step.time] for step in self.launches), None)

    @property
    def case_activation(self) -> Activation:
        """Where the kernel is first launched, or else built."""
        return next((step.activation for step in self.launches), self.specialisation.factory)

    @property
    def symbolic_sizes(self) -> list[Expr]:
        extents = (each for tensor in self.kernel.tensors for each in tensor.shape or () if isinstance(each, Expr))
        return list({Expr.of(size): None for extent in extents for size in extent.variables if size.kind is Kind.SIZE})

    @cached_property
    def dataflow(self) -> Dataflow:
        return Dataflow(self.program, self.recorder)


def names_of(specialisation: Specialisation) -> set[str]:
    """Its factory's, its builder's and its prim_func's."""
    prim_func = specialisation.prim_func
    return {specialisation.name, prim_func.activation.name, prim_func.function.name}
