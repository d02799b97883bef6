"""How the example's own code writes libraries, dtypes and thresholds."""

import math

from tl_lint.readers.torch.dtypes import Dtype

LIBRARY = "lib:"  # marks a name of the generated code's own, such as `torch`, whatever the test calls it


def dtype_name(value: object) -> str | None:
    """The `float16` of `torch.float16`."""
    return value.torch_name if isinstance(value, Dtype) else None


def number(value: float) -> str:
    """A threshold as people write it."""
    if not math.isfinite(value):
        return f'float("{value}")'
    mantissa, exponent = math.frexp(value)
    return f"2**{exponent - 1}" if mantissa == 0.5 and exponent < -1 else repr(value)
