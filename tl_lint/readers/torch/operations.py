"""PyTorch's operations by what they do to memory. Source: PyTorch's "Tensor Views" page and operator reference.

A name stands for the method, the `torch.` function and the `torch.nn.functional.` function alike.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# PyTorch's name to TileLang's.
DTYPES = {
    **{name: name for name in ("bool", "float16", "bfloat16", "float32", "float64", "complex64", "complex128")},
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float8_e4m3fn": "e4m3_float8",
    "float8_e5m2": "e5m2_float8",
}
DTYPE_ALIASES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "cfloat": "complex64",
}
REAL_PARTS = {"complex64": "float32", "complex128": "float64"}
CAST_METHODS = {**DTYPE_ALIASES, "bfloat16": "bfloat16", "bool": "bool", "byte": "uint8", "char": "int8"}

ALLOCATIONS = _names("empty empty_like new_empty")
FILLS = _names("zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full")
RANDOM = _names("rand randn randint randperm normal rand_like randn_like randint_like bernoulli multinomial poisson")
RANDOM_IN_PLACE = _names(
    "uniform_ normal_ random_ bernoulli_ exponential_ geometric_ cauchy_ log_normal_ trunc_normal_ "
    "kaiming_uniform_ kaiming_normal_ xavier_uniform_ xavier_normal_"
)

# They move elements into new memory. On an NPU each runs an aclnn operator.
REARRANGEMENTS = _names(
    "cat concat concatenate stack hstack vstack dstack column_stack pad constant_pad_nd pad_sequence interpolate "
    "upsample repeat tile repeat_interleave flip fliplr flipud roll rot90 gather index_select take take_along_dim "
    "masked_select embedding scatter index_copy index_put slice_scatter select_scatter tril triu diag diag_embed "
    "block_diag fold im2col pixel_shuffle pixel_unshuffle channel_shuffle npu_transpose npu_format_cast"
)
# The result has the first operand's shape and dtype.
SAME_SHAPE = _names(
    "abs neg sign square relu relu6 gelu silu mish elu selu celu leaky_relu softplus hardtanh hardsigmoid "
    "hardswish softmax log_softmax layer_norm rms_norm group_norm batch_norm instance_norm normalize dropout "
    "floor ceil round trunc frac clamp clip clamp_min clamp_max nan_to_num masked_fill masked_scatter bitwise_not "
    "scatter_add scatter_reduce index_add index_fill lerp addcmul addcdiv "
    "flip fliplr flipud roll scatter index_copy index_put slice_scatter select_scatter tril triu npu_format_cast"
)
# The same, but integers become floats.
FLOATING = _names(
    "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sigmoid logsigmoid tanh sin cos tan sinh cosh "
    "asin acos atan erf erfc erfinv softsign"
)
PREDICATES = _names("isnan isinf isfinite isposinf isneginf logical_not signbit")
# Element-wise operations on two operands, with Python's operator where there is one.
BINARY = {
    "add": "+",
    "sub": "-",
    "subtract": "-",
    "mul": "*",
    "multiply": "*",
    "div": "/",
    "divide": "/",
    "true_divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "pow": "**",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "bitwise_left_shift": "<<",
    "bitwise_right_shift": ">>",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "maximum": "max",
    "minimum": "min",
}
REDUCTIONS = _names("sum mean prod amax amin max min argmax argmin any all logsumexp")
# Computations whose result the model does not shape.
OTHER_COMPUTATIONS = _names(
    "linear conv1d conv2d conv3d addmm baddbmm mv dot outer norm var std median cumprod nonzero unique bincount "
    "searchsorted one_hot scaled_dot_product_attention logical_and logical_or logical_xor fmod inverse "
    "count_nonzero"
)
# They take tensors but touch no element.
BOOKKEEPING = _names(
    "backward retain_grad register_hook record_stream share_memory_ save is_complex is_pinned get_device "
    "data_ptr untyped_storage storage storage_offset get_npu_format is_same_size result_type broadcast_shapes"
)
