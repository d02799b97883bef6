"""Runs statements such as `T.tile.add(c, a, b)` on NumPy arrays, through the models and nothing else."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np

from tl_lint.runtime.operations import MODELS
from tl_lint.runtime.operations.dtypes import numpy_dtype
from tl_lint.runtime.steps import Invocation
from tl_lint.targets.dtypes import BITS, ONLY_ON_950
from tl_lint.targets.fork import OPERATIONS
from tl_lint.targets.toolchain import BackEnd

NAMES = {numpy_dtype(name): name for name in BITS.keys() - ONLY_ON_950}


class Tile:
    def __init__(self, buffer, part=None):
        part = buffer if part is None else part
        self.buffer, self.start = buffer, part.ctypes.data - buffer.ctypes.data
        self.dtype, self.shape, self.buffer_shape, self.size = NAMES[buffer.dtype], part.shape, buffer.shape, part.size

    def __getitem__(self, key):
        return Tile(self.buffer, self.buffer[key])

    def strided(self, shape, strides, dtype=None):
        """NumPy refuses a view that leaves the buffer."""
        dtype = numpy_dtype(dtype or self.dtype)
        steps = [stride * dtype.itemsize for stride in strides]
        return np.ndarray(shape, dtype, self.buffer.view(np.uint8), self.start, steps)

    def flat(self, count=None, dtype=None):
        return self.strided((self.size if count is None else count,), (1,), dtype)

    def rest(self, dtype=None):
        return self.flat((self.buffer.nbytes - self.start) // numpy_dtype(dtype or self.dtype).itemsize, dtype)


def perform(statements, back_end=BackEnd.ASCENDC, **arrays):
    """Copies of the arrays, after the statements. Also checks that each step writes only what it declares."""
    buffers = {name: np.array(array) for name, array in arrays.items()}

    def call(spec, *positional, **keywords):
        signature = spec.signature
        arguments = {**signature.defaults, **dict(zip(signature.positional, positional, strict=False)), **keywords}
        for name, value in arguments.items():
            if name in signature.access and isinstance(value, int | float):
                arguments[name] = np.array(value, np.int32 if isinstance(value, int) else np.float32)
        for step in MODELS[spec.name](Invocation(arguments, back_end)):
            assert any(np.may_share_memory(step.out, buffer) for buffer in buffers.values())
            before, old = [buffer.tobytes() for buffer in buffers.values()], step.out.copy()
            step.run()
            new, step.out[...] = step.out.copy(), old
            assert [buffer.tobytes() for buffer in buffers.values()] == before
            step.out[...] = new

    calls = {name: partial(call, OPERATIONS[name]) for name in MODELS}
    tile = SimpleNamespace(**{name.removeprefix("tile."): function for name, function in calls.items()})
    with np.errstate(all="ignore"):
        exec(
            statements,
            {"T": SimpleNamespace(tile=tile, **calls), "inf": math.inf, **{n: Tile(b) for n, b in buffers.items()}},
        )
    return SimpleNamespace(**buffers)
