"""A conversion fails where the original's verdict does. PyTorch stands in for the kernel here."""

import re
import sys
from unittest.mock import MagicMock

import pytest

from tests.fixers.verdict_forms import CARRIED, KERNEL, REFUSED, SHARED, form
from tests.harness import document_of
from tl_lint.fixers import Refusal, convert_for_simulator, merge_into_example
from tl_lint.rules import Example


def converted(convert, test, others=()):
    return convert(document_of(Example(KERNEL, "add_one.py", {"test_add_one.py": test, **dict(others)}))).text


@pytest.fixture
def passes(monkeypatch):
    """Whether a generated file passes when its kernel adds this amount."""
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.Tensor, "npu", torch.Tensor.clone, raising=False)
    for name in ("", ".language", ".jit", ".jit.adapter", ".jit.adapter.libgen", ".transform", ".utils"):
        monkeypatch.setitem(sys.modules, f"tilelang{name}", MagicMock())

    def run(text, amount):
        sys.modules["tilelang"].jit = lambda **_: lambda factory: lambda rows: lambda x: x + amount
        is_simulated = "SIMULATED_KERNEL" in text
        names = {"__name__": "script" if is_simulated else "__main__"}

        def launch(_, x):
            names["Evidence"].launches = names["Evidence"].bytes_changed = 1
            return x + amount

        try:
            exec(text, names)
            if is_simulated:
                names["SimulatedKernel"].build, names["SimulatedKernel"].__call__ = MagicMock(), launch
                names["runtime_call"] = MagicMock()
                names["main"]()
        except (AssertionError, SystemExit) as error:
            print(repr(error))
            return False
        return True

    return run


@pytest.mark.parametrize("name", CARRIED | SHARED)
def test_an_example_keeps_the_verdict(name, passes):
    text = converted(merge_into_example, (CARRIED | SHARED)[name])
    assert (passes(text, 1.0001), passes(text, 1.25)) == (True, False)


@pytest.mark.parametrize("name", CARRIED)
def test_a_simulator_script_keeps_the_verdict(name, passes):
    text = converted(convert_for_simulator, CARRIED[name])
    assert (passes(text, 1.0001), passes(text, 1.25)) == (True, False)


@pytest.mark.parametrize("name", SHARED)
def test_a_verdict_on_several_kernels_is_not_simulated(name):
    with pytest.raises(Refusal, match="several sets of arguments") as caught:
        converted(convert_for_simulator, SHARED[name])
    assert re.search("1e-3|PASS", SHARED[name].splitlines()[caught.value.line - 1])


@pytest.mark.parametrize("convert", [merge_into_example, convert_for_simulator])
@pytest.mark.parametrize("name", REFUSED)
def test_an_unclear_verdict_is_refused_with_its_line(name, convert):
    with pytest.raises(Refusal, match="depends on the kernel's output") as caught:
        converted(convert, REFUSED[name])
    assert caught.value.path.name == "test_add_one.py"
    assert REFUSED[name].splitlines()[caught.value.line - 1].endswith("# HERE")


@pytest.mark.parametrize("convert", [merge_into_example, convert_for_simulator])
@pytest.mark.parametrize(
    "remark",
    [
        "print(f'largest error {err:.3e}', y[:2], y.shape)",
        "print('wrong elements:', ((y - ref).abs() > 1e-6).sum().item())",
        "if y.dim() == 2:\n    print('a matrix')",
        "if rows > 8:\n    print('FAIL is likelier here')",
        "print('PASS' if (y - ref).abs().max() < 0.5 else 'FAIL')",
        "np.set_printoptions(precision=3)\nlog.info('mean %s', y.mean())",
    ],
)
def test_a_remark_is_no_verdict(remark, convert, passes):
    assert passes(converted(convert, form(remark)), 1.25)
