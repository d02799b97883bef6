import pytest

from tests.readers.torch.chains import chain
from tests.readers.torch.evaluation import evaluate


def modelled(chains):
    lines = [f"t{at} = torch.zeros({shape}){source}" for at, (shape, source, *_) in enumerate(chains)]
    names = evaluate("\n".join(lines))
    return [names[f"t{at}"] for at in range(len(chains))]


def telling(shape, strides):
    """The stride of a dimension of size one means nothing."""
    return [stride for size, stride in zip(shape, strides, strict=True) if size != 1]


@pytest.mark.parametrize("first_seed", [0, 1000, 2000])
def test_copy_or_view_agrees_with_numpy(first_seed):
    chains = [chain(seed) for seed in range(first_seed, first_seed + 500)]
    assert 50 < sum(copied for *_, copied in chains) < 450
    for (shape, source, array, copied), tensor in zip(chains, modelled(chains), strict=True):
        assert (tensor.origin.copies, tensor.shape) == (copied, array.shape), (shape, source)
        assert telling(tensor.shape, tensor.strides) == telling(array.shape, array.strides), (shape, source)
        assert tensor.is_contiguous == array.flags.c_contiguous, (shape, source)
