"""The changes to torch and NumPy themselves: what torch_npu adds, and the calls that a `Devices` would not see."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch.testing._comparison import default_tolerances

from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.runtime.host.devices import NPU, Devices, names_npu, notes_of, notes_on, tensors_among, unobserved
from tl_lint.runtime.host.session import Session

_ABSENT = object()


class _Generator(torch.Generator):  # type: ignore[misc]
    def __new__(cls, device: object = "cpu") -> Any:
        return super().__new__(cls, "cpu" if names_npu(device) else device)


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name) if before is _ABSENT else setattr(owner, name, before)


@functools.cache
def _teach_torch_the_name() -> None:
    """It cannot be undone, and lets `torch.device("npu")` and `torch.load(map_location="npu")` work."""

    def restore(storage: Any, location: str) -> Any:
        if not names_npu(location):
            return None
        notes_on(storage).is_npu = True
        return storage

    torch.utils.rename_privateuse1_backend(NPU)
    torch.serialization.register_package(1, lambda _: None, restore)


def _to_npu(tensor: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
    return tensor.to(NPU)


def _with_devices(devices: Devices, backward: Callable[..., Any]) -> Callable[..., Any]:
    """Autograd calls a function's `backward` from inside a call that `devices` is already handling."""

    def apply(context: object, *gradients: object) -> Any:
        with unobserved():
            for gradient in tensors_among(gradients):
                notes_of(gradient).is_npu |= devices.differentiates_on_npu
        with devices:
            return backward(context, *gradients)

    return apply


def _tensor_behind(value: object) -> object:
    """For what `.numpy()` gave."""
    base = getattr(value, "base", None)
    return base if isinstance(value, np.ndarray) and isinstance(base, torch.Tensor) else value


def _watched(session: Session, comparer: Callable[..., Any]) -> Callable[..., Any]:
    name = comparer.__name__

    @functools.wraps(comparer)
    def compare(*args: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        given = dict(zip(("actual", "expected", *COMPARERS[name].positional), args, strict=False)) | keywords
        sides = [_tensor_behind(given.get(each, given.get("desired"))) for each in ("actual", "expected")]
        with unobserved():
            session.guarded(session.mirror.observe)(name, comparer, sides, {}, None)
            verdict = False
            try:
                verdict = comparer(*args, **keywords)
                return verdict
            finally:
                if verdict is False:
                    session.guarded(explain)(sides, given.get("rtol"), given.get("atol"))

    def explain(sides: list[object], rtol: float | None, atol: float | None) -> None:
        if tensors := [*tensors_among(sides)]:
            first, second = (torch.tensor(each) if isinstance(each, np.ndarray) else each for each in sides)
            usual_rtol, usual_atol = COMPARERS[name].defaults or default_tolerances(*tensors)
            tolerances = usual_rtol if rtol is None else rtol, usual_atol if atol is None else atol
            session.mismatches.compare(first, second, tolerances)

    return compare


@contextmanager
def patched(session: Session) -> Iterator[None]:
    """To be entered where `torch_npu` is the stand-in."""
    devices, npu = session.devices, import_module("torch_npu.npu")
    backward = torch.autograd.function.BackwardCFunction
    _teach_torch_the_name()
    changes: list[tuple[object, str, object]] = [
        (torch, NPU, npu),
        (torch.ops, NPU, import_module("torch_npu")),
        (torch, "Generator", _Generator),
        (torch, "set_default_device", functools.partial(setattr, devices, "default")),
        (torch, "get_default_device", lambda: torch.empty(0).device),
        (torch.Tensor, NPU, _to_npu),
        (torch.Tensor, "is_npu", property(lambda tensor: tensor.device.type == NPU)),
        (torch.nn.Module, NPU, lambda module, *_: module.to(NPU)),
        (backward, "apply", _with_devices(devices, backward.apply)),
        (torch.testing, "assert_close", _watched(session, torch.testing.assert_close)),
        (np, "allclose", _watched(session, np.allclose)),
        (np.testing, "assert_allclose", _watched(session, np.testing.assert_allclose)),
        (np.testing, "assert_array_equal", _watched(session, np.testing.assert_array_equal)),
    ]
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(_replaced(*change))
        sys.modules["torch.npu"] = npu
        stack.callback(sys.modules.pop, "torch.npu", None)
        stack.enter_context(devices)
        yield
