"""What a comparison is: the calls and operators that check a result against an expected value."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import Call, Model
from tl_lint.readers.torch.dtypes import BOOL
from tl_lint.readers.torch.operations import BINARY
from tl_lint.readers.torch.records import Comparison, Effect
from tl_lint.readers.torch.strides import broadcast
from tl_lint.readers.torch.tensor import Tensor


class Outcome(Enum):
    ERROR = "error"  # it raises on a mismatch
    FLAG = "flag"
    MASK = "mask"  # a flag for each element


class Comparer(NamedTuple):
    """A library function that compares its first two arguments."""

    outcome: Outcome
    defaults: tuple[float, float] | None = None  # rtol and atol; None where they depend on the dtype or the version
    positional: tuple[str, ...] = ()  # the tolerances that may follow the tensors without their names

    @property
    def is_exact(self) -> bool:
        return self.defaults == (0, 0)


# (rtol, atol) when `assert_close` is given none. From torch/testing/_comparison.py.
CLOSE_BY_DTYPE = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
    **dict.fromkeys(("bool", "uint8", "int8", "int16", "int32", "int64"), (0, 0)),
}
_TOLERANCES = ("rtol", "atol")

# By the last part of the name: those of PyTorch, NumPy, TileLang and torch_npu's tests.
COMPARERS = {
    **dict.fromkeys(("assert_close", "assertEqual", "assertRtolEqual"), Comparer(Outcome.ERROR)),
    **dict.fromkeys(("assert_equal", "assert_array_equal"), Comparer(Outcome.ERROR, (0, 0))),
    **dict.fromkeys(("equal", "array_equal"), Comparer(Outcome.FLAG, (0, 0))),
    "assert_allclose": Comparer(Outcome.ERROR, (1e-7, 0), _TOLERANCES),
    "torch_assert_close": Comparer(Outcome.ERROR, None, _TOLERANCES),
    "allclose": Comparer(Outcome.FLAG, (1e-5, 1e-8), _TOLERANCES),
    "isclose": Comparer(Outcome.MASK, (1e-5, 1e-8), _TOLERANCES),
}
FLAG_COMPARERS = [name for name, each in COMPARERS.items() if each.outcome is Outcome.FLAG]
CLOSENESS_ASSERTIONS = [name for name, each in COMPARERS.items() if each.outcome is Outcome.ERROR and not each.is_exact]


def is_elementwise(name: str) -> bool:
    """Whether the operation sets two tensors side by side, and leaves the verdict to the code that follows."""
    is_mask = name in COMPARERS and COMPARERS[name].outcome is Outcome.MASK
    return is_mask or BINARY.get(name, name) in ("-", "==", "!=")


def _note(call: Call, name: str, actual: Tensor, expected: Tensor) -> None:
    if expected.storage.launch and not actual.storage.launch:
        actual, expected = expected, actual
    machine = call.machine
    comparison = Comparison(
        name, actual, expected, actual.storage.launch, machine.site, machine.activation, _tolerances(call, actual)
    )
    call.tensors.comparisons.append(comparison)


def _tolerances(call: Call, actual: Tensor) -> tuple[float, float] | None:
    comparer = COMPARERS.get(call.name)
    if comparer is None:
        return None
    by_dtype = CLOSE_BY_DTYPE.get(actual.dtype or "") if call.name == "assert_close" else None
    given = dict(zip(_TOLERANCES, comparer.defaults or by_dtype or (), strict=False))
    given |= dict(zip(comparer.positional, call.args[2:], strict=False)) | call.keywords
    rtol, atol = map(given.get, _TOLERANCES)
    return (rtol, atol) if isinstance(rtol, (int, float)) and isinstance(atol, (int, float)) else None


def note_by_hand(call: Call, name: str, sides: Sequence[Tensor]) -> None:
    """`(a - b).abs()` or `a == b`, which is a check when a launch decides exactly one side."""
    if bool(sides[0].storage.launch) != bool(sides[1].storage.launch):
        _note(call, name, sides[0], sides[1])


def compare(call: Call) -> object:
    first, second = (
        call.arg(0, "actual", call.keywords.get("input")),
        call.arg(1, "expected", call.keywords.get("other")),
    )
    are_lists = isinstance(first, (tuple, list)) and isinstance(second, (tuple, list))
    pairs = zip(first, second, strict=False) if are_lists else [(first, second)]
    sides = [(call.tensors.as_tensor(one), call.tensors.as_tensor(other)) for one, other in pairs]
    for actual, expected in sides:
        _note(call, call.name, actual, expected)
    if is_elementwise(call.name) and sides:
        one, other = sides[0][0].shape, sides[0][1].shape
        size = sides[0][0].size if one is None or other is None else broadcast(one, other)
        return call.new(Effect.COMPUTE, sides[0], size, BOOL)
    return Unknown()


MODELS: dict[str, Model] = dict.fromkeys(COMPARERS, compare)
