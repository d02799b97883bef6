"""The modules of `tilelang` and `tvm`. Whatever is not listed here is left to the evaluator, which models `T`."""

from __future__ import annotations

import logging
import os
import sys
import tempfile
from collections.abc import Callable
from enum import Enum
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from tl_lint.readers.tilelang.dialect import ASCEND_950_LANGUAGE
from tl_lint.runtime.host.launcher import torch_dtype
from tl_lint.runtime.host.lifting import LiveMacro
from tl_lint.runtime.host.session import CompileError, Session
from tl_lint.runtime.stand_ins import profiling
from tl_lint.runtime.stand_ins.compiler import Compiler, JITKernel, Program
from tl_lint.runtime.stand_ins.graphs import Graphs
from tl_lint.runtime.stand_ins.modules import Members
from tl_lint.runtime.stand_ins.tuning import autotune
from tl_lint.targets import mainline
from tl_lint.targets.dtypes import canonical
from tl_lint.targets.fork import SIGNATURES, exports
from tl_lint.targets.mainline.pass_configs import KEYS as KEYS_ON_950
from tl_lint.targets.pass_configs import KEYS, OTHER_KEYS
from tl_lint.targets.toolchain import DEFAULT_PLATFORM

PassConfigKey = Enum("PassConfigKey", KEYS_ON_950 | KEYS | OTHER_KEYS, type=str)  # type: ignore[misc]
_LANGUAGE = "tilelang.language"
_EXPORTED = {name.partition(".")[0] for name in (*SIGNATURES, *exports.FROM_TILELANG, *exports.FROM_TVM)} - {"T"}
_EXPORTED_ON_950 = {name.partition(".")[0] for name in (*mainline.SIGNATURES, *exports.FROM_TVM)} - {"T"}
_EXPORTED_ON_950 |= {"Tensor", "StridedTensor", "prim_func", "macro", "const", "dynamic", "empty", "ceildiv"}


def _nothing(*_: object, **__: object) -> None:
    """There is no cache to clear and no log to set up. In particular, the real cache on disk is left alone."""


def _macro(func: FunctionType | None = None, *, hygienic: bool = True) -> Any:
    return LiveMacro(func, hygienic) if func else partial(LiveMacro, hygienic=hygienic)


def _run_tests_of_caller() -> None:
    import pytest

    sys.exit(pytest.main([sys._getframe(1).f_code.co_filename, *sys.argv[1:]]))


class _Requirement:
    """`tilelang.testing.requires_ascend`, which is met."""

    def __call__(self, test: object = None, **_: object) -> object:
        return test or self

    def marks(self, *_: object, **__: object) -> list[object]:
        return []


def _seed(seed: int = 42) -> None:
    import random

    import numpy
    import torch

    seeders: list[Callable[[int], object]] = [random.seed, numpy.random.seed, torch.manual_seed]
    for each in seeders:
        each(seed)


def members(session: Session, graphs: Graphs) -> Members:
    compiler = Compiler(session, graphs)

    def prim_func(func: FunctionType | None = None, *_: object, **__: object) -> Any:
        return Program(session.prim_func(func, sys._getframe(1).f_locals)) if func else prim_func

    def determine_platform(platform: str = "auto") -> str:
        chosen = os.environ.get("TL_PLATFORM") or session.settings.platform or DEFAULT_PLATFORM
        return chosen if platform == "auto" else platform

    language = {"prim_func": prim_func, "macro": _macro, "__evaluator_path__": _LANGUAGE, "__all__": sorted(_EXPORTED)}
    on_950 = {**language, "__evaluator_path__": ASCEND_950_LANGUAGE, "__all__": sorted(_EXPORTED_ON_950)}
    jit = {"jit": compiler.jit, "compile": compiler.compile, "JITKernel": JITKernel}
    math = {"cdiv": lambda a, b: (a + b - 1) // b, "next_power_of_2": lambda x: 1 << (x - 1).bit_length()}
    cache = {
        **dict.fromkeys(("clear_cache", "set_cache_dir", "enable_cache", "disable_cache"), _nothing),
        "is_cache_enabled": lambda: False,
        "get_cache_dir": lambda: Path(tempfile.gettempdir(), "tl-lint-run"),
        "cached": compiler.compile,
    }
    tensors = {
        "TensorSupplyType": profiling.TensorSupplyType,
        "torch_assert_close": partial(profiling.torch_assert_close, session),
        "map_torch_type": lambda name: torch_dtype(canonical(str(name))),
    }
    profiler = {"do_bench": partial(profiling.do_bench, session), "Profiler": profiling.Profiler}
    marks = {"requires_ascend": _Requirement(), "ascend_backend_compiled": lambda: True}
    errors = {"TVMError": CompileError, "InternalError": CompileError, "DiagnosticError": CompileError}
    shared = {"PassConfigKey": PassConfigKey, "lower": compiler.lower, "autotune": autotune}
    own = {"__version__": "0.1.4", "set_log_level": _nothing, "logger": logging.getLogger("tilelang")}
    return {
        "tilelang": jit | math | cache | shared | own | {"TensorSupplyType": profiling.TensorSupplyType},
        ASCEND_950_LANGUAGE: on_950,
        f"{ASCEND_950_LANGUAGE}.simd": {"__evaluator_path__": f"{ASCEND_950_LANGUAGE}.simd"},
        "tilelang.autotuner": shared,
        "tilelang.cache": cache,
        "tilelang.engine": shared,
        "tilelang.engine.lower": shared,
        "tilelang.env": cache,
        "tilelang.jit": jit,
        "tilelang.jit.kernel": jit,
        _LANGUAGE: language,
        "tilelang.math": math,
        "tilelang.profiler": profiler,
        "tilelang.profiler.bench": profiler,
        "tilelang.testing": tensors | {"main": _run_tests_of_caller, "set_random_seed": _seed} | marks,
        "tilelang.transform": shared,
        "tilelang.transform.pass_config": shared,
        "tilelang.tvm": errors,
        "tilelang.tvm.error": errors,
        "tilelang.utils": tensors,
        "tilelang.utils.target": {"determine_platform": determine_platform, "check_npu_availability": lambda: True},
        "tilelang.utils.tensor": tensors,
        "tvm": errors,
        "tvm.error": errors,
        "tvm.tir": {"PrimFunc": Program},
    }
