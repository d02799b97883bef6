"""Routes library names to their models."""

from __future__ import annotations

from functools import lru_cache

from tl_lint.python.library import builtin, command_line, files, standard, testing
from tl_lint.python.values import External, Handler
from tl_lint.readers.tilelang.dsl import canonical_path
from tl_lint.readers.torch import library as tensor_library
from tl_lint.readers.torch.dtypes import BY_TORCH_NAME

_HANDLERS: dict[str, Handler] = {
    **builtin.HANDLERS,
    **standard.HANDLERS,
    **command_line.HANDLERS,
    **files.HANDLERS,
    **testing.HANDLERS,
}
_DSL_ROOTS = ("T", "tilelang", "tvm")
_TENSOR_ROOTS = ("torch", "torch_npu", "numpy", "einops")


@lru_cache(maxsize=4096)
def resolve(path: str) -> object:
    """The same in every file, so the value is shared."""
    root = path.partition(".")[0]
    if root in _DSL_ROOTS:
        return External(canonical_path(path))
    if root in _TENSOR_ROOTS:
        return BY_TORCH_NAME.get(path.removeprefix("torch.")) or External(path)
    return standard.CONSTANTS.get(path, External(path))


@lru_cache(maxsize=4096)
def route(path: str) -> tuple[Handler, bool]:
    """The model of a function, and whether its calls belong in `Machine.external_calls`."""
    root = path.partition(".")[0]
    is_recorded = path == "print" or (root != path and root not in _TENSOR_ROOTS)
    if path in _HANDLERS:
        return _HANDLERS[path], is_recorded
    if root in _DSL_ROOTS:
        return lambda machine, args, keywords: machine.dsl.call(path, args, keywords), is_recorded
    if root in _TENSOR_ROOTS:
        return tensor_library.handler_of(path), is_recorded
    return lambda machine, args, keywords: machine.call_unknown(External(path), args, keywords), is_recorded
