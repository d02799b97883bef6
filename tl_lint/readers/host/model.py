"""The operations that a file's wrappers and tests run on the NPU."""

from collections import defaultdict
from functools import cached_property
from itertools import takewhile

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.python.trace import Activation
from tl_lint.readers.host.places import Step, site_in
from tl_lint.readers.host.roles import Purpose, Role, Roles, held_tensors
from tl_lint.readers.operator_folders.layout import is_operator_test
from tl_lint.readers.program import Program, program_of
from tl_lint.readers.torch.provenance import history
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.tensor import Tensor

_HARMLESS = (Effect.VIEW, Effect.TRANSFER, Effect.ALLOCATE, Effect.FILL, Effect.LAUNCH, Effect.OPAQUE)


class Host:
    def __init__(self, program: Program) -> None:
        self.program, self.source = program, program.source
        self.tensors = program.tensors
        self.roles = Roles(program.document, self.tensors)

    # Wrappers

    def wrapper_steps(self, effect: Effect) -> list[Step]:
        """What this file's wrappers and their helpers do to NPU tensors, views apart."""
        return self._wrapper_steps.get(effect, [])

    @property
    def fallback_steps(self) -> list[Step]:
        """What a reference does on the NPU when a wrapper calls it in place of a kernel. Each stands at that call."""
        return self._wrapper_steps.get(None, [])

    @cached_property
    def _wrapper_steps(self) -> dict[Effect | None, list[Step]]:
        steps: dict[Effect | None, list[Step]] = defaultdict(list)
        wrapped = {each for wrapper in self.roles.wrappers for each in wrapper.descendants()}
        for operation in [each for each in self.tensors.operations if each.activation in wrapped] if wrapped else ():
            wrapper = self.roles.wrapper_of(operation.activation) if _is_work_on_npu(operation) else None
            if wrapper is None or (operation.device.is_questioned and not self._touches_launch(operation)):
                continue
            if fallback := self._reference_under(wrapper, operation.activation):
                if fallback.call_site and fallback.call_site.source is self.source:
                    steps[None].append(Step(operation, fallback.call_site))
            elif site := self._wrapper_site(operation, wrapper):
                steps[operation.effect].append(Step(operation, site))
        return steps

    def _reference_under(self, wrapper: Activation, activation: Activation) -> Activation | None:
        callers = takewhile(lambda each: each is not wrapper, activation.stack())
        return next(filter(self.roles.references.is_called_by, reversed(list(callers))), None)

    def _touches_launch(self, operation: Operation) -> bool:
        return operation.launch is not None or operation in self.roles.feeding_launches

    def _wrapper_site(self, operation: Operation, wrapper: Activation) -> Site | None:
        """Another file's wrapper is left to that file's check, unless it only gets its kernel from this one."""
        if wrapper.source is self.source:
            return site_in(self.source, operation.site, operation.activation)
        if wrapper not in self._launching_own_kernels or wrapper.call_site is None:
            return None
        return site_in(self.source, wrapper.call_site, wrapper)

    @cached_property
    def _launching_own_kernels(self) -> set[Activation]:
        own = (each for each in self.tensors.launches if each.kernel.prim_func.function.source is self.source)
        return {caller for launch in own for caller in launch.activation.stack()}

    def reaches_kernel_or_caller(self, operation: Operation) -> bool:
        """Whether its result is launched, returned by a wrapper, or written into a wrapper's argument."""
        return operation in self.roles.feeding_launches or operation in self._delivered

    @cached_property
    def _delivered(self) -> set[Operation]:
        values = [value for each in self.roles.wrappers for value in (*each.returns, *each.arguments.values())]
        return history([tensor for value in values for tensor in held_tensors([value])])

    def is_own_buffer(self, write: Operation) -> bool:
        """Whether its target is memory that a wrapper allocated."""
        origin = write.result.storage.origin
        while origin and origin.effect is Effect.TRANSFER:
            origin = origin.inputs[0].storage.origin
        is_blank = origin is not None and origin.effect in (Effect.ALLOCATE, Effect.FILL)
        return origin is not None and is_blank and self.roles.wrapper_of(origin.activation) is not None

    def restages(self, write: Operation) -> bool:
        """Whether it assigns another tensor into a wrapper's own buffer."""
        return write.site.node in self._restaging

    @cached_property
    def _restaging(self) -> set[object]:
        writes = (step.operation for step in self.wrapper_steps(Effect.WRITE))
        return {
            each.site.node for each in writes if each.name == "[]=" and each.inputs[1:] and self.is_own_buffer(each)
        }

    # Tests

    @cached_property
    def test_steps(self) -> list[tuple[Purpose, Step]]:
        """What this file's tests do on the NPU, apart from launches, allocations and views."""
        steps = []
        seen = set()
        for operation in filter(_is_work_on_npu, self.tensors.operations):
            call_site = operation.activation.call_site
            key = (operation.site.node, operation.copies, call_site and call_site.node)
            if key in seen or self.roles.wrapper_of(operation.activation):
                continue
            seen.add(key)
            driver = self.roles.driver_of(operation.activation)
            if driver.source is not self.source or self.roles.role(driver) is Role.MODEL:
                continue
            purpose = self.roles.purpose(operation)
            if purpose is Purpose.OTHER and not self._is_test_code(operation, driver):
                continue
            if site := site_in(self.source, operation.site, operation.activation):
                steps.append((purpose, Step(operation, site)))
        return steps

    def is_inside_reference(self, purpose: Purpose, operation: Operation) -> bool:
        """Whether it belongs to a function that computes expected values, which is reported as a whole."""
        return purpose is Purpose.GOLDEN and self.roles.driver_of(operation.activation) is not operation.activation

    @cached_property
    def reference_steps(self) -> list[Step]:
        """Expected values that are computed on the NPU. A reference function's operations stand at its call."""
        steps: dict[object, Step] = {}
        for purpose, step in self.test_steps:
            operation = step.operation
            if purpose is not Purpose.GOLDEN or operation.effect is Effect.RANDOM:
                continue
            if self.is_inside_reference(purpose, operation):
                driver = self.roles.driver_of(operation.activation)
                called = next(each for each in operation.activation.stack() if each.parent is driver)
                if called.call_site and operation.copies is not False:
                    steps.setdefault(called.call_site.node, Step(operation, called.call_site))
            elif operation.effect in (Effect.COMPUTE, Effect.WRITE):
                steps.setdefault(step.site.node, step)
        return list(steps.values())

    @cached_property
    def downloads(self) -> dict[Tensor, Operation]:
        """Each transfer to the CPU, by the tensor that it moves."""
        transfers = (each for each in self.tensors.operations if each.effect is Effect.TRANSFER)
        return {each.inputs[0]: each for each in transfers if each.device.kind == "cpu"}

    def _is_test_code(self, operation: Operation, driver: Activation) -> bool:
        """For an operation of no known purpose, which may belong to a wrapper whose launch is out of sight."""
        if operation.effect is Effect.RANDOM:
            return True
        if operation.site.source is not self.source:
            return False
        is_in_driver = operation.activation is driver and self.roles.role(driver) is Role.DRIVER
        return is_in_driver or is_operator_test(self.program.document)


def _is_work_on_npu(operation: Operation) -> bool:
    if operation.effect in _HARMLESS:
        return False
    if operation.name == "copy_":
        devices = [each.device for each in operation.inputs]
        is_transfer = any(each.kind == "cpu" or each.is_uploaded for each in devices if not each.is_npu)
        return not is_transfer and any(each.is_npu for each in devices)
    return operation.device.is_npu and (operation.effect is not Effect.RESHAPE or bool(operation.copies))


def is_outside_operator_test(document: Document) -> bool:
    """The guides' rules on test data bind `test_{op}.py` alone."""
    return not is_operator_test(document)


def host_of(program: Program) -> Host:
    return program.analysis(Host)


def hosts(document: Document) -> list[Host]:
    """The subject of the host rules."""
    program = program_of(document)
    return [host_of(program)] if program else []
