"""`audit --set`: each kernel of a file, built for every combination of some values, and ranked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from math import inf
from typing import NamedTuple

from tl_lint.apps.audit.constants import assignments_seen, with_constants
from tl_lint.apps.audit.record import Audit, audit_of
from tl_lint.apps.output.progress import estimating_bar
from tl_lint.apps.output.text import display_path
from tl_lint.base.errors import UsageError
from tl_lint.base.findings import Finding, Severity
from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.engine.check import check_document
from tl_lint.engine.selection import Selection
from tl_lint.ir.symbolic import variables_of
from tl_lint.readers.program import ObservedProgram, program_of
from tl_lint.readers.respecialising import NotBuilt, building_calls, last_failure, parameters_of, respecialise
from tl_lint.readers.subjects import kernel_variants, kernels
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.rules import all_rules
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.hardware import CUBE_CORES

Values = dict[str, object]


class Trial(NamedTuple):
    """One combination."""

    values: Values
    audit: Audit  # with no figures if the kernel was not built
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None  # why it was not built

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    @property
    def is_usable(self) -> bool:
        return not self.refusal and self.audit.fits is not False and not self.count(Severity.ERROR)


class Sweep(NamedTuple):
    trials: list[Trial]  # in the order of the values
    calls: int  # the specialisations that the code makes itself, of which one gave the other arguments

    def ranked(self) -> list[Trial]:
        costs = [trial.audit.cost for trial in self.trials if trial.audit.cost]
        return sorted(self.trials, key=partial(_demerits, all(cost.active_cores is not None for cost in costs)))


def _demerits(knows_cores: bool, trial: Trial) -> tuple[float, ...]:
    audit, cost = trial.audit, trial.audit.cost
    if cost and knows_cores:
        cores = sum((cost.active_cores or {}).values())
    else:  # as on A5, whose count is not published
        cores = min((cost and cost.blocks.value) or 0, CUBE_CORES)
    scalar, dma = (cost.gm_scalar_accesses.most, cost.dma_transactions.most) if cost else (None, None)
    return (
        bool(trial.refusal),
        not trial.is_usable,
        (True, None, False).index(audit.fits),
        _fullest(audit) if audit.fits is False else 0,
        trial.count(Severity.ERROR),
        trial.count(Severity.WARNING),
        scalar if isinstance(scalar, int) else inf,
        dma / (cores or 1) if isinstance(dma, int) else inf,
        -cores,
        audit.tail_share() or 0,
        _fullest(audit),
    )


def _fullest(audit: Audit) -> float:
    return max((fill.needed / fill.capacity for fill in audit.usage.values()), default=0)


class Tunable:
    """A kernel as it is written, with the names that can be set for it."""

    def __init__(self, variants: list[TracedKernel]) -> None:
        self._first = first = variants[0]
        self.name, self.arguments, self._document = first.name, first.arguments, first.document
        self.path, self.definition = first.document.path, _definition(first)
        self._calls = sum(not each.specialisation.generic for each in variants)
        calls = building_calls(first.specialisation)
        self.parameters = list(dict.fromkeys(name for call in calls for name in parameters_of(*call)))
        sites = [*(function.site for function, _ in calls), first.site]
        scopes = [self._document.source.tree, *(site.node for site in sites if site.source is self._document.source)]
        self.constants = assignments_seen(scopes)
        shapes = (each.shape or () for each in (*first.tensors, *first.on_chip))
        symbols = {var.name for shape in shapes for extent in shape for var in variables_of(extent)}
        self.open_sizes = symbols.intersection(self.parameters) - self.arguments.keys()  # that no call gives a value
        self._bases: dict[str, TracedKernel | NotBuilt] = {}

    def takes(self, name: str) -> bool:
        return name in self.parameters or name in self.constants

    def sweep(self, choices: Mapping[str, Sequence[object]], selection: Selection) -> Sweep:
        names = list(filter(self.takes, choices))
        on_kernels = {rule.code for rule in all_rules() if rule.subjects in (kernels, kernel_variants)}
        selection = Selection(selection.enforced & on_kernels)
        rows, trials = list(product(*(choices[name] for name in names))), []
        with estimating_bar("Trying") as show_progress:
            for row in rows:
                trials.append(self._trial(dict(zip(names, row, strict=True)), selection))
                if show_progress:
                    show_progress(len(trials) / len(rows))
        return Sweep(trials, self._calls)

    def _trial(self, values: Values, selection: Selection) -> Trial:
        arguments = {name: value for name, value in values.items() if name in self.parameters}
        constants = {name: value for name, value in values.items() if name not in arguments}
        text = with_constants(self._document.source, self.constants, constants)
        if text not in self._bases:
            self._bases[text] = self._base(text, arguments)
        base = self._bases[text]
        kernel = base if isinstance(base, NotBuilt) else _rebuilt(base, arguments)
        like = self._first if isinstance(base, NotBuilt) else base
        if isinstance(kernel, NotBuilt):
            audit = audit_of(like).without_figures()._replace(arguments=like.arguments | arguments)
            return Trial(values, audit, refusal=_refusal(kernel.stopped_at))
        return Trial(values, audit_of(kernel)._replace(called_at=like.call_site), _findings(kernel, selection))

    def _base(self, text: str, arguments: Values) -> TracedKernel | NotBuilt:
        """The call that asks most of the memories, or else of GM, once it has these arguments."""
        document = self._document
        if text != document.source.text:
            document = Document(SourceFile(document.path, text), document.settings, document.workspace)
        variants = _by_definition(document).get(self.definition, [])
        variants = [each for each in variants if not self._calls or not each.specialisation.generic]
        if not variants:
            program = program_of(document)
            return NotBuilt(last_failure(program.machine) if program else None)
        if len(variants) == 1:
            return variants[0]
        demands = {each: _demand(_rebuilt(each, arguments)) for each in variants}
        built = [each for each in variants if demands[each]] or variants
        # An autotuner discards the candidates that overflow.
        kept = [each for each in built if not each.specialisation.tuned or demands[each] <= (1, inf)] or built
        return max(kept, key=demands.__getitem__)


def tunables(document: Document) -> list[Tunable]:
    return [Tunable(variants) for variants in _by_definition(document).values()]


def _by_definition(document: Document) -> dict[object, list[TracedKernel]]:
    groups: dict[object, list[TracedKernel]] = {}
    for kernel in kernels(document):
        groups.setdefault(_definition(kernel), []).append(kernel)
    return groups


def _definition(kernel: TracedKernel) -> object:
    """A factory counts once, though its arguments may choose among several prim_funcs."""
    made = kernel.specialisation
    site = (
        made.factory.function.site if made.factory.function and made.factory.result is made.prim_func else kernel.site
    )
    return site.source.path, site.line


def _rebuilt(kernel: TracedKernel, arguments: Values) -> TracedKernel | NotBuilt:
    program = program_of(kernel.document)
    assert program
    program.machine.steps = 0  # each combination has a file's whole budget
    made = respecialise(program.machine, kernel.specialisation, arguments)
    return made if isinstance(made, NotBuilt) else program.kernel(made)


def _demand(kernel: TracedKernel | NotBuilt) -> tuple[float, ...]:
    if isinstance(kernel, NotBuilt):
        return ()
    sizes = (byte_size(each.dtype, each.static_size or 0) for each in kernel.tensors if each.dtype)
    return _fullest(audit_of(kernel)), sum(sizes)


def _refusal(site: Site | None) -> str:
    if site is None:
        return "the factory gives no kernel that tl-lint can read"
    return f"line {site.line} of {site.source.path.name} stops it: {site.source.text_of(site.header.span)}"


def _findings(kernel: TracedKernel, selection: Selection) -> tuple[Finding, ...]:
    """What `check` would say of the kernel, if this were its only specialisation."""
    home, program = kernel.document, program_of(kernel.document)
    assert program
    alone = Document(home.source, home.settings, home.workspace)
    ObservedProgram(alone, program.machine, {kernel.specialisation: kernel})
    outcome = check_document(alone, selection)
    if outcome.faults:
        raise UsageError(f"{display_path(home.path)}: {outcome.faults[0]}")
    return outcome.findings
