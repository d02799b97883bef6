"""Routes library names to their models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tl_lint.evaluate.library import builtin, command_line, files, standard, testing
from tl_lint.evaluate.values import Arguments, External, Handler, Keywords

if TYPE_CHECKING:
    from tl_lint.evaluate.machine import Machine

_HANDLERS: dict[str, Handler] = {
    **builtin.HANDLERS,
    **standard.HANDLERS,
    **command_line.HANDLERS,
    **files.HANDLERS,
    **testing.HANDLERS,
}
_DSL_ROOTS = ("T", "tilelang", "tvm")
_TENSOR_ROOTS = ("torch", "torch_npu", "numpy", "einops")


def resolve(machine: Machine, path: str) -> object:
    root = path.partition(".")[0]
    if root in _DSL_ROOTS:
        return machine.dsl.resolve(path)
    if root in _TENSOR_ROOTS:
        return machine.tensors.resolve(path)
    return standard.CONSTANTS.get(path, External(path))


def call(machine: Machine, path: str, args: Arguments, keywords: Keywords) -> object:
    handler = _HANDLERS.get(path)
    if handler:
        return handler(machine, args, keywords)
    root = path.partition(".")[0]
    if root in _DSL_ROOTS:
        return machine.dsl.call(path, args, keywords)
    if root in _TENSOR_ROOTS:
        return machine.tensors.call(path, args, keywords)
    return machine.call_unknown(External(path), args, keywords)
