from collections.abc import Iterator

from tl_lint.ir.buffers import ScalarParameter
from tl_lint.python.expressions import has_spread
from tl_lint.python.values import External
from tl_lint.readers.converted_scripts.scripts import (
    SimulatorScript,
    may_have_hidden_workspaces,
    simulator_scripts,
    symbolic_sizes,
)

from .._rule import Report, Rule, Severity
from ._simulator import script

_FLOATS = {"float32": "ctypes.c_float", "float64": "ctypes.c_double"}
_NARROW = frozenset(f"ctypes.c_{name}" for name in ("int", "uint", "int32", "uint32", "float", "double"))


def check(sim: SimulatorScript) -> Iterator[Report]:
    kernel = sim.kernel
    sizes = symbolic_sizes(kernel) if kernel else None
    if not kernel or sizes is None:
        return
    names = [*(each.name for each in kernel.parameters), *sizes, "stream"]
    is_open = may_have_hidden_workspaces(kernel)
    takes = f"`call` takes {'at least ' * is_open}{len(names)} arguments ({', '.join(names)})"
    for call in sim.kernel_calls:
        argtypes = call.argtypes if isinstance(call.argtypes, (list, tuple)) else None
        argtypes = None if getattr(argtypes, "vague", False) else argtypes
        place = sim.argtypes_site or call.site
        if argtypes is not None and (len(argtypes) < len(names) or (len(argtypes) > len(names) and not is_open)):
            yield Report(place, f"`argtypes` has {len(argtypes)} entries, but {takes}. Declare and pass each one.")
        elif not has_spread(call.args) and (
            len(call.args) < len(names) or (len(call.args) > len(names) and not is_open)
        ):
            yield Report(call.site, f"This passes {len(call.args)} arguments, but {takes}. Pass each one.")
        for parameter, declared in zip(kernel.parameters, argtypes or (), strict=False):
            path = declared.path if isinstance(declared, External) else None
            needed = _FLOATS.get(parameter.dtype or "") if isinstance(parameter, ScalarParameter) else None
            if not isinstance(parameter, ScalarParameter) and parameter.dtype and path in _NARROW:
                needed = "ctypes.c_void_p"
            if path and needed and path != needed:
                yield Report(place, f"`argtypes` declares `{parameter.name}` as `{path}`. It must be `{needed}`.")


RULE = Rule(
    code="TL753",
    name="simulator-call-signature",
    severity=Severity.ERROR,
    summary="`argtypes` or the arguments of `call` disagree with the kernel",
    reason="""
    The generated `call` takes every parameter of the prim_func, outputs and workspaces included, with scalars by value.
    Then come the workspaces that lowering adds for direct copies between Cube and Vector, one `int64_t` for each
    symbolic size, and the stream. ctypes cannot detect a wrong count, so the kernel reads whatever is in the missing
    arguments. Where lowering may add workspaces, only a count that is too low is reported.
    """,
    evidence="tilelang-ascend 0.1.4, `PrintHostFunc` in `src/target/codegen_ascend_pto.cc`.",
    bad=script("library.call.argtypes = [ctypes.c_void_p] * 3", "library.call.argtypes = [ctypes.c_void_p] * 4"),
    good=script("library.call.argtypes = [ctypes.c_void_p] * 3"),
    subjects=simulator_scripts,
    check=check,
)
