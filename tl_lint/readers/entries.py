"""Chooses what to evaluate: the script, its tests, and then whatever nothing called."""

import ast
from functools import partial

from tl_lint.base.source import SourceFile
from tl_lint.python import limits
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Function, Instance, Module
from tl_lint.python.suites import Suite
from tl_lint.python.trace import Activation, Dropped, FunctionDefinition, Raised
from tl_lint.python.values import SPREAD, Keywords, Unknown
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.torch.model import Torch
from tl_lint.readers.xllm.variants import is_registered_kernel, variant_fields


def run_script(machine: Machine, source: SourceFile) -> Module:
    """Evaluates a file as `python FILE` would, then the test functions that this did not reach."""
    module = Module(source, "__main__")
    machine.allow(limits.STEPS_PER_ENTRY)
    suite = Suite(machine, module, partial(enter, machine))
    Importer.of(machine).run(module)
    for definition in module.definitions:
        if isinstance(definition, Class):
            _run_variants(machine, definition)
        suite.run(definition)
    return module


def enter(
    machine: Machine,
    definition: FunctionDefinition,
    callee: object,
    args: list[object],
    keywords: Keywords,
    generic: bool = False,
) -> object:
    """Calls `callee` as if from outside the file."""
    if machine.steps > (budget := limits.STEPS_PER_FILE + machine.declared_cases * limits.STEPS_PER_VARIANT):
        machine.cut_off(Dropped.ENTRY, budget, definition.site)
        return Unknown()
    machine.activation = Activation(definition.source, generic=generic)
    machine.node = definition.node
    machine.roots.append(machine.activation)
    machine.allow(limits.STEPS_PER_ENTRY)
    try:
        return machine.call(callee, [*args, SPREAD] if generic and definition.signature.rest else args, keywords)
    except (Raised, RecursionError):
        return Unknown()


def _run_variants(machine: Machine, definition: Class) -> None:
    generate = definition.find("generate_source")
    if not is_registered_kernel(definition) or not isinstance(generate, Function):
        return
    variants = definition.find("SPECIALIZATIONS")
    if isinstance(override := definition.members.get("specs"), Function):
        variants = enter(machine, override, definition.attribute(machine, "specs"), [], {})
    shipped = variant_fields(machine, variants)
    if len(shipped) > limits.SHIPPED_VARIANTS:
        machine.cut_off(Dropped.CASE, limits.SHIPPED_VARIANTS, generate.site)
        del shipped[limits.SHIPPED_VARIANTS :]
    machine.declared_cases += len(shipped)
    for fields in shipped:
        enter(machine, generate, definition.attribute(machine, "generate_source"), [], fields)


def run_generically(machine: Machine, module: Module) -> None:
    """Calls functions with unknown arguments, to see the code that the script's own calls leave out."""
    for definition in reversed(module.definitions):  # callers tend to follow what they call
        if isinstance(definition, Class):
            _run_methods(machine, definition)
        elif _wants_generic_run(machine, definition):
            callee = module.scope.names.get(definition.name)
            if not Dsl.of(machine).is_device_function(callee):
                enter(machine, definition, callee, [], unknown_arguments(machine, definition), generic=True)


def _run_methods(machine: Machine, definition: Class) -> None:
    initialiser = definition.find("__init__")
    methods = [each for each in definition.members.values() if isinstance(each, Function) and each is not initialiser]
    wanted = [method for method in reversed(methods) if _wants_generic_run(machine, method)]
    instance: object = Instance(definition, 0, {field: Unknown(field) for field in definition.fields})
    if isinstance(initialiser, Function) and (wanted or _wants_generic_run(machine, initialiser)):
        keywords = unknown_arguments(machine, initialiser, skip=1)
        instance = enter(machine, initialiser, definition, [], keywords, generic=True)
    for method in wanted:
        if _wants_generic_run(machine, method):
            receiver = {"staticmethod": [], "classmethod": [definition]}.get(method.binding, [instance])
            keywords = unknown_arguments(machine, method, skip=len(receiver))
            enter(machine, method, method, list(receiver), keywords, generic=True)


def _wants_generic_run(machine: Machine, function: Function) -> bool:
    activations = [each for each in machine.entered.get(function.node, ()) if not each.expects_failure]
    if not activations:  # what only a test of illegal input calls is run too, if it would hide a kernel
        return function.node not in machine.entered or Dsl.of(machine).defined_a_kernel(function)
    if any(activation.generic for activation in activations):
        return False
    return _has_unseen_kernel(machine, function) or any(map(Torch.of(machine).launches_its_arguments, activations))


def _has_unseen_kernel(machine: Machine, function: Function) -> bool:
    """Whether a prim_func is written in it that no call has reached."""
    first, last = function.node.lineno, function.node.end_lineno or 0
    written = "\n".join(function.source.lines[first:last]).count("prim_func")
    defined = {
        each.function.node
        for each in Dsl.of(machine).prim_funcs
        if written and each.function.source.path == function.source.path
    }
    return written > sum(first < node.lineno <= last for node in defined)


def unknown_arguments(machine: Machine, function: FunctionDefinition, skip: int = 0) -> Keywords:
    """A function that nothing calls keeps its default sizes and dtypes; a switch is unknown, so both arms are seen."""
    keeps_defaults = function.node not in machine.entered
    keywords: Keywords = {}
    for parameter in function.parameters[skip:]:
        default = function.defaults.get(parameter.arg)
        if not keeps_defaults or default is None or isinstance(default, bool):
            keywords[parameter.arg] = Torch.of(machine).parameter(Unknown(parameter.arg), _annotation(parameter))
        elif function.signature.rest:  # the unknown `*` arguments would hide it
            keywords[parameter.arg] = default
    return keywords


def _annotation(parameter: ast.arg) -> str:
    return ast.unparse(parameter.annotation) if parameter.annotation else ""
