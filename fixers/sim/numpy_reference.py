"""Respells a reference in NumPy and float32, where it is a matrix product or an element-wise expression."""

import ast

from tl_lint.python.objects import Function
from tl_lint.python.syntax.blocks import statements_in
from tl_lint.python.trace import Activation
from tl_lint.readers.torch.dtypes import Dtype
from tl_lint.readers.torch.tensor import Tensor, known_tensor

from .checks import Check
from .recording import Recorder, Step
from .sources import Sources
from .syntax import Spellings, body_of

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@"}
_FUNCTIONS = {
    **dict.fromkeys(("matmul", "mm", "bmm", "mv"), "{0} @ {1}"),
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "pow": "{0} ** {1}",
    **{
        name: f"{{np}}.{name}({{0}})" for name in ("abs", "exp", "log", "log1p", "sqrt", "square", "tanh", "sin", "cos")
    },
    **{name: f"{{np}}.{name}({{0}}, {{1}})" for name in ("maximum", "minimum")},
    "neg": "-{0}",
    "reciprocal": "1 / {0}",
    "rsqrt": "1 / {np}.sqrt({0})",
    "relu": "{np}.maximum({0}, 0)",
    "sigmoid": "1 / (1 + {np}.exp(-{0}))",
    "silu": "{0} / (1 + {np}.exp(-{0}))",
    "t": "{0}.T",
    "transpose": "{np}.swapaxes({0}, {1}, {2})",
}
_SAME_VALUES = frozenset({"cpu", "npu", "float", "contiguous", "clone", "detach"})
_CASTS = frozenset({"to", "type", "type_as", "half", "bfloat16"})
_LIBRARIES = ("torch", "torch.nn.functional")
_DEEPEST = 60


class _Untranslatable(Exception):
    pass


def respell(check: Check, launch: Step, recorder: Recorder, sources: Sources) -> bool:
    """Whether the check's reference is now computed by NumPy. It stays a tensor, rounded to the dtype that it had."""
    source, activation = check.step.site.source, check.step.activation
    if not check.expected or ".backward(" in source.text or "autograd" in source.text:
        return False
    translator = _Translator(recorder, sources, activation, launch)
    try:
        translator.respell(check.expected, check.expected_value, check.step.time)
    except _Untranslatable:
        return False
    for node, text in translator.edits.items():
        sources[source].replace(node, text)
    return bool(translator.edits)


class _Translator:
    def __init__(self, recorder: Recorder, sources: Sources, activation: Activation, launch: Step) -> None:
        self.recorder, self.sources, self.activation, self.launch = recorder, sources, activation, launch
        self.edits: dict[ast.expr, str] = {}
        self._visits = 0

    def respell(self, node: ast.expr, value: object, time: int) -> None:
        core = _without(node, _SAME_VALUES | _CASTS)
        if isinstance(core, ast.Name):
            self._respell_name(core.id, time)
        else:
            self._replace(node, value, time)

    def _respell_name(self, name: str, time: int) -> None:
        bounds = [each for each in self.recorder.bindings[self.activation] if each.target == name and each.time < time]
        assignments = [
            each.value
            for each in statements_in(body_of(self.activation))
            if isinstance(each, ast.Assign) and [ast.unparse(target) for target in each.targets] == [name]
        ]
        node = next((each for each in assignments if bounds and each is bounds[-1].after), None)
        if node is None:
            raise _Untranslatable
        self.respell(node, bounds[-1].value, bounds[-1].time - 1)

    def _replace(self, node: ast.expr, value: object, time: int) -> None:
        dtype, source = _float_tensor(value).element, self.activation.source
        torch = self.sources.module_name(source, "torch")
        text = self._expression(node, self.activation, None, time, is_result=True)
        rounding = "" if repr(dtype) == "torch.float32" else f".to({torch}.{repr(dtype).removeprefix('torch.')})"
        self.edits[node] = f"{torch}.as_tensor({ast.unparse(ast.parse(text))}){rounding}"

    def _expression(
        self, node: ast.expr, where: Activation, inlined: dict[str, str] | None, time: int, is_result: bool = False
    ) -> str:
        """`inlined` holds the local names of a helper that is being written out. Only a result may be narrowed."""

        def part(inner: ast.expr) -> str:
            return f"({self._expression(inner, where, inlined, time)})"

        self._visits += 1
        if self._visits > _DEEPEST:
            raise _Untranslatable
        node = _without(node, _SAME_VALUES - {"float"})
        if (
            is_result
            and isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr in _CASTS
        ):
            node, is_result = node.func.value, False
        is_result &= _without(node, _SAME_VALUES) is node
        node = _without(node, _SAME_VALUES)
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return repr(node.value)
        if isinstance(node, ast.Name):
            return self._name(node.id, where, inlined, time)
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return f"{part(node.left)} {_OPERATORS[type(node.op)]} {part(node.right)}"
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return f"-{part(node.operand)}"
        if isinstance(node, ast.Attribute) and node.attr == "T":
            return f"{part(node.value)}.T"
        if not isinstance(node, ast.Call) or node.keywords:
            raise _Untranslatable
        steps = [each for each in self.recorder.steps_taken if each.site.node is node and each.activation is where]
        step = max((each for each in steps if each.time <= time), default=None, key=lambda each: each.time)
        if step and isinstance(step.callee, Function):
            return self._helper(step, step.callee, [part(each) for each in node.args], time, is_result)
        module, _, name = Spellings(where.source).path(node.func).rpartition(".")
        operands = list(node.args)
        if not name and isinstance(node.func, ast.Attribute):
            name, operands = node.func.attr, [node.func.value, *operands]
        if name == "to" and step and list(map(repr, step.args[1:])) == ["torch.float32"]:
            return part(operands[0])
        pattern = _FUNCTIONS.get(name, "")
        if (
            module not in ("", *_LIBRARIES)
            or sum(f"{{{at}}}" in pattern for at in range(3)) != len(operands)
            or not pattern
        ):
            raise _Untranslatable
        return pattern.format(*map(part, operands), np=self.sources.module_name(self.activation.source, "numpy"))

    def _name(self, name: str, where: Activation, inlined: dict[str, str] | None, time: int) -> str:
        if inlined is not None and name in inlined:
            return inlined[name]
        value = self.recorder.value_at(name, where, time)
        if type(value) in (int, float):
            return name if inlined is None else str(self.sources.literal(where.source, value))
        tensor = _float_tensor(value)
        if inlined is not None:
            raise _Untranslatable
        if self._is_worked_out_after_launch(tensor):
            self._respell_name(name, time)
        return f"{self.sources.runtime_name(where.source, 'as_float32')}({name})"

    def _is_worked_out_after_launch(self, tensor: Tensor) -> bool:
        while tensor.storage.born > self.launch.time and tensor.origin and tensor.origin.name in _SAME_VALUES:
            tensor = tensor.origin.inputs[0]
        return tensor.storage.born > self.launch.time

    def _helper(self, step: Step, function: Function, arguments: list[str], time: int, is_result: bool) -> str:
        """A function of assignments and one `return`, written out."""
        called = [
            each for each in step.activation.children if each.function is function and each.call_site == step.site
        ]
        body = (
            [
                each
                for each in body_of(called[0])
                if not isinstance(each, ast.Expr) or not isinstance(each.value, ast.Constant)
            ]
            if called
            else []
        )
        if (
            not body
            or function.decorators
            or function.owner
            or not isinstance(body[-1], ast.Return)
            or not body[-1].value
        ):
            raise _Untranslatable
        inlined = dict(zip([each.arg for each in function.parameters], arguments, strict=False))
        for statement in body[:-1]:
            if (
                not isinstance(statement, ast.Assign)
                or not isinstance(statement.targets[-1], ast.Name)
                or statement.targets[1:]
            ):
                raise _Untranslatable
            inlined[statement.targets[-1].id] = f"({self._expression(statement.value, called[0], inlined, time)})"
        return self._expression(body[-1].value, called[0], inlined, time, is_result)


def _float_tensor(value: object) -> Tensor:
    tensor = known_tensor(value)
    if not tensor or not isinstance(tensor.element, Dtype) or tensor.dtype not in ("float16", "bfloat16", "float32"):
        raise _Untranslatable
    return tensor


def _without(node: ast.expr, methods: frozenset[str]) -> ast.expr:
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in methods:
        if node.args and node.func.attr not in _CASTS:  # `torch.clone(x)`
            break
        node = node.func.value
    return node
