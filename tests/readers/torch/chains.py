"""Random chains of views that end in `reshape` or `flatten`, as PyTorch source and as the NumPy array they give."""

import random
from math import prod

import numpy as np


def _step(rng, array):
    rank = array.ndim
    axis = rng.randrange(rank)
    size = array.shape[axis]
    start = rng.randrange(size)
    before = (slice(None),) * axis
    kind = rng.choice(["slice", "slice", "narrow", "permute", "transpose", "expand", "unsqueeze", "select"])
    if kind == "slice":
        stop, step = rng.randint(start + 1, size + 1), rng.choice([1, 1, 2, 3])
        written = start - size if rng.random() < 0.3 else start
        return f"[{':, ' * axis}{written}:{stop}:{step}]", array[(*before, slice(start, stop, step))]
    if kind == "narrow":
        length = rng.randint(1, size - start)
        return f".narrow({axis - rank}, {start}, {length})", array[(*before, slice(start, start + length))]
    if kind == "permute":
        order = rng.sample(range(rank), rank)
        return f".permute({order})", array.transpose(order)
    if kind == "transpose":
        other = rng.randrange(-rank, rank)
        return f".transpose({axis}, {other})", array.swapaxes(axis, other)
    if kind == "expand":
        sizes = [rng.choice([1, 2, 3]) if each == 1 else each for each in (*[1] * rng.randrange(2), *array.shape)]
        return f".expand({sizes})", np.broadcast_to(array, sizes)
    if kind == "select" and rank > 1:
        return f"[{':, ' * axis}{start}]", array[(*before, start)]
    axis = rng.randint(0, rank)
    return f".unsqueeze({axis})", np.expand_dims(array, axis)


def _ending(rng, shape):
    if rng.random() < 0.4:
        first = rng.randrange(len(shape))
        last = rng.randrange(first, len(shape))
        return f".flatten({first}, {last})", (*shape[:first], prod(shape[first : last + 1]), *shape[last + 1 :])
    factors = []
    for size in shape:
        divisor = rng.choice([each for each in range(1, size + 1) if size % each == 0])
        factors += [divisor, size // divisor]
    if rng.random() < 0.25:
        rng.shuffle(factors)
    target = [factors[0]]
    for factor in factors[1:]:
        target[-1:] = [target[-1] * factor] if rng.random() < 0.55 else [target[-1], factor]
    written = target.copy()
    if rng.random() < 0.4:
        written[rng.randrange(len(written))] = -1
    return f".reshape({written})", tuple(target)


def chain(seed):
    """The base's shape, the source of the chain, NumPy's result, and whether NumPy copied."""
    rng = random.Random(seed)
    shape = tuple(rng.choice([1, 2, 3, 4, 6, 8]) for _ in range(rng.randint(1, 4)))
    base = array = np.zeros(shape, dtype=np.int8)
    source = ""
    for _ in range(rng.randint(1, 5)):
        text, array = _step(rng, array)
        source += text
    text, target = _ending(rng, array.shape)
    result = array.reshape(target)
    return shape, source + text, result, not np.may_share_memory(result, base)
