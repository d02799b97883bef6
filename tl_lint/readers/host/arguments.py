"""A launch's arguments, set against the kernel's parameters."""

import ast
from functools import cached_property
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.host.model import Host, host_of
from tl_lint.readers.host.places import site_in
from tl_lint.readers.host.roles import held_tensors
from tl_lint.readers.program import Program, program_of
from tl_lint.readers.torch.records import Effect, Launch, Operation
from tl_lint.readers.torch.tensor import Tensor, known_tensor
from tl_lint.targets.toolchain import FORK_AND_950


class Argument(NamedTuple):
    launch: Launch
    position: int
    parameter: Buffer
    value: object
    tensor: Tensor | None

    @property
    def node(self) -> ast.expr | None:
        """Where it is written, unless it comes out of a `*` or through another callable."""
        call = self.launch.site.node
        written = call.args if isinstance(call, ast.Call) else []
        if (prim_func := self.launch.kernel.prim_func).outputs is not None and isinstance(call, ast.Call):  # eager
            by_name = dict(zip(prim_func.function.signature.names, written, strict=False))
            by_name |= {each.arg: each.value for each in call.keywords if each.arg}
            is_direct = ast.unparse(call.func).rpartition(".")[2] == prim_func.function.name
            return by_name.get(self.parameter.name) if is_direct else None
        is_plain = len(written) == len(self.launch.args) and not any(isinstance(each, ast.Starred) for each in written)
        return written[self.position] if is_plain else None


class Launches:
    """The launches that this file answers for, and that are certain to be made as the model sees them."""

    def __init__(self, host: Host) -> None:
        self.host, self.program = host, host.program
        self.all = [each for each in host.tensors.launches if not each.expects_failure and self.site_of(each)]
        self.certain = [each for each in self.all if not each.is_doubtful]
        self.arguments = [argument for launch in self.certain for argument in arguments_of(launch)]

    def site_of(self, launch: Launch) -> Site | None:
        """Another file's launch is reported at the call here, if this file's values are what it is given."""
        source = self.host.source
        if launch.site.source is source or launch.activation.generic:
            return launch.site if launch.site.source is source else None
        is_seen_there = source.path.name == f"test_{launch.site.source.path.name}"
        is_seen_there |= self.host.roles.is_self_test(launch.site.source)
        return None if is_seen_there else site_in(source, launch.site, launch.activation)

    def kernel(self, launch: Launch) -> Kernel | None:
        """None for a dialect whose launcher is not modelled."""
        kernel = self.program.kernel(launch.kernel)
        return kernel if FORK_AND_950.include(kernel.toolchain) else None

    def is_strict(self, launch: Launch) -> bool:
        """Whether the launcher checks every argument, as that of the 950 does."""
        return self.program.toolchain_of(launch.kernel).is_950

    def takes_host_memory(self, argument: Argument) -> bool:
        kernel = self.kernel(argument.launch) if self.is_strict(argument.launch) else None  # its body says so
        return kernel is not None and argument.parameter.may_be_on_host

    @cached_property
    def may_have_default_device(self) -> bool:
        """Whether code that the evaluator did not run in order, such as a fixture, may have set one."""
        document = self.program.document
        sources = [document.source, *self.program.machine.sources]
        configurations = (document.neighbour(folder / "conftest.py") for folder in document.path.parents)
        return any("set_default_device" in each.text for each in (*sources, *configurations) if each)

    def is_read_later(self, launch: Launch, tensor: Tensor | None) -> bool:
        """Whether the host code looks at a tensor that it has passed to this launch."""
        tensors = self.host.tensors
        later = [
            each
            for operation in tensors.operations[launch.order :]
            if operation.effect is not Effect.LAUNCH
            for each in operation.inputs
        ]
        later += [each for check in tensors.comparisons for each in (check.actual, check.expected)]
        printed = [each for each in self.program.machine.external_calls if each.path == "print"]
        later += held_tensors([*launch.activation.returns, *[each.args for each in printed]])
        return tensor is not None and any(each.storage is tensor.storage for each in later)

    def awaits_surplus(self, launch: Launch) -> bool:
        """Whether the launch's result is dropped, and a surplus argument is used as if it had been filled."""
        function = launch.activation.function
        statements = ast.walk(function.node if function else launch.site.source.tree)
        if not any(isinstance(each, ast.Expr) and each.value is launch.site.node for each in statements):
            return False
        surplus = launch.args[len(launch.expected or ()) :]
        parameters = launch.activation.arguments.values()
        is_callers = any(each is parameter for each in surplus for parameter in parameters)
        return (is_callers and launch.activation.generic) or any(
            self.is_read_later(launch, known_tensor(each)) for each in surplus
        )


def arguments_of(launch: Launch) -> list[Argument]:
    """Empty when the count is wrong in a way that shifts them, which is a fault of its own."""
    expected = launch.expected or []
    if len(launch.args) < len(expected) or is_shifted(launch):
        return []
    pairs = enumerate(launch.bound)
    return [
        Argument(launch, at, parameter, value, known_tensor(value))
        for at, (parameter, value) in pairs
        if isinstance(parameter, Buffer)
    ]


def is_shifted(launch: Launch) -> bool:
    """Whether the call passes every parameter, though the launcher supplies one that is not among the last."""
    parameters, expected = launch.kernel.prim_func.parameters, launch.expected or []
    return len(launch.args) == len(parameters) and expected != parameters[: len(expected)] and not launch.has_spread


class Accumulation(NamedTuple):
    """A kernel adds into `argument`, which `allocation` left uninitialised."""

    argument: Argument
    allocation: Operation
    addition: Site


def uninitialised_accumulations(program: Program) -> list[Accumulation]:
    found = []
    launches = program.analysis(_launches)
    for launch in launches.all:
        may_add = launch.untouched and "atomic" in launch.kernel.prim_func.function.source.text
        kernel = launches.kernel(launch) if may_add else None
        for argument in arguments_of(launch) if kernel and kernel.complete else ():
            tensor = argument.tensor
            if kernel is None or tensor is None or tensor not in launch.untouched or tensor.storage.origin is None:
                continue
            writes = [op for op in kernel.ops if any(each.buffer.storage is argument.parameter for each in op.writes)]
            if writes and all(op.is_atomic for op in writes):
                found.append(Accumulation(argument, tensor.storage.origin, writes[0].site))
    return found


def _launches(program: Program) -> Launches:
    return Launches(host_of(program))


def launches(document: Document) -> list[Launches]:
    """The subject of the launch rules."""
    program = program_of(document)
    return [program.analysis(_launches)] if program and program.tensors.launches else []
