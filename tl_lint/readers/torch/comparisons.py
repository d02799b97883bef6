"""Checks of a result against an expected value."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tl_lint.python.trace import Activation
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import Call, Model
from tl_lint.readers.torch.dtypes import BOOL
from tl_lint.readers.torch.operations import COMPARISONS
from tl_lint.readers.torch.records import Comparison, Effect
from tl_lint.readers.torch.tensor import Tensor

_NAMES_A_REFERENCE = re.compile(r"(^|_)(ref|reference|golden|naive|baseline)(_|$)")


def is_reference(activation: Activation) -> bool:
    """Whether its name says that it computes expected values."""
    return bool(_NAMES_A_REFERENCE.search(activation.name))


def _note(call: Call, name: str, actual: Tensor, expected: Tensor, tolerances: dict[str, object]) -> None:
    if expected.storage.launch and not actual.storage.launch:
        actual, expected = expected, actual
    machine = call.machine
    comparison = Comparison(name, actual, expected, tolerances, actual.storage.launch, machine.site, machine.activation)
    call.tensors.comparisons.append(comparison)


def note_by_hand(call: Call, name: str, sides: Sequence[Tensor]) -> None:
    """`(a - b).abs()` or `a == b`, which is a check when a launch decides exactly one side."""
    if bool(sides[0].storage.launch) != bool(sides[1].storage.launch):
        _note(call, name, sides[0], sides[1], {})


def compare(call: Call) -> object:
    given = dict(zip(COMPARISONS.get(call.name, ()), call.args[2:], strict=False)) | call.keywords
    tolerances: dict[str, object] = {name: given[name] for name in ("rtol", "atol") if name in given}
    first, second = call.arg(0, "actual"), call.arg(1, "expected")
    are_lists = isinstance(first, (tuple, list)) and isinstance(second, (tuple, list))
    pairs = zip(first, second, strict=False) if are_lists else [(first, second)]
    sides = [(call.tensors.as_tensor(one), call.tensors.as_tensor(other)) for one, other in pairs]
    for actual, expected in sides:
        _note(call, call.name, actual, expected, tolerances)
    if call.name == "isclose" and sides:
        return call.new(Effect.COMPUTE, sides[0], sides[0][0].size, BOOL)
    return Unknown()


MODELS: dict[str, Model] = dict.fromkeys(COMPARISONS, compare)
