import pytest

from tests.harness import findings
from tests.rules.host.programs import program, wrapper
from tl_lint.base.findings import Severity


def chain(first, second, rest):
    return f"if {first}:\n    return build(64)(x)\nelif {second}:\n    return build(32)(x)\n{rest}"


SHAPES = ("x.shape == (64, 256)", "tuple(x.shape) in [(32, 256)]")
DTYPES = ("x.dtype == torch.float16", "x.dtype == torch.float32")
TABLE = "def a(x):\n    return build()(x)\nKERNELS = {(1, 0): a, (0, 2, 1): a}\ndef op(x, perm):\n"


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        (chain(*SHAPES, "raise ValueError('unsupported')"), Severity.WARNING),
        (chain(*SHAPES, "else:\n    assert False"), Severity.WARNING),
        (chain(*SHAPES, ""), Severity.WARNING),
        ("assert x.dim() == 2\n" + chain(*SHAPES, ""), Severity.WARNING),
        (chain("perm == (1, 0)", "list(perm) == [0, 2, 1]", "raise NotImplementedError"), Severity.WARNING),
        ("m, n = x.shape\n" + chain("m == 64 and n == 256", "m == 32", "raise RuntimeError"), Severity.WARNING),
        ("m, n = x.shape\n" + chain("(m, n) == (64, 256)", "(m, n) == (32, 256)", "raise KeyError"), Severity.WARNING),
        ("m, n = x.shape\n" + chain("m % 64 == 0", "m % 32 == 0", "raise NotImplementedError"), Severity.WARNING),
        ("if perm == (1, 0):\n    return run(x)\nraise NotImplementedError", Severity.WARNING),
        ("n = x.size(1)\nif n == 8:\n    k = build(8)\nelif n == 4:\n    k = build(4)\nreturn k(x)", Severity.WARNING),
        (chain(*DTYPES, "raise NotImplementedError"), Severity.WARNING),
        (chain(*DTYPES, ""), Severity.WARNING),
        (chain(*DTYPES, "raise TypeError"), Severity.ADVICE),
        (chain("x.dim() == 2", "x.dim() == 3", "raise ValueError"), Severity.ADVICE),
    ],
)
def test_listed_cases_without_a_fallback(body, severity):
    assert [finding.severity for finding in findings("TL110", wrapper(body, "x, perm"))] == [severity]


@pytest.mark.parametrize(
    "body",
    [
        chain(*SHAPES, "return run(x)"),
        chain(*SHAPES, "else:\n    return run(x)"),
        chain(*DTYPES, "return run(x)"),
        chain(*SHAPES, "elif x.is_contiguous():\n    return run(x)\nraise ValueError"),
        chain("x.shape[0] <= 64", "x.shape[0] > 64", ""),
        chain("x.shape[0] % 2 == 0", "x.shape[0] % 2 == 1", ""),
        chain("perm == 'sum'", "perm == 'mean'", "raise ValueError").replace("perm", "x.mode"),
        chain("x.shape == perm.shape", "x.shape[1:] == perm.shape", "raise ValueError"),
        "assert x.dtype in (torch.float16, torch.float32)\n" + chain(*DTYPES, ""),
        "if x.dtype == torch.float64:\n    raise TypeError\nreturn run(x)",
        "if x.shape[0] == 0:\n    raise ValueError\nif x.shape[1] == 1:\n    raise ValueError\nreturn run(x)",
        "if x.dim() == 2:\n    pass\nelif x.dim() == 3:\n    x = x[0]\n"
        "else:\n    raise NotImplementedError\nreturn run(x)",
        "if x.dtype == torch.half:\n    d = 'float16'\nelif x.dtype == torch.float:\n    d = 'float'\n"
        "else:\n    raise NotImplementedError\nreturn build(dtype=d)(x)",
        "k = run\nif x.shape[1] == 8:\n    k = build(8)\nelif x.shape[1] == 4:\n    k = build(4)\nreturn k(x)",
        "if x.shape == (1, 1):\n    return x\nreturn run(x)",
    ],
)
def test_complete_dispatch_and_validation(body):
    assert findings("TL110", wrapper(body, "x, perm")) == []


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("    return KERNELS[perm](x)", 1),
        ("    if perm not in KERNELS:\n        raise ValueError\n    return KERNELS[perm](x)", 1),
        ("    f = KERNELS.get(perm)\n    if f is None:\n        raise ValueError\n    return f(x)", 1),
        ("    return KERNELS.get(perm, a)(x)", 0),
        ("    if perm in KERNELS:\n        return KERNELS[perm](x)\n    return a(x)", 0),
        ("    f = KERNELS.get(perm)\n    if f is None:\n        f = a\n    return f(x)", 0),
    ],
)
def test_tables_of_kernels(body, count):
    assert len(findings("TL110", program(TABLE + body))) == count
