"""Traces a specialisation into a `Kernel`."""

from tl_lint.ir import placement
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.scalars import Reason
from tl_lint.python import limits
from tl_lint.python.machine import Machine
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation
from tl_lint.readers.tilelang import intrinsics, tracer
from tl_lint.readers.tilelang.arithmetic import named
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.dialect import toolchain_of
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.tilelang.traced import TracedKernel


def build_kernel(machine: Machine, specialisation: Specialisation) -> TracedKernel:
    kernel = TracedKernel(specialisation, machine.document, toolchain_of(machine, specialisation))
    function = specialisation.prim_func.function
    names = {each.name: each if isinstance(each, Buffer) else named(each.var) for each in kernel.parameters}
    scope = Scope(specialisation.prim_func.closure, names, machine.now(), on_device=True)
    caller = machine.activation
    machine.activation = Activation(function.source, function)
    machine.parser = builder = _builder(machine, kernel)
    machine.allow(limits.STEPS_PER_KERNEL)
    try:
        tracer.trace_function(builder, specialisation.prim_func.body, scope)
    except RecursionError:
        builder.emit(builder.gap(function.site, Reason.LIMIT, "nesting"))
    finally:
        machine.parser, machine.activation = None, caller
    builder.finish()
    placement.infer_memories(kernel)
    placement.place_operations(kernel)
    return kernel


def _builder(machine: Machine, kernel: TracedKernel) -> Builder:
    if not kernel.toolchain.is_950:
        return Builder(machine, kernel, intrinsics.HANDLERS, tracer.STATEMENTS)
    from tl_lint.readers.tilelang.mainline.parser import MainlineBuilder

    return MainlineBuilder(machine, kernel)
