"""`tilelang.autotune`. With no device times to go by, the first candidate that builds is the one that is taken."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tl_lint.base.findings import Finding
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.runtime.host.session import NotModelled
from tl_lint.runtime.stand_ins.compiler import Jit, JITKernel, first_error
from tl_lint.runtime.stand_ins.profiling import TensorSupplyType

Candidate = Mapping[str, object]
_TOLERANCES = ("atol", "rtol", "max_mismatched_ratio")


def autotune(*, configs: Any, **settings: Any) -> Callable[[Jit], Autotuned]:
    return lambda jit: Autotuned(jit, configs, settings)


class Autotuned:
    def __init__(self, jit: Jit, configs: Any, settings: Mapping[str, Any]) -> None:
        self._jit, self._configs, self._settings = jit, configs, settings
        self._kernels: dict[object, JITKernel] = {}

    def __call__(self, *args: object, **keywords: object) -> Any:
        key = self._jit.key(args, keywords)
        if key not in self._kernels:
            candidates = list(
                self._configs(args, tuple(sorted(keywords.items()))) if callable(self._configs) else self._configs
            )
            given = inspect.signature(self._jit.factory).bind_partial(*args, **keywords).arguments
            is_settled = all(name in given for name in candidates[0])
            self._kernels[key] = (
                self._jit.compile(*args, **keywords) if is_settled else self._tune(args, keywords, candidates)
            )
        return self._jit.result(self._kernels[key], args, keywords)

    def _tune(self, args: Sequence[object], keywords: Candidate, candidates: Sequence[Candidate]) -> JITKernel:
        compiler, settings = self._jit.compiler, self._settings
        config, read = self._first_that_builds(args, keywords, candidates)
        kernel = compiler.launchable(compiler.accepted(*read))
        if self._jit.is_eager():  # the call itself launches it
            return kernel
        profiler = kernel.get_profiler(settings.get("supply_type", TensorSupplyType.Auto))
        inputs = supply(profiler.params) if (supply := settings.get("supply_prog")) else None
        compiler.session.note_timing()
        start = time.perf_counter()
        if (reference := settings.get("ref_prog")) and not settings.get("skip_check"):
            if check := settings.get("manual_check_prog"):
                profiler.manual_assert_close(reference, inputs, check)
            else:
                profiler.assert_allclose(reference, inputs, **{n: settings[n] for n in _TOLERANCES if n in settings})
        else:
            profiler.do_bench(input_tensors=inputs)
        kernel.config, kernel.latency = config, 1000 * (time.perf_counter() - start)
        return kernel

    def _first_that_builds(
        self, args: Sequence[object], keywords: Candidate, candidates: Sequence[Candidate]
    ) -> tuple[Candidate, tuple[TracedKernel, list[Finding]]]:
        """If none does, the first of all, so that its fault is shown."""
        for candidate in candidates:
            try:
                kernel, findings = self._jit.read(args, {**candidate, **keywords})
            except NotModelled:
                raise
            except Exception:  # the real tuner passes over a candidate whose factory fails
                continue
            if not first_error(findings):
                return candidate, (kernel, findings)
        return candidates[0], self._jit.read(args, {**candidates[0], **keywords})
