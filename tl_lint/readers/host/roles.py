"""Tells an operator's wrappers from the tests that drive them."""

import ast
import re
from collections.abc import Sequence
from enum import Enum
from functools import cache, cached_property, partial
from itertools import pairwise

from tl_lint.base.workspace import Document
from tl_lint.python.objects import Class, Instance
from tl_lint.python.trace import Activation
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.library import Layer
from tl_lint.readers.torch.provenance import history, with_callers
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.references import References
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.tensor import Tensor, tensors_in
from tl_lint.readers.xllm.layout import is_kernel_source

_NAMES_A_DRIVER = re.compile(r"_*(test|main$|bench|(check|verify|profile)(_|$))|.*_(test|bench|benchmark)$")


class Role(Enum):
    """Of a function call."""

    WRAPPER = "wrapper"  # takes tensors and launches a kernel
    DRIVER = "driver"  # top-level code, or it launches a kernel and makes test data or checks results
    MODEL = "model"  # a network's ordinary PyTorch, which reaches kernels only through their wrappers
    HELPER = "helper"  # launches nothing


class Purpose(Enum):
    """Of an operation."""

    WRAPPER = "wrapper"  # in a wrapper or one of its helpers
    PREPARATION = "preparation"  # flows into a launch
    GOLDEN = "golden"  # flows into an expected value
    VERIFICATION = "verification"  # works on a kernel's result
    OTHER = "other"


def held_tensors(values: Sequence[object]) -> list[Tensor]:
    """Those in lists, dicts and objects too."""
    members = [each.members for each in values if isinstance(each, Instance)]
    parts = [each.parts for each in values if isinstance(each, Unknown)]
    return tensors_in([*values, *members, *parts], depth=3)


class Roles:
    def __init__(self, document: Document, tensors: Tensors) -> None:
        self._tensors = tensors
        # xLLM launches its kernels from C++, so Python that does so beside one is there to test it.
        self.is_self_test = cache(partial(is_kernel_source, document))
        self.references = References(tensors.launches, tensors.comparisons)
        self._launching = with_callers(launch.activation for launch in tensors.launches)
        checks = [each for each in tensors.comparisons if each.launch or each.name.startswith("assert")]
        self._checking = with_callers(each.activation for each in checks)
        self._testing = self._checking | with_callers(tensors.draws_random_numbers)
        self._drivers: set[ast.AST] = {
            each.function.node for each in self._launching if each.function and self._drives(each)
        }
        self._wrappers: dict[Activation, Activation | None] = {}

    def _drives(self, activation: Activation) -> bool:
        if activation in self._testing or _NAMES_A_DRIVER.match(activation.name):
            return True
        if activation.returns and activation.result is None and activation not in self._delivering:
            return True
        # A reference whose result is returned is a fallback; any other is there to be compared with.
        references = filter(self.references.is_called_by, activation.children)
        return not all(_is_returned(each, activation) for each in references)

    @cached_property
    def _delivering(self) -> set[Activation]:
        """Calls that may hand a kernel's result over without returning it."""
        tensors = self._tensors
        writes = (each for each in tensors.operations if each.launch and each.effect in (Effect.WRITE, Effect.COPY))
        in_place = [each.activation for each in tensors.launches if each.written or not each.outputs]
        methods = [each for each in self._launching if each.function and each.function.owner]
        return with_callers([*[each.activation for each in writes], *in_place, *methods])

    def role(self, activation: Activation) -> Role:
        if activation.function is None:
            return Role.DRIVER
        if activation not in self._launching:
            return Role.HELPER
        if activation.function.node in self._drivers or self.is_self_test(activation.source):
            return Role.DRIVER
        if activation not in self._operating:
            return Role.MODEL
        if held_tensors(list(activation.arguments.values())):
            return Role.WRAPPER
        is_handed_tensors = activation.generic and activation.arguments and activation in self._fed_from_outside
        return Role.WRAPPER if is_handed_tensors else Role.DRIVER

    @cached_property
    def _operating(self) -> set[Activation]:
        """The calls from each launch outwards, up to the first layer that leaves the launch to other code."""
        found = {launch.activation for launch in self._tensors.launches}
        for launcher in list(found):
            for callee, caller in pairwise(launcher.stack()):
                if _is_layer(caller) and not _belongs_to(callee, caller):
                    break
                found.add(caller)
        return found

    @cached_property
    def _fed_from_outside(self) -> set[Activation]:
        """Calls that launch on a tensor which nothing in view made: one from a list of arguments, or from `ctx`."""
        return with_callers(
            launch.activation
            for launch in self._tensors.launches
            if launch.activation.generic
            and any(each.origin is None for made in history(launch.outputs or launch.inputs) for each in made.inputs)
        )

    def wrapper_of(self, activation: Activation) -> Activation | None:
        """The innermost wrapper that it is, or runs under."""
        if activation not in self._wrappers:
            role = self.role(activation)
            outer = None if role is Role.MODEL else activation.parent
            self._wrappers[activation] = activation if role is Role.WRAPPER else outer and self.wrapper_of(outer)
        return self._wrappers[activation]

    def driver_of(self, activation: Activation) -> Activation:
        """The innermost call that launches or checks, or else the entry."""
        while activation.parent and activation not in self._launching and activation not in self._checking:
            if activation.parent.function is None and not isinstance(_call_node(activation), ast.Call):
                break
            activation = activation.parent
        return activation

    @cached_property
    def wrappers(self) -> list[Activation]:
        """In the order of their first launch."""
        stacks = (each for launch in self._tensors.launches for each in launch.activation.stack())
        return [each for each in dict.fromkeys(stacks) if self.wrapper_of(each) is each]

    @cached_property
    def feeding_launches(self) -> set[Operation]:
        return history(tensor for launch in self._tensors.launches for tensor in launch.inputs)

    def purpose(self, operation: Operation) -> Purpose:
        if self.wrapper_of(operation.activation):
            return Purpose.WRAPPER
        if operation in self.feeding_launches:
            return Purpose.PREPARATION
        if operation in self.references.expected or any(
            map(self.references.is_called_by, operation.activation.stack())
        ):
            return Purpose.GOLDEN
        return Purpose.VERIFICATION if operation.launch else Purpose.OTHER


def _receiver(activation: Activation) -> Instance | None:
    first = next(iter(activation.arguments.values()), None)
    is_method = activation.function and isinstance(activation.function.owner, Class)
    return first if is_method and isinstance(first, Instance) else None


def _is_layer(activation: Activation) -> bool:
    """Whether it is a method of a `torch.nn.Module`, or of an object that holds one."""
    receiver = _receiver(activation)
    parts = (receiver, *receiver.members.values()) if receiver else ()
    return any(isinstance(each, Layer) or (isinstance(each, Instance) and each.of.extends("Module")) for each in parts)


def _belongs_to(callee: Activation, method: Activation) -> bool:
    """Whether it is another method of the same object, or a function written inside this one."""
    inner, outer = callee.function, method.function
    return _receiver(callee) is _receiver(method) or bool(inner and outer and inner.node in ast.walk(outer.node))


def _is_returned(reference: Activation, caller: Activation) -> bool:
    """Whether the caller returns the reference's result, or something made from it, in place of a kernel's."""
    results = held_tensors([reference.result])
    for value in caller.returns:
        returned = held_tensors([value])
        made = set() if any(each.storage.launch for each in returned) else history(returned)
        if value is reference.result or any(each.origin in made for each in results):
            return True
    return False


def _call_node(activation: Activation) -> ast.AST | None:
    return activation.call_site and activation.call_site.node
