"""`tilelang.profiler`. What is timed runs once: the time says nothing of a device."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import torch

from tl_lint.runtime.host.devices import NPU, tensors_among, unobserved
from tl_lint.runtime.host.session import Session

TensorSupplyType = Enum("TensorSupplyType", "Integer Uniform Normal Randn Zero One Auto")


def do_bench(
    session: Session, fn: Callable[[], object], *_: object, quantiles: Sequence[float] | None = None, **__: object
) -> Any:
    """In milliseconds."""
    session.note_timing()
    start = time.perf_counter()
    fn()
    elapsed = 1000 * (time.perf_counter() - start)
    return [elapsed] * len(quantiles) if quantiles and len(quantiles) > 1 else elapsed


def torch_assert_close(
    session: Session,
    tensor_a: torch.Tensor,
    tensor_b: torch.Tensor,
    rtol: float = 1e-2,
    atol: float = 1e-3,
    max_mismatched_ratio: float = 0.001,
    verbose: bool = False,
    equal_nan: bool = True,
    **_: object,
) -> bool:
    with unobserved():
        session.mirror.observe("torch_assert_close", None, (tensor_a, tensor_b), {}, None)
        wrong = int(torch.isclose(tensor_a, tensor_b.to(tensor_a.dtype), rtol, atol, equal_nan).logical_not().sum())
        allowed = int(tensor_a.numel() * max_mismatched_ratio)
        if wrong > allowed:
            session.mismatches.compare(tensor_a, tensor_b, (rtol, atol))
            raise AssertionError(f"Too many mismatched elements: {wrong:,}, where {allowed:,} are allowed")
    return True


def _supplied(shape: Sequence[int], dtype: torch.dtype, kind: TensorSupplyType) -> torch.Tensor:
    if not all(isinstance(each, int) for each in shape):
        raise ValueError(f"inputs cannot be made up for the symbolic shape {shape}: pass `input_tensors`")
    values = torch.empty(shape, device="cpu")
    if kind in (TensorSupplyType.Zero, TensorSupplyType.One):
        values.fill_(kind is TensorSupplyType.One)
    elif kind is TensorSupplyType.Integer or not dtype.is_floating_point:
        values.random_(-2 * dtype.is_signed, 3)
    elif kind in (TensorSupplyType.Normal, TensorSupplyType.Randn):
        values.normal_()
    else:
        values.uniform_(-1, 1)
    return values.to(dtype).to(NPU)


class Profiler:
    """`params` are those of the kernel that a call supplies."""

    def __init__(
        self, session: Session, func: Callable[..., Any], params: Sequence[Any], supply_type: TensorSupplyType
    ) -> None:
        self._session, self.func, self.params, self.supply_type = session, func, params, supply_type

    def __call__(self, *args: object, **keywords: object) -> Any:
        return self.func(*args, **keywords)

    def _get_inputs(self, given: Sequence[object] | None = None) -> Sequence[object]:
        return given or [_supplied(each.shape, each.dtype, self.supply_type) for each in self.params]

    def _both_results(
        self, reference: Callable[..., object], given: Sequence[object] | None
    ) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
        inputs = self._get_inputs(given)
        expected = [*tensors_among([reference(*inputs)])]
        return [*tensors_among([self.func(*inputs)])], expected

    def assert_allclose(
        self,
        reference_program: Callable[..., object],
        input_tensors: Sequence[object] | None = None,
        atol: float = 1e-2,
        rtol: float = 1e-2,
        max_mismatched_ratio: float = 0.01,
    ) -> None:
        for actual, expected in zip(*self._both_results(reference_program, input_tensors), strict=True):
            torch_assert_close(self._session, actual, expected, rtol, atol, max_mismatched_ratio)

    def manual_assert_close(
        self,
        reference_program: Callable[..., object],
        input_tensors: Sequence[object] | None = None,
        manual_check_prog: Callable[..., object] = torch.testing.assert_close,
    ) -> None:
        manual_check_prog(*self._both_results(reference_program, input_tensors))

    def assert_consistent(self, repeat: int = 10) -> None:
        """The executor repeats itself exactly, and reports a race as a finding, so one launch shows all."""
        self.run_once()

    def run_once(self, func: Callable[..., object] | None = None) -> object:
        return (func or self.func)(*self._get_inputs())

    def do_bench(
        self,
        func: Callable[..., object] | None = None,
        *_: object,
        input_tensors: Sequence[object] | None = None,
        **__: object,
    ) -> Any:
        inputs = self._get_inputs(input_tensors)
        return do_bench(self._session, lambda: (func or self.func)(*inputs))
