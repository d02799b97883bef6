"""A call of a compiled kernel. Source: tilelang-ascend 0.1.4, `tilelang/jit/adapter/cython/cython_wrapper.pyx`."""

from __future__ import annotations

from tl_lint.ir.buffers import Buffer
from tl_lint.ir.symbolic import Expr, Index, Kind, substitute
from tl_lint.python.expressions import SPREAD, SPREAD_KEYWORD, has_spread
from tl_lint.python.values import Unknown
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.torch.call import Call
from tl_lint.readers.torch.devices import NPU
from tl_lint.readers.torch.dtypes import BY_NAME, unknown_dtype
from tl_lint.readers.torch.records import Effect, Launch
from tl_lint.readers.torch.strides import Shape, unknown_size
from tl_lint.readers.torch.tensor import Layout, Tensor, known_tensor, tensors_in

_KEEP_BLANK = (Effect.TRANSFER, Effect.CAST)


def launch(call: Call, kernel: Specialisation) -> object:
    machine, parameters = call.machine, kernel.prim_func.parameters
    made = Launch(kernel, call.args, call.keywords, machine.site, machine.activation)
    made.expects_failure = machine.expects_failure
    made.is_doubtful = machine.doubtful_since > 0
    made.has_spread = has_spread(call.args) or SPREAD_KEYWORD in call.keywords
    made.order = len(call.tensors.operations)
    call.tensors.launches.append(made)
    outputs, workspaces = kernel.positions("out_idx"), kernel.positions("workspace_idx")
    if outputs is not None and workspaces is not None:
        made.expected = [each for at, each in enumerate(parameters) if at not in outputs and at not in workspaces]
    _bind(call, made)
    if not made.expects_failure:
        for tensor in made.inputs:
            tensor.device.prove_npu()
    _note_written(made, returns_nothing=not outputs)
    if outputs is None:
        return call.tensors.standing_for(_output(call, made, None))
    made.outputs = [_output(call, made, parameters[at]) for at in outputs]
    return made.outputs[0] if len(outputs) == 1 else machine.items(made.outputs)


def _bind(call: Call, made: Launch) -> None:
    for parameter, value in zip(made.expected or (), call.args, strict=False):
        if value is SPREAD:
            break
        if isinstance(parameter, Buffer) and isinstance(value, Unknown):
            value = call.tensors.as_tensor(value)
        made.bound.append((parameter, value))
        if isinstance(parameter, Buffer) and not parameter.static_shape and (tensor := known_tensor(value)):
            _bind_sizes(made, parameter.shape or (), tensor.shape or ())
    if made.expected is None and all(isinstance(each, Buffer) for each in made.kernel.prim_func.parameters):
        for value in call.args:
            call.tensors.as_tensor(value)
    made.inputs = tuple(tensors_in(call.args, depth=0))


def _bind_sizes(made: Launch, declared: Shape, given: Shape) -> None:
    for axis, size in enumerate(declared):
        var = size.var if isinstance(size, Expr) else None
        if var and var.kind is Kind.SIZE and var not in made.sizes:
            made.sizes[var] = given[axis] if axis < len(given) else unknown_size(var.name)


def _note_written(made: Launch, returns_nothing: bool) -> None:
    """The kernel's body is not traced yet. Blank arguments are there to be filled; with none, it works in place."""
    made.blank = [tensor for tensor in made.inputs if _is_blank(tensor)]
    made.untouched = [tensor for tensor in made.inputs if tensor.storage.is_untouched]
    made.written = made.blank or (list(made.inputs) if returns_nothing else [])
    for tensor in made.written:
        tensor.storage.launch = made
        tensor.storage.forget_contents()


def _is_blank(tensor: Tensor) -> bool:
    origin = tensor.storage.origin
    while origin and origin.effect in _KEEP_BLANK and not origin.result.storage.writes:
        origin = origin.inputs[0].storage.origin
    if origin is None or not (origin.effect is Effect.ALLOCATE or "zeros" in origin.name):
        return False
    return all(write.name in ("zero_", "fill_") for write in origin.result.storage.writes)


def _output(call: Call, made: Launch, parameter: object) -> Tensor:
    declared = parameter if isinstance(parameter, Buffer) else None
    shape = declared.shape if declared else None
    if declared and shape and not declared.static_shape:
        shape = tuple(_bound(made, size) for size in shape)
    element = BY_NAME.get((declared and declared.dtype) or "") or unknown_dtype()
    tensor = call.new(Effect.LAUNCH, made.inputs, shape, element, NPU, copies=False, follows_layout=False)
    tensor.storage.launch = made
    if declared is None:
        tensor.layout = Layout.UNKNOWN
    return tensor


def _bound(made: Launch, size: Index) -> Index:
    value = substitute(size, made.sizes)
    return unknown_size() if isinstance(value, Expr) and value.involves(Kind.SIZE) else value
