"""`torch_npu` and `torch.npu`: one device, on which everything has happened by the time that a call returns."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any

import torch

from tl_lint.runtime.host.session import Session
from tl_lint.runtime.stand_ins.graphs import Graph, Graphs
from tl_lint.runtime.stand_ins.modules import Members
from tl_lint.runtime.stand_ins.operators import OPERATORS
from tl_lint.targets.hardware import CUBE_CORES, VECTOR_CORES_PER_BLOCK
from tl_lint.targets.toolchain import DEFAULT_PLATFORM

_NAMES = {"A2": "Ascend910B1", "A3": "Ascend910_9391", "A5": "Ascend950"}
_MEMORY_BYTES = 64 << 30
_WITHOUT_EFFECT = """synchronize init set_device empty_cache reset_peak_memory_stats reset_max_memory_allocated
    set_compile_mode set_option set_stream manual_seed_all _lazy_init""".split()  # noqa: SIM905
_ALWAYS_ZERO = "current_device memory_allocated max_memory_allocated memory_reserved max_memory_reserved".split()  # noqa: SIM905


def _nothing(*_: object, **__: object) -> None:
    pass


def _context(*_: object, **__: object) -> AbstractContextManager[None]:
    return nullcontext()


class _Stream:
    npu_stream = 0
    __init__ = synchronize = wait_stream = wait_event = _nothing


class _Profile(nullcontext[Any]):
    """It records nothing, and writes no trace."""

    step = start = stop = _nothing

    def __enter__(self) -> _Profile:
        return self


def _operator(session: Session, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """It passes through the session's devices as one call, as a function of torch does."""

    def computed(*args: object, **keywords: object) -> Any:
        try:
            inspect.signature(function).bind(*args, **keywords)
        except TypeError:
            session.refuse(f"`torch_npu.{name}` with these arguments")
        try:
            return function(*args, **keywords)
        except NotImplementedError:
            session.refuse(f"`torch_npu.{name}` with these arguments")

    computed.__name__ = name

    def operator(*args: object, **keywords: object) -> Any:
        return torch.overrides.handle_torch_function(computed, (), *args, **keywords)

    return operator


def members(session: Session, graphs: Graphs) -> Members:
    class Event:
        __init__ = synchronize = wait = _nothing
        _moment = 0.0

        def record(self, stream: object = None) -> None:
            self._moment = time.perf_counter()

        def query(self) -> bool:
            return True

        def elapsed_time(self, end: Event) -> float:
            session.note_timing()
            return 1000 * (end._moment - self._moment)

    def profile(*_: object, **__: object) -> _Profile:
        session.note_timing()
        return _Profile()

    name = _NAMES[session.settings.platform or DEFAULT_PLATFORM]
    cores = {"cube_core_num": CUBE_CORES, "vector_core_num": CUBE_CORES * VECTOR_CORES_PER_BLOCK}
    npu = {
        **dict.fromkeys(_WITHOUT_EFFECT, _nothing),
        **dict.fromkeys(_ALWAYS_ZERO, lambda *_: 0),
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported"), lambda: True),
        **dict.fromkeys(("current_stream", "default_stream", "Stream"), _Stream),
        **dict.fromkeys(("device", "stream"), _context),
        "_is_in_bad_fork": lambda: False,
        "manual_seed": _nothing,
        "device_count": lambda: 1,
        "get_device_name": lambda *_: name,
        "get_device_properties": lambda *_: SimpleNamespace(name=name, total_memory=_MEMORY_BYTES, **cores),
        "get_amp_supported_dtype": lambda: [torch.float16, torch.bfloat16],
        "get_rng_state": lambda *_: torch.get_rng_state(),
        "set_rng_state": _nothing,
        "mem_get_info": lambda *_: (_MEMORY_BYTES, _MEMORY_BYTES),
        "config": SimpleNamespace(allow_internal_format=False),
        "Event": Event,
        "NPUGraph": Graph,
        "graph": graphs.capture,
        "is_current_stream_capturing": graphs.is_capturing,
    }
    settings = ("schedule", "tensorboard_trace_handler", "_ExperimentalConfig")
    return {
        "torch_npu": {
            "__version__": torch.__version__.partition("+")[0],
            **{name: _operator(session, name, function) for name, function in OPERATORS.items()},
        },
        "torch_npu.npu": npu,
        "torch_npu.profiler": {"profile": profile, **dict.fromkeys(settings, _nothing)},
    }
