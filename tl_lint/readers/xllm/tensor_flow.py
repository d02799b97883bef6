"""Follows tensors through a wrapper's functions, to tell which calls act on device memory.

What the caller passes is on the NPU, unless the wrapper checks or names it as being on the CPU.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from tl_lint.readers.cpp import CppFile, called_name, children_of, declared_name, text_of, walk
from tl_lint.readers.xllm.cpp_values import Device, Opaque, Options, Tensor, Value, join
from tl_lint.readers.xllm.torch_calls import FACTORIES, Effect, Shape, call_method, create, merged, named_constant

if TYPE_CHECKING:
    from tree_sitter import Node

Scope = dict[str, Value]

_MAX_DEPTH = 150
_MAX_STEPS = 300_000
_VARIABLES_PER_STEP = 10
_RESULT = "return"  # no variable can have this name
_TORCH = re.compile(r"(?:::)?(?:torch|at|c10|F)::")
_HOST_NAME = re.compile(r"(?:^|_)(?:cpu|host)(?:_|$)")
_ASSERTED_RANK = re.compile(r"(\w+)(?:\.value\(\))?(?:\.|->)dim\(\)(?:,|==)(\d)\b(?!\|)")
_TESTED_FOR_CPU = re.compile(
    r"(!?)\b(\w+)(?:\.value\(\))?(?:\.|->)(?:(?:device\(\)\.)?is_cpu\(\)|device\(\)(?:\.type\(\))?(?:,|==)[\w:]*CPU)"
)
_FORWARDING = ("std::move", "std::get", "std::make_tuple", "std::make_pair", "std::make_optional", "std::ref")


class Operation(NamedTuple):
    node: Node  # the name of the call, or the `=`
    name: str
    effect: Effect


def device_operations(file: CppFile) -> list[Operation]:
    flow = _Flow(file)
    called = {_plain(name) for name in map(called_name, walk(file.root)) if name}
    # Helpers get their arguments from their callers. Those that nothing calls are entry points.
    for _, function in sorted(flow.definitions, key=lambda item: item[0] in called):
        if function.id not in flow.visited or not _is_internal(function):
            flow.call(function, None)
    return sorted(flow.operations.values(), key=lambda operation: operation.node.start_byte)


class _Flow:
    def __init__(self, file: CppFile) -> None:
        functions = [node for node in walk(file.root) if node.type == "function_definition"]
        self.definitions = [(declared_name(node.child_by_field_name("declarator")), node) for node in functions]
        counts = Counter(name for name, _ in self.definitions)
        self.functions = {name: node for name, node in self.definitions if counts[name] == 1}
        self.operations: dict[int, Operation] = {}
        self.visited: set[int] = set()
        self._results: dict[tuple[int, tuple[Value, ...] | None], tuple[Value, list[Value]]] = {}
        self._depth = self._steps = 0

    def call(self, function: Node, arguments: list[Value] | None) -> tuple[Value, list[Value]]:
        """The result, and what the function's checks have shown of each argument."""
        key = (function.id, None if arguments is None else tuple(arguments))
        if key not in self._results:
            self._results[key] = (None, [])  # for a recursive call
            self.visited.add(function.id)
            scope: Scope = {_RESULT: Opaque.UNSET}
            names = self._bind(function, arguments, scope)
            self.value(function.child_by_field_name("body"), scope)
            self._results[key] = (scope[_RESULT], [scope.get(f"checked {name}") for name in names])
        return self._results[key]

    def _bind(self, function: Node, arguments: list[Value] | None, scope: Scope) -> list[str]:
        declarator = function.child_by_field_name("declarator")
        lists = (node for node in walk(declarator) if node.type == "parameter_list") if declarator else iter(())
        names = []
        for index, parameter in enumerate(children_of(next(lists, None))):
            name, kind = declared_name(parameter.child_by_field_name("declarator")), _type_of(parameter)
            if arguments is None:
                scope[name] = _incoming(kind, name)
            else:
                scope[name] = _declared(kind, arguments[index] if index < len(arguments) else None)
            names.append(name)
        return names

    def value(self, node: Node | None, scope: Scope) -> Value:
        self._steps += 1
        if node is None or self._depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return None
        self._depth += 1
        result: Value = getattr(self, f"_{node.type}", self._other)(node, scope)
        self._depth -= 1
        return result

    def _field(self, node: Node, name: str, scope: Scope) -> Value:
        return self.value(node.child_by_field_name(name), scope)

    def _copy_of(self, scope: Scope) -> Scope:
        self._steps += len(scope) // _VARIABLES_PER_STEP
        return dict(scope)

    def _other(self, node: Node, scope: Scope) -> Value:
        """An operator, a subscript or a braced list gives a tensor if it holds one."""
        values = [self.value(child, scope) for child in children_of(node)]
        if node.type in ("parenthesized_expression", "pointer_expression", "subscript_expression") and values:
            return Tensor(values[0].device) if node.type[0] == "s" and isinstance(values[0], Tensor) else values[0]
        return _computed(values) if node.type.endswith(("expression", "_list")) else None

    def _identifier(self, node: Node, scope: Scope) -> Value:
        return scope.get(text_of(node))

    def _qualified_identifier(self, node: Node, scope: Scope) -> Value:
        return named_constant(_plain(node))

    _string_literal = _qualified_identifier

    def _number_literal(self, node: Node, scope: Scope) -> Value:
        return int(text_of(node)) if re.fullmatch(r"-?[0-9]{1,18}", text_of(node)) else None

    def _field_expression(self, node: Node, scope: Scope) -> Value:
        owner = self._field(node, "argument", scope)
        return None if _HOST_NAME.search(text_of(node.child_by_field_name("field"))) else owner

    def _declaration(self, node: Node, scope: Scope) -> None:
        kind = _type_of(node)
        for declarator in node.children_by_field_name("declarator"):
            initial = declarator.child_by_field_name("value")
            value = self.value(initial, scope) if initial else None
            if initial and initial.type == "argument_list" and re.search("Device$|TensorOptions", kind):
                value = _constructed(kind, [self.value(part, scope) for part in children_of(initial)])
            target = declarator.child_by_field_name("declarator") or declarator
            for name in (part for part in walk(target) if part.type == "identifier"):
                is_unset = not initial and kind.endswith(("Tensor", "Tensor>"))
                scope[text_of(name)] = Opaque.UNSET if is_unset else _declared(kind, value)

    def _assignment_expression(self, node: Node, scope: Scope) -> Value:
        left, operator = node.child_by_field_name("left"), node.child_by_field_name("operator")
        value = self._field(node, "right", scope)
        if left is None or operator is None or text_of(operator) != "=":
            return None
        if left.type == "identifier":
            scope[text_of(left)] = value
            return value
        target = self.value(left, scope)
        # Assigning to a temporary view, as in `x.slice(...) = y`, is `copy_`.
        if re.search(r"\.(?:slice|narrow|select|index|view)\(.*\)$", _plain(left)):
            self._record(operator, "=", call_method(target, "copy_", [value], Shape())[1])
        return value

    def _return_statement(self, node: Node, scope: Scope) -> None:
        for part in children_of(node):
            scope[_RESULT] = join(scope.get(_RESULT), self.value(part, scope))

    def _compound_statement(self, node: Node, scope: Scope) -> None:
        declarators = (
            declarator
            for child in node.named_children
            if child.type == "declaration"
            for declarator in child.children_by_field_name("declarator")
        )
        hidden = {name: scope[name] for name in map(declared_name, declarators) if name in scope}
        self._other(node, scope)
        scope.update(hidden)

    def _if_statement(self, node: Node, scope: Scope) -> Value:
        condition = node.child_by_field_name("condition")
        self.value(condition, scope)
        for _, name in _TESTED_FOR_CPU.findall(_plain(condition)):
            scope[name] = Tensor(Device.UNKNOWN)
        other = self._copy_of(scope)
        results = self._field(node, "consequence", scope), self._field(node, "alternative", other)
        scope.update({name: join(scope[name], value) for name, value in other.items() if name in scope})
        return join(*results)

    _conditional_expression = _if_statement

    def _for_range_loop(self, node: Node, scope: Scope) -> None:
        element = _declared(_type_of(node), self._field(node, "right", scope))
        scope[declared_name(node.child_by_field_name("declarator"))] = element
        self._field(node, "body", scope)

    def _lambda_expression(self, node: Node, scope: Scope) -> None:
        inner = self._copy_of(scope)
        self._bind(node, None, inner)
        self._field(node, "body", inner)

    def _call_expression(self, node: Node, scope: Scope) -> Value:
        function, nodes = node.child_by_field_name("function"), children_of(node.child_by_field_name("arguments"))
        if function is None:
            return None
        if function.type == "field_expression" and (field := function.child_by_field_name("field")):
            receiver = self._field(function, "argument", scope)
            name, arguments = _plain(field).partition("<")[0], [self.value(part, scope) for part in nodes]
            if name in ("push_back", "emplace_back") and arguments:
                owner = text_of(function.child_by_field_name("argument"))
                scope[owner] = join(scope.get(owner), _computed(arguments))
            return self._method(field, receiver, name, arguments, nodes)
        self.value(function, scope)
        name, arguments = _plain(function).partition("<")[0], [self.value(part, scope) for part in nodes]
        if "CHECK" in name:
            _learn(name, _plain(node), scope)
        elif name in self.functions:
            result, checked = self.call(self.functions[name], arguments)
            for part, value in zip(nodes, checked, strict=False):
                if value and part.type == "identifier":
                    scope[text_of(part)] = scope[f"checked {text_of(part)}"] = value
            return result
        elif _TORCH.match(name):
            return self._torch_function(function, name.rpartition("::")[2], arguments, nodes)
        return _computed(arguments) if name in _FORWARDING else None

    def _torch_function(self, node: Node, name: str, arguments: list[Value], nodes: list[Node]) -> Value:
        if name in FACTORIES:
            shape = _shape(nodes[1:] if name == "from_blob" else nodes)
            return create(arguments, Shape(1) if name in ("tensor", "arange") else shape)
        if name in ("TensorOptions", "Device", "device", "dtype"):
            return _constructed(name, arguments)
        if name == "Tensor" and not arguments:
            return Opaque.UNSET
        return self._method(node, arguments[0], name, arguments[1:], nodes[1:]) if arguments else None

    def _method(self, node: Node, receiver: Value, name: str, arguments: list[Value], nodes: list[Node]) -> Value:
        result, effect = call_method(receiver, name, arguments, _shape(nodes))
        self._record(node, name, effect)
        return result

    def _record(self, node: Node, name: str, effect: Effect | None) -> None:
        # A helper's `contiguous` is idle only if it is so for every caller.
        if effect and not (effect is Effect.IDLE_CONTIGUOUS and node.id in self.operations):
            self.operations[node.id] = Operation(node, name, effect)


def _plain(node: Node | None) -> str:
    return "".join(text_of(node).split())


def _type_of(declaration: Node) -> str:
    return _plain(declaration.child_by_field_name("type"))


def _is_internal(function: Node) -> bool:
    """Whether no other file can call it."""
    parent = function.parent
    while parent and not (parent.type == "namespace_definition" and not parent.child_by_field_name("name")):
        parent = parent.parent
    return parent is not None or text_of(function).startswith("static")


def _incoming(kind: str, name: str) -> Value:
    is_host = bool(_HOST_NAME.search(name))
    if re.search(r"Tensor(?:List)?\b", kind):
        return Tensor(Device.CPU if is_host else Device.NPU)
    if kind.endswith(("Device", "TensorOptions")):
        return Options(Device.CPU if is_host else Device.NPU, kind.endswith("Options"))
    return _declared(kind, None if is_host else Opaque.ARGUMENT)


def _declared(kind: str, value: Value) -> Value:
    if kind.endswith(("ScalarType", "Dtype", "TypeMeta")):
        return Options(None, True)
    if re.search(r"Tensor(?:List)?\b", kind) and value is Opaque.ARGUMENT:
        return Tensor(Device.NPU)
    if re.fullmatch(r"(?:std::)?(?:u?int\d*(?:_t)?|size_t|long|bool|float|double)", kind):
        return value if isinstance(value, int) else None
    return value


def _constructed(name: str, arguments: list[Value]) -> Options:
    options = merged(arguments)
    if name.lower().endswith("device"):
        return Options(options.device or Device.UNKNOWN, False)
    if name == "dtype":
        return Options(None, True)
    return options if None not in arguments else options._replace(device=Device.UNKNOWN)


def _computed(values: list[Value]) -> Value:
    devices = {value.device for value in values if isinstance(value, Tensor)}
    return Tensor(devices.pop() if len(devices) == 1 else Device.UNKNOWN) if devices else None


def _shape(arguments: list[Node]) -> Shape:
    if arguments and _plain(arguments[0]) == "-1":
        return Shape(1, True)
    if not arguments or arguments[0].type != "initializer_list":
        return Shape()
    sizes = children_of(arguments[0])
    return Shape(len(sizes), bool(sizes) and (_plain(sizes[0]) == "-1" or "*" in _plain(sizes[0])))


def _learn(macro: str, text: str, scope: Scope) -> None:
    """What a `CHECK` that has passed shows of a tensor's rank and device."""
    if macro.endswith(("_NE", "_GE", "_GT", "_LE", "_LT")):
        return
    is_alternative = "||" in text
    for name, rank in () if is_alternative else _ASSERTED_RANK.findall(text):
        if isinstance(tensor := scope.get(name), Tensor):
            scope[name] = scope[f"checked {name}"] = tensor._replace(rank=int(rank))
    for negation, name in _TESTED_FOR_CPU.findall(text):
        if not negation and isinstance(tensor := scope.get(name), Tensor):
            device = Device.UNKNOWN if is_alternative else Device.CPU
            scope[name] = scope[f"checked {name}"] = tensor._replace(device=device)
