"""One run of a script: its kernels, its launches and what they showed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, NoReturn, ParamSpec, TypeVar

import torch

from tl_lint.base.errors import UsageError, describe_fault
from tl_lint.base.findings import Finding, Severity
from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.engine.config import Configurations
from tl_lint.python.objects import Function
from tl_lint.python.trace import Activation
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.tilelang.build import build_kernel
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.specialisation import PrimFunc, Specialisation
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.torch.records import Launch
from tl_lint.rules import all_rules
from tl_lint.runtime.execution.results import Watch
from tl_lint.runtime.host.code import Scripts
from tl_lint.runtime.host.devices import Devices, unobserved
from tl_lint.runtime.host.findings import Ledger
from tl_lint.runtime.host.lifting import Bridge, Proxy
from tl_lint.runtime.host.mirror import Mirror
from tl_lint.runtime.host.mismatches import Explanation, Mismatches

Given = ParamSpec("Given")
Answer = TypeVar("Answer")
ProgressBar = Callable[[str], AbstractContextManager[Callable[[float], None] | None]]


class NotModelled(RuntimeError):
    """Raised in the script. The run has recorded it, so catching it hides nothing."""


class CompileError(RuntimeError):
    """Stands for the compiler's own error, where a test expects one."""


class Result(NamedTuple):
    launches: int
    findings: list[Finding]
    unsupported: list[tuple[Site, str]]
    mismatches: list[Explanation]
    faults: list[str]  # of tl-lint itself, or of its configuration: the findings may be incomplete
    sources: Mapping[Path, SourceFile]

    @property
    def has_errors(self) -> bool:
        return any(each.severity is Severity.ERROR for each in self.findings)


class Session:
    def __init__(
        self,
        configurations: Configurations,
        watches: Sequence[Watch] = (),
        progress: ProgressBar = lambda _: nullcontext(),
    ) -> None:
        self.watches, self.progress = watches, progress
        self.settings = configurations.for_folder(Path.cwd()).settings
        self.scripts = Scripts()
        self.machine = new_machine(Document(SourceFile(Path.cwd() / "<script>", "")))
        self.ledger = Ledger(configurations, self.scripts.workspace)
        self.mirror = Mirror(self.machine, self.scripts)
        self.stack = self.mirror.stack
        self.bridge = Bridge(self.machine, self.scripts, self.stack.locate, self.refuse)
        self.mismatches = Mismatches(self._place_of_real_check)
        self._faults: dict[str, None] = {}
        self.devices = Devices(self.guarded(self.mirror.observe), self.guarded(self.mismatches.observe))
        self.launches = 0
        self.refused: list[Launch] = []  # by the launcher, with an exception
        self._traced: dict[Specialisation, TracedKernel] = {}
        self._unsupported: dict[tuple[Site, str], None] = {}
        self._has_timed = False

    def _place_of_real_check(self) -> Site | None:
        site = self.stack.locate()
        return None if self.stack.expects_failure() else site

    def guarded(self, check: Callable[Given, Answer]) -> Callable[Given, Answer | None]:
        """A bug in a check of ours must not reach the script as an exception. It is told when the run ends."""

        def attempt(*args: Given.args, **keywords: Given.kwargs) -> Answer | None:
            try:
                return check(*args, **keywords)
            except UsageError as error:  # in the configuration of a file that the script has imported
                self._faults[str(error)] = None
            except Exception as error:
                self._faults[f"a check {describe_fault(error)}"] = None
            return None

        return attempt

    def refuse(self, what: str) -> NoReturn:
        """For a part of a library that has no stand-in."""
        self.stop(self.stack.locate(), f"{what} is not modelled")

    def stop(self, site: Site, reason: str) -> NoReturn:
        self._unsupported[site, reason] = None
        raise NotModelled(f"{site.source.path.name}:{site.line}: {reason}") from None

    def doubt_results(self, kernel: TracedKernel, findings: Sequence[Finding]) -> None:
        """A run cannot pass if only the compiler's version decides whether its numbers are right."""
        garbling = {rule.code for rule in all_rules() if rule.garbles}
        for each in findings:
            if each.code in garbling and each.severity is Severity.WARNING:
                site = next((op.site for op in kernel.ops if op.site.line == each.span.line), kernel.site)
                reason = (
                    f"the result depends on the compiler's version ({each.code}), and `tilelang-version` is not set"
                )
                self._unsupported[site, reason] = None

    def note_timing(self) -> None:
        if not self._has_timed:
            self._has_timed = True
            print("tl-lint: note: kernels run on the CPU here, so no time is a device time", file=sys.stderr)

    def prim_func(self, live: FunctionType, outer_names: Mapping[str, object]) -> PrimFunc:
        """`outer_names` are those of the frame that defines it: an annotation that is a string may need them."""
        with unobserved():
            self.stack.locate()
            is_postponed = any(isinstance(each, str) for each in live.__annotations__.values())
            function = self.bridge.function(live, outer_names if is_postponed else None)
            if function is None:
                self.refuse("a kernel whose source is in no file")
            evaluated = {name: each for name, each in live.__annotations__.items() if isinstance(each, Proxy)}
            return PrimFunc(self.machine, function, self.bridge.lift_keywords(evaluated))

    def eager_func(self, function: Function, arguments: Mapping[str, Any]) -> PrimFunc:
        """For a `jit` function that is itself the kernel. `arguments` are by name, and may give `T.const` sizes."""
        from tl_lint.readers.tilelang.mainline.eager import Geometry, specialise

        def measure(name: str, _rank: int) -> Geometry:
            tensor = arguments.get(name)
            return (tuple(tensor.shape), tensor.stride()) if isinstance(tensor, torch.Tensor) else (None, None)

        with unobserved():
            self.stack.locate()
            return specialise(self.machine, function, self.bridge.lift_keywords(arguments), measure)

    def read(
        self, prim_func: PrimFunc, options: Options, factory: Activation | None = None
    ) -> tuple[TracedKernel, list[Finding]]:
        """The kernel, as `check` reads it, and what the rules say of it."""
        with unobserved():
            specialisation = Specialisation(prim_func, options, factory or prim_func.activation)
            self.machine.document = self.ledger.document(prim_func.function.source)
            self._traced[specialisation] = kernel = build_kernel(self.machine, specialisation)
            return kernel, self.guarded(self.ledger.of_kernel)(self.machine, kernel) or []

    def finish(self, script_failed: bool) -> Result:
        self.stack.release()
        for launch in self.refused:  # a script that carries on to succeed has dealt with the refusal
            launch.expects_failure |= not script_failed
        self.ledger.add(self.guarded(self.ledger.of_host)(self.machine, self.scripts.sources, self._traced) or [])
        with unobserved():
            mismatches = self.guarded(self.mismatches.explanations)(script_failed) or []
        findings, sources = self.ledger.findings, self.ledger.sources
        return Result(self.launches, findings, list(self._unsupported), mismatches, list(self._faults), sources)
