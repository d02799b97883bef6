"""Inputs for a kernel whose script builds none, and the reference that an autotuner is given."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Mapping

from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.symbolic import Expr, Index, substitute
from tl_lint.python.syntax.names import fresh_name
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.torch.dtypes import BY_NAME
from tl_lint.targets.dtypes import BITS, is_integer

from ..common.results import Refusal
from .advice import setting_for, settings_for
from .selection import Selection
from .sources import Sources

_TUNER_TOLERANCE = "1e-2"  # the default of `tilelang.autotune`, for both


def inputs_of(kernel: TracedKernel) -> list[Buffer | ScalarParameter]:
    made = [at for option in ("out_idx", "workspace_idx") for at in kernel.specialisation.positions(option) or ()]
    return [parameter for at, parameter in enumerate(kernel.parameters) if at not in made]


def tuner_options(selection: Selection) -> dict[str, ast.expr]:
    """The keywords of the factory's `autotune` decorator."""
    function = selection.specialisation.factory.function
    decorators = (
        getattr(function.node, "decorator_list", [])
        if function and function.source is selection.kernel.site.source
        else []
    )
    calls = [each for each in decorators if isinstance(each, ast.Call) and "autotune" in ast.unparse(each.func)]
    return {
        each.arg: each.value
        for call in calls
        for each in call.keywords
        if each.arg and ast.unparse(each.value) != "None"
    }


class MadeUpCase:
    """`statements` are written in the names of the kernel's file."""

    def __init__(self, selection: Selection, sources: Sources, given: Mapping[str, object], with_tuner: bool) -> None:
        self.kernel, self.sources, self.source = selection.kernel, sources, selection.kernel.site.source
        self.values = _launch_values(selection) | dict(given)
        tuner = tuner_options(selection) if with_tuner else {}
        written = {name: f"({sources[self.source].text(node)})" for name, node in tuner.items()}
        kernel = sources.runtime_name(self.source, "SIMULATED_KERNEL")
        taken = {*keyword.kwlist, *(node.id for node in ast.walk(self.source.tree) if isinstance(node, ast.Name))}
        inputs = fresh_name("inputs", taken)
        if "supply_prog" in written:
            self.statements = [
                f"{inputs} = {written['supply_prog']}([{kernel}.params[at] for at in {kernel}.inputs])\n"
            ]
        else:
            rows = "".join(f"{self._value(each)},  # {each.name}\n" for each in inputs_of(self.kernel))
            self.statements = [f"{inputs} = [\n{rows}]\n"]
        launch = f"{kernel}(*{inputs})"
        if "ref_prog" in written:
            limits = ", ".join(f"{name}={written.get(name, _TUNER_TOLERANCE)}" for name in ("rtol", "atol"))
            expected = fresh_name("expected", taken)
            self.statements.append(f"{expected} = {written['ref_prog']}(*{inputs})\n")
            launch = f"{sources.runtime_name(self.source, 'verify_close')}({launch}, {expected}, {limits})"
        self.statements.append(f"{launch}\n")

    def _value(self, parameter: Buffer | ScalarParameter) -> str:
        if isinstance(parameter, ScalarParameter):
            if parameter.name not in self.values:
                raise Refusal.at(
                    parameter.site,
                    f"nothing gives the scalar `{parameter.name}` a value",
                    f"--set {parameter.name}=1",
                )
            return repr(self.values[parameter.name])
        if parameter.shape is None or parameter.dtype not in BY_NAME:
            raise Refusal.at(
                parameter.site,
                f"the shape or dtype of `{parameter.name}` is not known without running the script",
                setting_for("for what it is worked out from", self.kernel.specialisation),
            )
        shape = tuple(self._extent(parameter, each) for each in parameter.shape)
        torch = self.sources.module_name(self.source, "torch")
        dtype = f"{torch}.{BY_NAME[parameter.dtype].torch_name}"
        if self._may_be_indexes(parameter):
            return f"{torch}.zeros({shape}, dtype={dtype})"
        return f"{self.sources.runtime_name(self.source, 'small_values')}({shape}, {dtype})"

    def _extent(self, buffer: Buffer, extent: Index) -> int:
        sizes = extent.variables if isinstance(extent, Expr) else frozenset()
        known = {size: value for size in sizes if isinstance(value := self.values.get(size.name), int)}
        if isinstance(result := substitute(extent, known), int):
            return result
        names = sorted(
            {
                size.name
                for tensor in self.kernel.tensors
                for each in tensor.shape or ()
                if isinstance(each, Expr)
                for size in each.variables
            }
            - set(self.values)
        )
        flags = settings_for(name for name in names if name != "?") or setting_for(
            "for what it is worked out from", self.kernel.specialisation
        )
        raise Refusal.at(buffer.site, f"`{buffer.name}` has the size `{extent}`, and nothing gives that a value", flags)

    def _may_be_indexes(self, buffer: Buffer) -> bool:
        """Zero is the one index that is always in range."""
        is_wide = buffer.dtype and is_integer(buffer.dtype) and BITS[buffer.dtype] >= 32
        return bool(is_wide) and any(op.element_accesses or "gather" in op.name for op in self.kernel.ops)


def _launch_values(selection: Selection) -> dict[str, object]:
    """The symbolic sizes and scalars of the script's own launch."""
    values: dict[str, object] = {}
    if launch := selection.first_launch:
        values |= {size.name: value for size, value in launch.sizes.items() if isinstance(value, int)}
        values |= {each.name: value for each, value in launch.bound if isinstance(value, (int, float))}
    return values
