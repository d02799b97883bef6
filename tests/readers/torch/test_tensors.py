import pytest

from tests.readers.torch.evaluation import evaluate, tensor
from tests.readers.torch.expressions import SETUP, TENSORS, VALUES
from tl_lint.python.values import is_known


@pytest.mark.parametrize(("expression", "shape", "dtype"), TENSORS)
def test_shape_and_dtype(expression, shape, dtype):
    result = tensor(expression, SETUP)
    assert (result.shape, result.dtype) == (shape, dtype)


@pytest.mark.parametrize(("expression", "value"), VALUES)
def test_value(expression, value):
    assert evaluate(f"{SETUP}\nresult = {expression}")["result"] == value


def test_einops():
    result = tensor("einops.rearrange(x, 'a (b c) d -> b (a c) d 1', c=2)", SETUP)
    assert (result.shape, result.origin.copies) == ((3, 8, 8, 1), True)
    assert tensor("einops.rearrange(x, 'a b c -> c (a b)')", SETUP).origin.copies is False


def test_writes_show_through_views():
    names = evaluate("a = torch.zeros(4, dtype=torch.int)\nb = a[1:]\nb[0] = 5\nb += 1\nresult = a.tolist()")
    assert names["result"] == [0, 6, 1, 1]


@pytest.mark.parametrize(
    "code",
    [
        "i[unknown()] = 0",
        "i[i > 1] = 0",
        "i.random_()",
        "i.mul_(2)",
        "i[1:].copy_(unknown())",
        "torch.cumsum(i, 0, out=i)",
        "unknown(i)",
        "i.numpy()[0] = 9",
        "if unknown():\n    i[0] = 9",
        "for _ in unknown():\n    i += 1",
        "j = i if unknown() else i.clone()\nj[0] = 9",
        "i = (i * 100).to(torch.int8)",
        "i = i.view(torch.int16)",
        "i = i[:2, None] + i[:2]",
        "i = i[:2].repeat(2).view(2, 2) + i[:2, None]",
    ],
)
def test_values_that_may_have_changed_are_unknown(code):
    assert not is_known(evaluate(f"from elsewhere import unknown\n{SETUP}\n{code}\nresult = i.tolist()")["result"])


@pytest.mark.parametrize(
    "expression",
    [
        "torch.zeros(10**30, 10**30).view(-1, 0).tolist()",
        "torch.zeros(-3).view(0, -1)",
        "torch.arange(0, 10**18).tolist()",
        "torch.arange(0, 5, 0)",
        "torch.tensor(range(10**15))",
        "torch.tensor([[1], 2, []])",
        "x[1, 2, 3, 4, 5]",
        "x[..., ...]",
        "x[::0]",
        "x.permute(0, 0, 9)",
        "x.chunk(0), x.split(-1), x.unfold(0, 2, 0)",
        "torch.cat([]), torch.stack(), torch.einsum(), F.pad()",
        "(i // 0).tolist(), (i ** 999).tolist(), (i << -1).tolist()",
        "i.expand(10**9, 3).tolist()",
    ],
)
def test_nonsense_does_not_stop_the_evaluation(expression):
    assert evaluate(f"{SETUP}\nresult = {expression}\nafter = 1")["after"] == 1
