"""A `tilelang.jit` function that is itself the kernel. Source: `tilelang/language/eager/{ast,builder}.py`.

What stands above its `T.Kernel` is evaluated as host code: that declares the tensors, and takes sizes from them.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.symbolic import Expr, Index, Kind, variable
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation
from tl_lint.python.values import Arguments, External, Keywords, Unknown
from tl_lint.readers.tilelang.arithmetic import dtype_of, named
from tl_lint.readers.tilelang.specialisation import (
    Declarations,
    PrimFunc,
    TensorType,
    declared_parameter,
    each_named,
    shape_of,
)
from tl_lint.targets.dtypes import BITS

Geometry = tuple[Sequence[Index] | None, Sequence[Index] | None]  # a tensor's shape and strides
Measure = Callable[[str, int], Geometry]  # of the argument with this name, which should have this rank


class Preamble(Declarations):
    def __init__(self, sizes: Mapping[str, object]) -> None:
        self.sizes = dict(sizes)
        self.open: dict[Expr, str] = {}  # the `T.const` sizes that have no value yet
        self.pass_configs: object = None

    def call(self, machine: Machine, path: str, args: Arguments, keywords: Keywords) -> object:
        if path == "T.const":
            return each_named(args[0] if args else keywords.get("name"), self._size)
        if path == "T.empty":
            return _output(machine, args, keywords)
        self.pass_configs = next(iter([*args, *keywords.values()]), Unknown())
        return None

    def _size(self, name: str) -> object:
        if name not in self.sizes:
            self.sizes[name] = size = variable(name, Kind.ARGUMENT, low=1)
            self.open[size] = name
        return self.sizes[name]


class _Output(TensorType):
    """`T.empty`."""


def _output(machine: Machine, args: Arguments, keywords: Keywords) -> _Output:
    extents, dtype = list(args), keywords.get("dtype", "float32")
    if len(extents) == 2 and (isinstance(extents[0], (tuple, list)) or dtype_of(extents[1])):
        dtype = extents.pop()
    is_whole = len(extents) == 1 and not isinstance(extents[0], (int, Expr))
    return _Output(shape_of(machine, extents[0] if is_whole else tuple(extents)), dtype_of(dtype))


class EagerFunc(PrimFunc):
    __slots__ = ("pass_configs", "sizes")

    sizes: dict[str, object]  # of its `T.const`
    pass_configs: object


class _Reading(NamedTuple):
    preamble: Preamble
    scope: Scope
    inputs: list[Buffer | ScalarParameter]
    outputs: list[Buffer | ScalarParameter]


def specialise(machine: Machine, function: Function, arguments: Keywords, measure: Measure) -> EagerFunc:
    """`arguments` are by name, and may give `T.const` sizes too. Those of tensors and run-time scalars are not used."""
    caller, node = machine.activation, machine.node
    activation = Activation(function.source, function, caller, machine.site)
    activation.expects_failure = machine.expects_failure
    machine.entered.setdefault(function.node, []).append(activation)
    machine.activation = activation
    try:
        names = function.signature.names
        sizes = {name: value for name, value in arguments.items() if name not in names}
        reading = _read(machine, function, arguments, sizes)
        if reading.preamble.open:
            reading = _read(machine, function, arguments, reading.preamble.sizes | _measured(reading, measure))
        run_time = {each.name for each in reading.inputs}
        activation.arguments = reading.preamble.sizes | {
            name: arguments[name] for name in names if name in arguments and name not in run_time
        }
        return _kernel_function(machine, function, reading)
    finally:
        machine.activation, machine.node = caller, node


def _kernel_function(machine: Machine, function: Function, reading: _Reading) -> EagerFunc:
    parameters = [*reading.inputs, *reading.outputs]
    for position, parameter in enumerate(parameters):
        if isinstance(parameter, Buffer):
            parameter.position = position
        else:
            parameters[position] = parameter._replace(position=position)
    body = _split(function.node)[1]
    returned = body[-1].value if body and isinstance(body[-1], ast.Return) else None
    values = [reading.scope.lookup(getattr(each, "id", "")) for each in getattr(returned, "elts", [returned])]
    outputs = [each for each in values if each in reading.outputs]

    made = EagerFunc.__new__(EagerFunc)
    made.define(machine, function, reading.scope, parameters)
    made.body, made.sizes, made.pass_configs = body, reading.preamble.sizes, reading.preamble.pass_configs
    made.outputs = list(map(parameters.index, outputs if len(outputs) == len(reading.outputs) else reading.outputs))
    return made


def _read(machine: Machine, function: Function, arguments: Keywords, sizes: Mapping[str, object]) -> _Reading:
    names = {name: arguments.get(name, Unknown(name)) for name in function.signature.names}
    reading = _Reading(Preamble(sizes), Scope(function.scope, names, machine.now()), [], [])
    written = {each.arg: each for each in function.parameters}
    declared: dict[str, Buffer | ScalarParameter] = {}

    def declare(name: str, annotation: ast.expr, scope: Scope) -> None:
        kind = machine.evaluate(annotation, scope)
        if isinstance(kind, TensorType) or (scope is reading.scope and not isinstance(kind, str)) or _is_scalar(kind):
            declared[name] = parameter = declared_parameter(name, kind, Site(function.source, written[name]), 0)
            names[name] = parameter if isinstance(parameter, Buffer) else named(parameter.var)

    outer, machine.contexts = machine.contexts, [*machine.contexts, reading.preamble]
    try:
        for each in function.parameters:
            if each.annotation:
                declare(each.arg, each.annotation, function.scope)
        for statement in _split(function.node)[0]:
            if (name := _declared_by(statement)) in written and isinstance(statement, ast.AnnAssign):
                declare(name, statement.annotation, reading.scope)
                continue
            machine.execute([statement], reading.scope)
            for name in [name for name, value in names.items() if isinstance(value, _Output)]:
                names[name] = output = declared_parameter(name, names[name], Site(function.source, statement), 0)
                reading.outputs.append(output)
    finally:
        machine.contexts = outer
    reading.inputs.extend(declared[name] for name in written if name in declared)
    return reading


def _is_scalar(kind: object) -> bool:
    """`T.float32` declares a run-time scalar. `float` and `int` do not."""
    return isinstance(kind, (str, External)) and type(kind) is not str and dtype_of(kind) is not None


def _measured(reading: _Reading, measure: Measure) -> dict[str, object]:
    """Each size comes from the first tensor that has it as a whole dimension or stride."""
    found: dict[str, object] = {}
    for tensor in reading.inputs:
        if not isinstance(tensor, Buffer) or not tensor.shape:
            continue
        shape, strides = measure(tensor.name, len(tensor.shape))
        is_packed = BITS.get(tensor.dtype or "", 8) < 8  # torch counts its bytes
        for declared, given in ((tensor.shape, shape), (tensor.strides or (), strides)):
            for axis, size in enumerate(declared):
                if isinstance(size, Expr) and (name := reading.preamble.open.get(size)):
                    is_known = given is not None and len(given) == len(declared) and not is_packed
                    found.setdefault(name, given[axis] if given and is_known else size)
    return found


def _declared_by(statement: ast.stmt) -> str:
    return getattr(statement.target, "id", "") if isinstance(statement, ast.AnnAssign) and not statement.value else ""


@lru_cache(maxsize=8)
def _split(function: ast.FunctionDef) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """Its preamble, and its device code. That starts at the first block, or where a declared tensor is first used."""
    body, tensors = function.body, set[str]()
    end = next((at for at, each in enumerate(body) if _opens_block(each)), len(body))
    declarations = [at for at, each in enumerate(body[:end]) if _declared_by(each) or _mentions(each, {"empty"})]
    for at in declarations:
        tensors.update(getattr(target, "id", "") for target in getattr(body[at], "targets", ()))
        tensors.add(_declared_by(body[at]))
    for at in range(max(declarations, default=-1) + 1, end):
        if not isinstance(body[at], (ast.Assert, ast.FunctionDef)) and _mentions(body[at], tensors):
            return body[:at], body[at:]
    return body[:end], body[end:]


def _opens_block(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.FunctionDef) and any(
        isinstance(each, ast.With) for each in ast.walk(statement)
    )


def _mentions(statement: ast.stmt, names: set[str]) -> bool:
    return any(
        getattr(each, "id", None) in names or getattr(each, "attr", None) in names for each in ast.walk(statement)
    )
