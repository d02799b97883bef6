"""Launches a kernel on the script's tensors.

It refuses what the real launcher does (tilelang-ascend 0.1.4, `tilelang/jit/adapter/cython/cython_wrapper.pyx`), and
lets through what that lets through, for the launch rules to report. Mainline's checks more: see `stub.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import torch

from tl_lint.base.errors import describe_fault
from tl_lint.base.wording import counted
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.scalars import sources_of
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, substitute
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.torch.dtypes import BY_NAME
from tl_lint.runtime.execution.launch import execute
from tl_lint.runtime.execution.memory import machine_bytes, require_room
from tl_lint.runtime.execution.results import AssertionFailed, Fault, Options, Stores, Unsupported
from tl_lint.runtime.execution.tensors import reach
from tl_lint.runtime.host.devices import notes_of, tensors_among, unobserved
from tl_lint.runtime.host.mismatches import Origin, Output
from tl_lint.runtime.host.session import Session
from tl_lint.runtime.host.stub import bound_sizes
from tl_lint.runtime.steps import Array
from tl_lint.targets.dtypes import BITS, byte_size, is_float
from tl_lint.targets.toolchain import FORK_AND_950

_RUNS_FOLLOWED = 64  # of one kernel, after which the host code around it is taken to repeat itself
_SPARE_BYTES = 1 << 22  # that are held past the end of a tensor far smaller than its parameter


def torch_dtype(name: str | None) -> torch.dtype | None:
    return getattr(torch, BY_NAME[name].torch_name, None) if name in BY_NAME else None


class Launcher:
    def __init__(self, session: Session, kernel: TracedKernel) -> None:
        self.session, self.kernel = session, kernel
        if kernel.outputs is None or kernel.workspaces is None:
            raise ValueError(f"`out_idx` and `workspace_idx` must name some of {len(kernel.parameters)} parameters")
        self.outputs, self._allocated = kernel.outputs, {*kernel.outputs, *kernel.workspaces}
        self._runs = 0
        self.inputs = [each for each in kernel.parameters if each.position not in self._allocated]

    def prepare(self, args: Sequence[Any], keywords: Mapping[str, object]) -> tuple[list[Any], Callable[[], None]]:
        """Gives a value for each parameter, and a function that runs the kernel on them."""
        session = self.session
        with unobserved():
            record = session.mirror.launch(self.kernel.specialisation, args, keywords)
            if self.kernel.toolchain.dialect not in FORK_AND_950.dialects:
                session.stop(self.kernel.site, f"the {self.kernel.toolchain.dialect.value} dialect is not modelled")
            try:
                values, sizes = self._bind(args, keywords)
            except (TypeError, ValueError, IndexError, RuntimeError):
                session.refused.append(record)
                raise
            session.mirror.returned(record, [values[at] for at in self.outputs])

        def run() -> None:
            with unobserved():
                self._run(values, sizes, record.expects_failure)

        return values, run

    def _bind(self, args: Sequence[Any], keywords: Mapping[str, object]) -> tuple[list[Any], dict[Var, Index]]:
        for name in keywords.keys() - {"stream"}:
            raise TypeError(f"a kernel takes its arguments by position, and `{name}` is passed by name")
        is_950 = self.kernel.toolchain.is_950
        if len(args) < len(self.inputs) or (is_950 and len(args) > len(self.inputs)):
            error = ValueError if is_950 else IndexError
            raise error(f"the kernel takes {counted(len(self.inputs), 'argument')} but gets {len(args)}")
        given = dict(zip(self.inputs, args, strict=False))
        sizes = self._sizes_on_950(given) if is_950 else self._sizes(given)
        values = [given[each] if each in given else self._allocate(each, sizes) for each in self.kernel.parameters]
        return values, sizes

    def _sizes_on_950(self, given: Mapping[Buffer | ScalarParameter, Any]) -> dict[Var, Index]:
        tensors = {each: value for each, value in given.items() if isinstance(each, Buffer) and value is not None}
        absent = [each for each in given if isinstance(each, Buffer) and each not in tensors]
        for op in self.kernel.ops if absent else ():
            for buffer in {region.buffer.storage for region in (*op.reads, *op.writes)}.intersection(absent):
                raise RuntimeError(f"`{buffer.name}` is None, and line {op.site.line} uses it")
        for buffer, tensor in tensors.items():
            dtype = torch_dtype(buffer.dtype)
            if not isinstance(tensor, torch.Tensor) or dtype is None or BITS[buffer.dtype or ""] < 8:
                self.session.refuse(f"this kind of argument for `{buffer.name}`")
            if tensor.dtype != dtype:
                raise RuntimeError(f"`{buffer.name}` must be {dtype}, and is {tensor.dtype}")
        scalars = {each: value for each, value in given.items() if isinstance(each, ScalarParameter)}
        for parameter, value in scalars.items():
            if not isinstance(value, (int, float) if is_float(parameter.dtype) else int):
                raise TypeError(f"`{parameter.name}` must be {parameter.dtype}, and is {type(value).__name__}")
        sizes = bound_sizes(
            tensors, {each.var: int(value) for each, value in scalars.items() if isinstance(value, int)}
        )
        unbound = sources_of((each.shape, each.strides) for each in absent)
        return dict.fromkeys((each for each in unbound if isinstance(each, Var)), 0) | sizes

    def _sizes(self, given: Mapping[Buffer | ScalarParameter, Any]) -> dict[Var, Index]:
        sizes: dict[Var, Index] = {}
        for parameter, value in given.items():
            _check(parameter.name, value, torch_dtype(parameter.dtype) if isinstance(parameter, Buffer) else None)
            if not isinstance(parameter, Buffer):
                continue
            if not isinstance(value, torch.Tensor):
                self.session.refuse(f"a raw address for the tensor `{parameter.name}`")
            for axis, size in enumerate(parameter.shape or ()):
                if isinstance(size, Expr) and size.var and size.var.kind is Kind.SIZE:
                    sizes.setdefault(size.var, value.shape[axis])
        if isinstance(first := next(iter(given.values()), None), torch.Tensor) and not notes_of(first).is_npu:
            raise ValueError(f"Buffer device mismatch for parameter {self.inputs[0].name}: expected npu, got cpu")
        return sizes

    def _allocate(self, parameter: Any, sizes: dict[Var, Index]) -> torch.Tensor:
        if not isinstance(parameter, Buffer):
            raise TypeError(f"`out_idx` or `workspace_idx` names `{parameter.name}`, which is not a tensor")
        shape, dtype = _shape(parameter, sizes), torch_dtype(parameter.dtype)
        if parameter.shape is None or dtype is None:
            self.session.stop(parameter.site, f"the shape or dtype of `{parameter.name}` is not modelled")
        if shape is None:
            raise ValueError(f"the shape of `{parameter.name}` has a symbolic size that no input fixes")
        if (size := prod(shape) * dtype.itemsize) > machine_bytes():
            reason = f"`{parameter.name}` needs {size / 2**30:,.1f} GiB, more than this machine has: try smaller sizes"
            self.session.stop(parameter.site, reason)
        tensor = torch.empty(shape, dtype=dtype)
        notes_of(tensor).is_npu = notes_of(tensor).is_blank = True
        return tensor

    def _run(self, values: Sequence[Any], sizes: dict[Var, Index], expects_failure: bool) -> None:
        session, kernel = self.session, self.kernel
        tensors = {each: values[each.position or 0] for each in kernel.tensors}
        arguments = [_bytes_of(each) if isinstance(each, torch.Tensor) else each for each in values]
        blank = [at for at, each in enumerate(values) if any(notes_of(one).is_blank for one in tensors_among([each]))]
        named = {var.name: size for var, size in sizes.items() if isinstance(size, int)}
        session.launches += 1
        self._runs += 1
        if self._runs <= _RUNS_FOLLOWED:
            session.devices.trips.clear()
        try:
            short, rows = ({}, {}) if kernel.toolchain.is_950 else self._lengthen(arguments, sizes)
            with session.progress(f"Running {kernel.name}") as progress:
                outcome = execute(kernel, arguments, named, blank, Options(session.watches, progress, rows=rows))
        except Unsupported as stop:
            session.stop(stop.site, stop.reason)
        except MemoryError as error:
            session.stop(kernel.site, f"`{kernel.name}` does not fit in memory ({error}): try smaller sizes")
        except (OSError, AssertionFailed):  # the first from printing
            raise
        except Exception as error:
            session.stop(kernel.site, f"running `{kernel.name}` {describe_fault(error)}")
        faults = list(outcome.faults)
        for buffer, own in short.items():
            longer = arguments[buffer.position or 0]
            own[:] = longer[: own.size]
            if buffer in outcome.stores:
                faults += _stores_past_end(buffer, outcome.stores[buffer], tensors[buffer].numel())
        if not expects_failure:
            session.ledger.add(session.guarded(session.ledger.of_faults)(faults) or [])
        for buffer, stores in outcome.stores.items():
            if buffer in tensors:
                tensor = tensors[buffer]
                output = Output(kernel.name, buffer.name, _shape(buffer, sizes) or (), tensor.dtype, stores)
                origin = Origin.of(tensor, output) if stores.shape == output.shape else None
                notes_of(tensor).is_blank, notes_of(tensor).origin = False, origin
        if not outcome.finished:
            raise RuntimeError(f"the kernel `{kernel.name}` never finishes")

    def _lengthen(self, arguments: list[Any], sizes: dict[Var, Index]) -> tuple[dict[Buffer, Array], dict[Buffer, int]]:
        """A tensor may be smaller than declared. What lies past its end then reads as NaN, or as -1.

        A kernel may declare rows without end in place of a symbolic size. Only the first are held, and counted here.
        """
        short, rows = {}, {}
        viewed = {view.storage for view in self.kernel.views}
        for buffer in self.kernel.tensors:
            at, shape = buffer.position, _shape(buffer, sizes)
            if at is None or not buffer.dtype or not shape:
                continue
            own, size = arguments[at], byte_size(buffer.dtype, prod(shape))
            if size > own.size + _SPARE_BYTES and buffer not in viewed and not buffer.strides:
                rows[buffer] = -(-(own.size + _SPARE_BYTES) * shape[0] // size)
                size = byte_size(buffer.dtype, rows[buffer] * prod(shape[1:]))
            if size > own.size:
                require_room(size)
                short[buffer], arguments[at] = own, np.pad(own, (0, size - own.size), constant_values=0xFF)
        return short, rows


def _stores_past_end(buffer: Buffer, stores: Stores, size: int) -> list[Fault]:
    owners, places = stores.owners()
    beyond = owners.reshape(-1)[size:]
    message = f"This stores past the end of the tensor given for `{buffer.name}`, which has {counted(size, 'element')}."
    advice = "Pass a tensor of the declared shape."
    return [Fault("TL420", places[at].site, message, advice, places[at]) for at in beyond[beyond >= 0][:1]]


def _check(name: str, value: object, dtype: torch.dtype | None) -> None:
    if isinstance(value, torch.Tensor):
        if not value.is_contiguous():
            raise ValueError(f"Input tensor for parameter {name} must be contiguous")
        if dtype is not None and value.dtype != dtype:
            raise ValueError(f"Buffer dtype mismatch for parameter {name}: expected {dtype}, got {value.dtype}")
    elif not isinstance(value, (int, float)):
        raise ValueError(f"Unsupported tensor type for parameter {name}: {type(value)}")


def _shape(parameter: Buffer, sizes: dict[Var, Index]) -> tuple[int, ...] | None:
    extents = [substitute(each, sizes) for each in parameter.shape or ()]
    known = tuple(each for each in extents if isinstance(each, int))
    return known if len(known) == len(extents) else None


def _bytes_of(tensor: torch.Tensor) -> Any:
    return tensor.detach().as_strided((reach(tensor.shape, tensor.stride()),), (1,)).view(torch.uint8).numpy()
