"""Functions that make a tensor from nothing, from a template or from Python data."""

from collections.abc import Sequence
from typing import Any

from tl_lint.ir.symbolic import Expr, ceildiv, product
from tl_lint.python.containers import few_elements
from tl_lint.python.values import Unknown
from tl_lint.readers.torch import conversion
from tl_lint.readers.torch.arithmetic import broadcast_size
from tl_lint.readers.torch.call import AS_IT_IS, Call, Model, Size, size_of
from tl_lint.readers.torch.devices import CPU, device_of
from tl_lint.readers.torch.dtypes import BOOL, BY_NAME, INT64, ElementType, element_type, unknown_dtype
from tl_lint.readers.torch.operations import ALLOCATIONS, FILLS, RANDOM
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.strides import MAX_RANK, Shape, unknown_size
from tl_lint.readers.torch.tensor import MAX_CONTENTS, Layout, Tensor, known_tensor, tensors_in

_LEGACY = {"IntTensor": "int32", "LongTensor": "int64", "FloatTensor": "float32"}


def _made(
    call: Call,
    size: Size | None,
    element: ElementType,
    template: Tensor | None = None,
    contents: list[Any] | None = None,
    inputs: Sequence[Tensor] = (),
) -> Tensor:
    """Applies `dtype=` and `device=`."""
    given_dtype, given_device = (call.arg(None, "dtype"), call.arg(None, "device")) if call.keywords else (None, None)
    if given_dtype is not None:
        element = element_type(given_dtype)
    if given_device is not None:
        device = device_of(given_device)
    else:
        device = template.device if template else call.tensors.defaults.device()
    effect = Effect.ALLOCATE if call.name in ALLOCATIONS else Effect.RANDOM if call.name in RANDOM else Effect.FILL
    return call.new(effect, inputs, size, element, device, contents, copies=False, follows_layout=False)


def _inferred(call: Call, values: Sequence[object]) -> ElementType:
    """The dtype that PyTorch gives to Python numbers."""
    types = set(map(type, values))
    if types and types <= {bool, int, Expr}:
        return BOOL if types == {bool} else INT64
    return call.tensors.defaults.dtype() if types <= {bool, int, Expr, float} else unknown_dtype()


def _one_size(call: Call, position: int) -> Size:
    given = call.arg(position, "size")
    return given if isinstance(given, OpenShape) else call.shape_from(few_elements(call.machine, given))


def _filled(call: Call) -> Tensor:
    """`zeros`, `zeros_like`, `new_zeros`, and the same for `empty`, `ones`, `full`, `rand` and `randn`."""
    name = call.name
    kind = name.removeprefix("new_").removesuffix("_like")
    template = None if kind == name else call.subject
    start = 0 if template is None else 1
    is_like = name.endswith("_like")
    size = template.size if template and is_like else _one_size(call, start) if kind == "full" else call.sizes(start)
    fill = call.arg(start + (not is_like), "fill_value") if kind == "full" else {"zeros": 0, "ones": 1}.get(kind)
    if template:
        element = template.element
    else:
        element = _inferred(call, [fill]) if kind == "full" else call.tensors.defaults.dtype()
    count = product(size) if type(fill) is int and isinstance(size, tuple) else None
    contents = [fill] * count if isinstance(count, int) and count <= MAX_CONTENTS else None
    result = _made(call, size, element, template, contents)
    if template and is_like and template.layout is not Layout.DENSE and call.memory_format == AS_IT_IS:
        result.layout = Layout.UNKNOWN
    return result


def _random_integers(call: Call) -> Tensor:
    return _made(call, _one_size(call, 3 if "size" in call.keywords else max(len(call.args) - 1, 0)), INT64)


def _random_from(call: Call) -> Tensor:
    """`normal`, `bernoulli` and the others that may take their parameters as tensors."""
    operands = call.operands()
    if not operands:
        return _made(call, _one_size(call, 2), call.tensors.defaults.dtype())
    if call.name == "multinomial":
        return _made(call, None, INT64, operands[0], inputs=operands)
    return _made(call, broadcast_size(call, operands), operands[0].element, operands[0], inputs=operands)


def _arange(call: Call) -> Tensor:
    given = [*call.args, *[call.keywords[name] for name in ("start", "end") if name in call.keywords]]
    start, end, *rest = given if len(given) > 1 else [0, *(given or [None])]
    step = rest[0] if rest else call.keywords.get("step", 1)
    element = _inferred(call, [start, end, step])
    if float in map(type, (start, end, step)) or not step:
        return _made(call, (unknown_size(),), element)
    first, stride = size_of(start), size_of(step)
    sign = -1 if isinstance(stride, int) and stride < 0 else 1
    count = ceildiv(sign * (size_of(end) - first), sign * stride)
    if not isinstance(count, int):
        return _made(call, (count,), element)
    contents = [first + at * stride for at in range(count)] if count <= MAX_CONTENTS else None
    return _made(call, (max(count, 0),), element, contents=contents)


def _flattened(data: object) -> tuple[Shape, list[object]] | None:
    """The shape and leaves of nested lists."""
    shape: list[int] = []
    level = [data]
    while level and all(isinstance(each, (tuple, list, range)) for each in level):
        rows: list[Any] = level
        if any(getattr(row, "vague", False) or row[40 * MAX_CONTENTS :] for row in rows) or len(shape) == MAX_RANK:
            return None
        if len({len(row) for row in rows}) > 1 or len(rows) * len(rows[0]) > 40 * MAX_CONTENTS:
            return None
        shape.append(len(rows[0]))
        level = [each for row in rows for each in row]
    return tuple(shape), level


def _from_data(call: Call) -> Tensor:
    template = call.subject if call.name == "new_tensor" else None
    data = call.arg(0 if template is None else 1, "data")
    if source := known_tensor(data):
        if call.name == "as_tensor":
            return conversion.converted(call, source, call.arg(1, "dtype"), call.arg(2, "device"))
        result = _made(call, source.size, (template or source).element, template or source, inputs=[source])
        result.layout = Layout.DENSE if source.layout is Layout.DENSE else Layout.UNKNOWN
        return result
    shape, leaves = _flattened(data) or (None, [Unknown()])
    is_plain = all(isinstance(leaf, (int, float, Expr)) for leaf in leaves)
    if not is_plain and not any(isinstance(leaf, (int, float, Expr)) for leaf in leaves):
        shape = None  # the leaves may be lists themselves
    if call.name in _LEGACY:
        shape = None if isinstance(data, tuple) else shape  # a `torch.Size` gives the sizes, not the data
        return _made(call, shape or None, BY_NAME[_LEGACY[call.name]], contents=leaves)
    element = template.element if template else _inferred(call, leaves)
    return _made(call, shape, element, template, leaves if is_plain else None, tensors_in(leaves))


def _eye(call: Call) -> Tensor:
    rows = size_of(call.arg(0, "n"))
    return _made(call, (rows, size_of(call.arg(1, "m", rows))), call.tensors.defaults.dtype())


def _from_numpy(call: Call) -> Tensor:
    return call.new(Effect.FILL, call.tensors.sources_of(call.args), None, unknown_dtype(), CPU, copies=False)


MODELS: dict[str, Model] = {
    **dict.fromkeys((*ALLOCATIONS, *FILLS, "rand", "randn", "rand_like", "randn_like", "randint_like"), _filled),
    "randint": _random_integers,
    "randperm": lambda call: _made(call, (size_of(call.arg(0, "n")),), INT64),
    **dict.fromkeys(("normal", "bernoulli", "multinomial", "poisson"), _random_from),
    "arange": _arange,
    **dict.fromkeys(
        ("linspace", "logspace"),
        lambda call: _made(call, (size_of(call.arg(2, "steps")),), call.tensors.defaults.dtype()),
    ),
    "eye": _eye,
    **dict.fromkeys(("tensor", "as_tensor", "new_tensor", *_LEGACY), _from_data),
    "from_numpy": _from_numpy,
}
