"""Arguments for every operation in the model's table. `x` is a 4 by 6 tensor of each kind in turn."""

from tl_lint.ir.symbolic import COMPARISONS
from tl_lint.readers.torch import operations as facts

SUBJECTS = [
    "torch.ones(4, 6)",
    "torch.ones(4, 6, dtype=torch.half)",
    "torch.ones(4, 6, dtype=torch.int32)",
    "torch.ones(4, 6, dtype=torch.bool)",
    "torch.ones(4, 6, dtype=torch.complex64)",
    "torch.ones(6, 4).t()",
    "torch.ones(4, 8)[:, 1:7]",
]
SETUP = """
wide = torch.ones(2, 4, 6)
row = torch.ones(6, dtype=torch.float64)
one = torch.ones((), dtype=torch.float64)
mask = torch.ones(4, 6, dtype=torch.bool)
masks = torch.ones(2, 4, 6, dtype=torch.bool)
rows = torch.tensor([3, 1, 2, 0])
cells = torch.zeros(4, 6, dtype=torch.long)
"""

_SECOND = ["x, x", "x, wide", "x, row", "x, one", "x, 2", "x, 0.5", "2, x", "x, cells", "x[0, 0], wide.half()"]
_LAST = "memory_format=torch.channels_last"
_DOUBLE = "dtype=torch.float64"

# The arguments are also tried by keyword, and with the first as the receiver of a method, in place or not.
ARGUMENTS = {
    " ".join(facts.BINARY): ["x, wide", "x, 2"],
    "add div pow eq maximum": _SECOND,
    "div divide": ["x, 2, rounding_mode='floor'", "x, x, rounding_mode=None"],
    "add sub": ["x, wide, alpha=2"],
    " ".join(facts.FLOATING | facts.PREDICATES | facts.CAST_METHODS.keys()): ["x"],
    "abs neg sign square relu relu6 gelu silu mish elu selu celu leaky_relu softplus softsign hardtanh": ["x"],
    "hardsigmoid hardswish floor ceil round trunc frac nan_to_num bitwise_not normalize": ["x"],
    "relu silu dropout": ["x, inplace=True"],
    "dropout": ["x, 0.5, True", "x, 0.5, False", "x, 0.0, True"],
    "softmax log_softmax": ["x, -1", f"x, 0, {_DOUBLE}"],
    "layer_norm rms_norm": ["x, (6,)"],
    "group_norm": ["x, 2"],
    "batch_norm": ["x, None, None, None, None, True"],
    "instance_norm": ["x[None]"],
    "clamp clip clamp_min clamp_max": ["x, 1", "x, 0.5", "x, wide", "x, row", "x, one"],
    "clamp clip": ["x, None, 0.5", "x, 0, 1", "x, wide, wide"],
    "masked_fill": ["x, mask, 0.5", "x, masks, 1", "x, mask, one"],
    "masked_scatter": ["x, mask, x", "x, masks, x.repeat(2, 1)"],
    "masked_select": ["x, mask"],
    "lerp": ["x, x, 0.5", "x, wide, wide"],
    "addcmul addcdiv": ["x, x, x", "x, wide, row", "x, x, x, value=2"],
    "scatter scatter_add": ["x, 0, cells, x"],
    "scatter_reduce": ["x, 0, cells, x, 'sum'"],
    "index_add index_copy": ["x, 0, rows, x"],
    "index_fill": ["x, 0, rows, 1"],
    "index_put": ["x, (rows,), x"],
    "slice_scatter": ["x, x[:2], 0, 0, 2"],
    "select_scatter": ["x, x[0], 0, 1"],
    "where": ["mask, x, x", "masks, x, 0.5", "mask, x, row", "x, masks, row", "mask, 1, 0.5", "x"],
    " ".join(facts.REDUCTIONS): ["x", "x, 1", "x, -2, True", "x, (0, 1)"],
    "sum amax max": ["x, axis=0", "x, 1, keepdims=True", "x, ()"],
    "sum mean prod cumsum": [f"x, 0, {_DOUBLE}", f"x, {_DOUBLE}"],
    "max min": ["x, wide", "x, row", "x, other=wide"],
    "cumsum cumprod": ["x, 1"],
    "diff": ["x", "x, 2", "x, 1, 0"],
    "sort argsort": ["x", "x, 0"],
    "topk": ["x, 2", "x, 2, 0"],
    "matmul mm": ["x, x.t()", "x, x[0]", "x[None], x.t()"],
    "bmm": ["x[None], x.t()[None]"],
    "einsum": ["'ab,cb->ac', x, x", "'ab->ba', x", "'ab,b->ab', x, row", "'ab,cb', x, x", "'...b->b', x"],
    "linear logical_and logical_or logical_xor fmod searchsorted": ["x, x"],
    "norm var std median nonzero unique count_nonzero": ["x"],
    "conv1d": ["x[None], x[None]"],
    "conv2d": ["x[None, None], x[None, None]"],
    "conv3d": ["x[None, None, None], x[None, None, None]"],
    "addmm": ["x[:, :4], x, x.t()"],
    "baddbmm": ["x[None, :, :4], x[None], x.t()[None]"],
    "mv": ["x, x[0]"],
    "dot outer": ["x[0], x[0]"],
    "inverse": ["x[:1, :1]"],
    "bincount one_hot": ["rows"],
    "scaled_dot_product_attention": ["x, x, x"],
    # Rearrangements
    "cat concat concatenate stack": ["[x, x]", "(x, x.double()), 1", "[x, x], axis=-1", "[x, cells]"],
    "hstack vstack dstack column_stack pad_sequence": ["[x, x]", "[x[0], x[0]]"],
    "pad constant_pad_nd": ["x, (1, 2)", "x, (0, -1, 2, 0)", "x, (0, 0)"],
    "interpolate upsample": ["x[None], 12"],
    "repeat tile": ["x, (2, 1, 3)", "x, (2,)", "x, 2, 3"],
    "repeat_interleave": ["x, 2", "x, 2, 1", "x, rows, 0", "rows"],
    "flip": ["x, (0,)"],
    "roll": ["x, 1", "x, 1, 0"],
    "fliplr flipud rot90 tril triu diag diag_embed block_diag": ["x"],
    "gather": ["x, 0, cells[:2]", "x, 0, cells[:, :4].t()"],
    "index_select": ["x, 1, rows", "x, 0, rows[0]"],
    "take take_along_dim": ["x, cells"],
    "embedding": ["cells, x", "x, cells"],
    "fold": ["x, (3, 4), 2"],
    "pixel_shuffle channel_shuffle": ["x[None, :, None], 2"],
    "pixel_unshuffle": ["x[None], 2"],
    # Views
    "view reshape": ["x, (2, 2, 6)", "x, -1", "x, 2, -1, 3", "x, (4, 6)"],
    "view": ["x, torch.int16", "x, torch.int32"],
    "view_as reshape_as resize_as": ["x, torch.ones(2, 2, 6, dtype=x.dtype)"],
    "resize": ["x, (2, 3)", "x, 4, 6", "x, 5, 7"],
    "set": ["x, x.new_ones(3, 2).t()", "x"],
    "flatten ravel t squeeze detach conj real imag diagonal view_as_real": ["x", "x[None]"],
    "atleast_1d atleast_2d atleast_3d adjoint": ["x"],
    "view_as_complex": ["x.contiguous().view(4, 3, 2)"],
    "flatten": ["x[None], 0, 1", "x[None], 1", "x, 1, 1"],
    "unflatten": ["x, 1, (2, -1)"],
    "permute": ["x, (1, 0)", "x[None], 2, 0, 1"],
    "transpose swapaxes swapdims movedim moveaxis": ["x, 0, 1", "x[None], -1, 0", "x, 1, 1"],
    "movedim": ["x[None], (0, 1), (2, 0)"],
    "unsqueeze": ["x, 1", "x, -1", "x, axis=0"],
    "squeeze": ["x[None], 0", "x[None, :1], (0, 1)", "x, 1", "x[None], axis=0"],
    "expand broadcast_to": ["x, (2, 4, 6)", "x[:1], 3, -1"],
    "expand_as": ["x, wide"],
    "narrow": ["x, 1, 2, 3", "x, 0, -2, 2"],
    "select": ["x, 1, 2"],
    "chunk split tensor_split": ["x, 3", "x, 4, 1", "x, [1, 3]", "x, 2, axis=1"],
    "hsplit vsplit": ["x, 2"],
    "dsplit": ["x[None], 2"],
    "split_with_sizes": ["x, [1, 3]"],
    "unbind": ["x", "x, 1", "x, axis=1"],
    "as_strided": ["x, (2, 3), (1, 2)", "x, (6,), (1,)"],
    "unfold": ["x, 1, 2, 2", "x[None, None], 2"],
    "requires_grad Parameter": ["x"],
    # Conversions
    "to": ["x, torch.half", "x, row", "x, 'cpu'", "x, 'cpu', torch.int8", "x, x.dtype, copy=True", "x, other=row"],
    "type": ["x, torch.half", "x, torch.HalfTensor"],
    "type_as": ["x, row", "x, x"],
    "cpu contiguous clone": ["x"],
    "to contiguous clone float": [f"x[None].expand(2, 3, 4, 6), {_LAST}", f"x.repeat(2, 3, 1, 1), {_LAST}"],
    "clone to zeros_like": ["x, memory_format=torch.contiguous_format", "x, memory_format=torch.preserve_format"],
    "copy": ["x, row"],
    # New tensors
    "empty zeros ones rand randn": ["2, 3", "(2, 3)", f"x.shape, {_DOUBLE}", "()"],
    "empty": [f"(2, 3, 4, 5), {_LAST}"],
    "empty_like zeros_like ones_like rand_like randn_like": ["x", f"x, {_DOUBLE}", f"x.repeat(2, 3, 1, 1), {_LAST}"],
    "new_empty new_zeros new_ones": ["x, (2, 3)", "x, 2, 3", f"x, 2, {_DOUBLE}"],
    "full": ["(2, 3), 1", "(2, 3), 0.5", "(2,), True", "(2,), one"],
    "full_like randint_like": ["x, 1", "x, 0, 1"],
    "new_full": ["x, (2, 3), 1"],
    "randint": ["5, (2, 3)", "1, 5, (2, 3)"],
    "randperm eye": ["3"],
    "eye": ["2, 3"],
    "normal": ["x, 1.0", "0.0, x", "x[:, :1], x", "x, wide", "0.0, 1.0, (2, 3)", "x, row"],
    "bernoulli poisson": ["x"],
    "bernoulli": ["x, 0.5"],
    "multinomial": ["x, 2"],
    "arange": ["5", "2, 9", "9, 2, -3", "0, 1, 0.25", f"4, {_DOUBLE}"],
    "linspace logspace": ["0, 1, 5"],
    "tensor as_tensor": ["x", "[[1, 2]]", "[0.5]", "1j", "[]", "x, torch.half", "[1], torch.half", "[one, one]"],
    "new_tensor": ["x, [1, 2]", "x, row"],
    "IntTensor LongTensor FloatTensor": ["[1, 2]", "2, 3", "3", "x.shape"],
    "from_numpy": ["row.numpy()"],
    # Questions
    "size stride": ["x", "x, -1"],
    "dim ndimension numel nelement element_size is_contiguous is_floating_point is_tensor tolist": ["x"],
    "item __int__ __float__": ["rows[0]"],
    "isclose allclose equal": ["x, x", "x[0], x"],
}

# Spellings that are not calls of the operation's name.
_OPERATORS = [each for each in facts.BINARY.values() if not each.isalpha()]
_KEYS = ["1", "1:3", ":, ::2", "..., None", "None, -1", "rows", ":, rows", "rows, rows", "mask", "[0, 1]", "rows[0]"]
STATEMENTS = {
    **{op: [f"result = x {op} cells", f"result = 2 {op} x"] for op in _OPERATORS},
    **{f"{op}=in place": [f"x {op}= 2"] for op in _OPERATORS if op not in COMPARISONS},
    "@": ["result = x @ x.t()", "x @= x.t()"],
    "[]": [f"result = x[{key}]" for key in (*_KEYS, "cells[:, :4].t()", "True")],
    "[]=": [f"x[{key}] = 1" for key in _KEYS],
    **{name: [f"result = x.{name}", f"result = x[None].{name}"] for name in ("T", "mT", "real")},
    "data": ["result = x.data", "result = x.data.t_()", "result = x.detach().unsqueeze_(0)"],
    "data=": ["x.data = x.new_ones(3, 2).t()", "x.data = wide", "x.data = x.data.double()"],
    "softmax": ["result = x.softmax(0, torch.float64)"],
    "im2col": ["result = F.unfold(x[None, None], 2)"],
    "out=": ["result = torch.add(wide, 1, out=x.resize_(0))", "result = torch.neg(x, out=torch.empty(0))"],
}

# They need an NPU or a GPU, or give nothing that the model keeps.
UNTESTED = {
    *("npu", "cuda", "pin_memory", "npu_dtype_cast", "npu_format_cast", "npu_transpose", "numpy", "__str__"),
    *("assert_close", "assertEqual", "assertRtolEqual", "assert_equal", "assert_array_equal", "assert_allclose"),
    *("array_equal", "torch_assert_close", *facts.BOOKKEEPING),
}
