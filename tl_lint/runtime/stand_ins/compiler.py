"""`tilelang.jit`, `compile` and `lower`. Nothing is compiled: a kernel is read, and checked by the static rules."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch

from tl_lint.base.findings import Finding, Severity
from tl_lint.ir.printer import ir_lines
from tl_lint.python.trace import Activation
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.tilelang.factories import is_eager
from tl_lint.readers.tilelang.options import COMPILE_PARAMETERS, LOWER_PARAMETERS, Options
from tl_lint.readers.tilelang.specialisation import PrimFunc
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.runtime.host.launcher import Launcher, torch_dtype
from tl_lint.runtime.host.session import CompileError, Session
from tl_lint.runtime.stand_ins.graphs import Graphs
from tl_lint.runtime.stand_ins.profiling import Profiler, TensorSupplyType

_COMPILE_PARAMETERS = (*COMPILE_PARAMETERS, "platform", "verbose", "pass_configs")
_JIT_DEFAULTS = {**dict.fromkeys(_COMPILE_PARAMETERS), "target": "auto", "platform": "auto"}


class Program:
    """What `T.prim_func` gives."""

    def __init__(self, prim_func: PrimFunc) -> None:
        self.prim_func = prim_func

    def with_attr(self, *_: object) -> Program:
        return self

    with_attrs = with_attr

    def script(self, **_: object) -> str:
        return self.prim_func.function.site.text

    __str__ = script

    def show(self, **_: object) -> None:
        print(self.script())


class KernelParam(NamedTuple):
    dtype: torch.dtype | None
    shape: list[object]


class Artifact:
    """What `lower` gives."""

    def __init__(self, session: Session, kernel: TracedKernel) -> None:
        self.session, self.traced = session, kernel
        self.params = [
            KernelParam(torch_dtype(each.dtype), session.bridge.lower([*(getattr(each, "shape", None) or ())]))
            for each in kernel.parameters
        ]

    def get_kernel_source(self) -> str:
        lines = ["tl-lint run generates no C++. This is the kernel as it was read:", *ir_lines(self.traced)]
        return "".join(f"// {line}\n" for line in lines)

    kernel_source = property(get_kernel_source)


class JITKernel(Artifact):
    def __init__(self, session: Session, kernel: TracedKernel, graphs: Graphs) -> None:
        super().__init__(session, kernel)
        self._launcher, self._graphs = Launcher(session, kernel), graphs
        self.inputs = self._launcher.inputs
        self.out_idx, self.workspace_idx = kernel.outputs or [], kernel.workspaces or []
        self.adapter = self.torch_function = self
        self.latency: float | None = None
        self.ref_latency: float | None = None
        self.config: Mapping[str, object] | None = None

    def __call__(self, *args: object, **keywords: object) -> Any:
        values = self._graphs.launch(self._launcher, args, keywords)
        results = [values[at] for at in self.out_idx]
        return results[0] if len(results) == 1 else results

    def get_profiler(self, tensor_supply_type: TensorSupplyType = TensorSupplyType.Auto) -> Profiler:
        inputs = [self.params[each.position or 0] for each in self.inputs]
        return Profiler(self.session, self, inputs, tensor_supply_type)

    def get_tuner_result(self) -> dict[str, object]:
        if self.latency is None:
            raise ValueError("The kernel has not been tuned")
        return {"latency": self.latency, "config": self.config, "ref_latency": self.ref_latency}


class Compiler:
    def __init__(self, session: Session, graphs: Graphs) -> None:
        self.session, self._graphs = session, graphs

    def options(self, how: str, given: Mapping[str, object]) -> Options:
        if given.get("platform", "auto") == "auto" and (platform := os.environ.get("TL_PLATFORM")):
            given = {**given, "platform": platform}
        return Options(how, self.session.bridge.lift_keywords(given), self.session.stack.locate())

    def compile(self, *args: object, **keywords: object) -> JITKernel:
        given = dict(zip(_COMPILE_PARAMETERS, args, strict=False)) | keywords
        return self.launchable(self._checked(given.pop("func", None), self.options("compile", given)))

    def lower(self, *args: object, **keywords: object) -> Artifact:
        given = dict(zip(LOWER_PARAMETERS, args, strict=False)) | keywords
        program = given.pop("func", None) or given.pop("func_or_mod", None)
        options = self.options("lower", given)
        if contexts := Dsl.of(self.session.machine).pass_contexts:
            options.given["pass_configs"] = contexts[-1]
        return Artifact(self.session, self._checked(program, options))

    def jit(self, func: Callable[..., object] | None = None, **keywords: object) -> Any:
        options = self.options("jit", keywords)
        decorate = functools.partial(Jit, self, options, keywords)
        return decorate(func) if func else decorate

    def launchable(self, kernel: TracedKernel) -> JITKernel:
        return JITKernel(self.session, kernel, self._graphs)

    def read(
        self, program: object, options: Options, caller: Activation | None = None
    ) -> tuple[TracedKernel, list[Finding]]:
        """`caller` called the factory that made the program."""
        if not isinstance(program, Program):
            raise TypeError(f"expected a `T.prim_func`, not {type(program).__name__}")
        calls = (each for each in program.prim_func.activation.stack() if caller and each.parent is caller)
        return self.session.read(program.prim_func, options, next(calls, None))

    def _checked(self, program: object, options: Options) -> TracedKernel:
        return self.accepted(*self.read(program, options))

    def accepted(self, kernel: TracedKernel, findings: Sequence[Finding]) -> TracedKernel:
        """A kernel with an error still runs, to show more. Only a test of illegal input gets an exception."""
        self.session.stack.locate()
        if not self.session.stack.expects_failure():
            self.session.ledger.add(findings)
            self.session.doubt_results(kernel, findings)
        elif error := first_error(findings):
            raise CompileError(f"{error.code}: {error.message}")
        return kernel


def first_error(findings: Sequence[Finding]) -> Finding | None:
    return next((each for each in findings if each.severity is Severity.ERROR), None)


class Jit:
    """A factory under `tilelang.jit`."""

    def __init__(
        self, compiler: Compiler, options: Options, given: Mapping[str, object], factory: Callable[..., object]
    ) -> None:
        functools.update_wrapper(self, factory, updated=())
        self.compiler, self.factory, self._options = compiler, factory, options
        self._kernels: dict[object, JITKernel] = {}
        self._is_eager: bool | None = None
        self.__jit_impl__ = SimpleNamespace(
            **{**_JIT_DEFAULTS, **given, "func": factory}
        )  # a factory may ask its target

    def __get__(self, owner: object, _: object = None) -> Callable[..., Any]:
        return self if owner is None else functools.partial(self, owner)

    def __call__(self, *args: object, **keywords: object) -> Any:
        return self.result(self.compile(*args, **keywords), args, keywords)

    def result(self, kernel: JITKernel, args: Sequence[object], keywords: Mapping[str, object]) -> Any:
        """Of a call: the kernel itself, or what an eager one returns."""
        if not self.is_eager():
            return kernel
        given = self._by_name(args, keywords)
        results = kernel(*[given[each.name] for each in kernel.inputs if each.name in given])
        return tuple(results) or None if isinstance(results, list) else results

    def get_kernel_source(self, *args: object, **keywords: object) -> str:
        return self.compile(*args, **keywords).get_kernel_source()

    def get_tir(self, *args: object, **keywords: object) -> object:
        session = self.compiler.session
        if self.is_eager() and (function := session.bridge.function(self.factory)):
            return Program(session.eager_func(function, self._by_name(args, keywords)))
        return self.factory if isinstance(self.factory, Program) else self.factory(*args, **keywords)

    def is_eager(self) -> bool:
        """Whether the function is itself a kernel. Asked at its first call, when the names in it have values."""
        if self._is_eager is None:
            session = self.compiler.session
            function = session.bridge.function(self.factory)
            self._is_eager = bool(function and is_eager(session.machine, function, self._options))
        return self._is_eager

    def _by_name(self, args: Sequence[object], keywords: Mapping[str, object]) -> dict[str, object]:
        """Keywords that name no parameter give `T.const` sizes."""
        signature = inspect.signature(self.factory)
        own = signature.bind_partial(*args, **{name: keywords[name] for name in keywords.keys() & signature.parameters})
        own.apply_defaults()
        return {**keywords, **own.arguments}

    def key(self, args: Sequence[object], keywords: Mapping[str, object]) -> object:
        """A tensor counts by its shape and strides, and a run-time scalar not at all."""
        if not self.is_eager():
            return args, tuple(sorted(keywords.items()))
        scalars = {each.name for kernel in self._kernels.values() for each in kernel.inputs}
        return tuple(
            (name, (value.shape, value.stride()) if isinstance(value, torch.Tensor) else name in scalars or value)
            for name, value in sorted(self._by_name(args, keywords).items())
        )

    def compile(self, *args: object, **keywords: object) -> JITKernel:
        key = self.key(args, keywords)
        if key not in self._kernels:
            self._kernels[key] = self.compiler.launchable(self.compiler.accepted(*self.read(args, keywords)))
        return self._kernels[key]

    def read(self, args: Sequence[object], keywords: Mapping[str, object]) -> tuple[TracedKernel, list[Finding]]:
        session = self.compiler.session
        session.stack.locate()
        caller = session.machine.activation
        return self.compiler.read(self.get_tir(*args, **keywords), self._options, caller)
