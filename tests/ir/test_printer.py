"""What the reader makes of each construct, as the printer shows it."""

import pytest

from tests.harness import document_of
from tl_lint.ir.kernel import unknowns
from tl_lint.ir.printer import ir_lines
from tl_lint.ir.scalars import Reason, type_of
from tl_lint.readers.subjects import kernels
from tl_lint.rules._examples import in_kernel

PARAMETERS = 'X: T.Tensor((64, 128), "float16"), I: T.Tensor((64,), "int32"), s: T.float32, n: T.int32'


def read(body):
    body = 'u = T.alloc_ub((64,), "float32")\n' + body
    (kernel,) = kernels(document_of(in_kernel(body, parameters=PARAMETERS, options="", launch="4")))
    return kernel


def statements(kernel):
    lines = [line.partition("  # line")[0].strip() for line in ir_lines(kernel)]
    return "; ".join(lines[max(at for at, line in enumerate(lines) if line.startswith("buffer")) + 1 :])


@pytest.mark.parametrize(
    ("body", "printed"),
    [
        ("if u[0] > 0.5:\n    u[1] = 1.0", "if (u[0] > 0.5):; u[1] = 1.0"),
        ("if s > 0:\n    u[1] = s", "if (s > 0):; u[1] = s"),
        ("u[0] = cid * 0.5 + s", "u[0] = (cid * 0.5) + s"),
        ("if cid * 0.5 > 1:\n    u[0] = 0", "if ((cid * 0.5) > 1):; u[0] = 0"),
        ("t = X[0, 1] * 2\nu[0] = T.exp(-t)", "t: float16 = X[0, 1] * 2; u[0] = exp(-t)"),
        ('u[T.cast(s * 2, "int32")] = 0', "u[int32(s * 2)] = 0"),
        ('u[0] = T.cast(n, "int8")', "u[0] = int8(n)"),
        ('u[T.cast(I[0], "uint8")] = 0', "u[uint8(I[0])] = 0"),
        ('u[0] = T.cast(cid, "int8") + T.cast(n, "int64")', "u[0] = cid + n"),
        ('u[0] = T.cast(300, "int8") + T.cast(2.7, "int32")', "u[0] = 46"),
        ('u[0] = T.cast(n, "float16")', "u[0] = float16(n)"),
        ('u[0] = -T.infinity("float16")', "u[0] = float16(-inf)"),
        ('u[0] = T.min_value("float16")', "u[0] = float16(-65504.0)"),
        ("u[0] = T.truncdiv(cid - 3, 2)", "u[0] = truncdiv(cid - 3, 2)"),
        ("u[0] = T.truncdiv(-7, 2) * 10 + T.truncmod(-7, 2)", "u[0] = -31"),
        ("u[0] = T.truncdiv(cid, 2) + (n - 3) // 2", "u[0] = ((n - 3) // 2) + (cid // 2)"),
        ("u[0] = T.if_then_else(s > u[1], s, 0)", "u[0] = select(s > u[1], s, 0)"),
        ("T.copy(X[0, 0:128:2], u)", "copy(src=X[0, 0:128:2], dst=u)"),
        ("T.copy(X[cid, 0], u, pad_value=s * 2)", "copy(src=X[cid, 0:64], dst=u, pad_value=s * 2)"),
        ("T.tile.createvecindex(u, s)", "tile.createvecindex(dst=u, firstValue=s)"),
        ('a = T.alloc_var("int32", init=3)\na += 1', "a = 3; a = a + 1"),
        ('a = T.alloc_var("int32", I[0] + 1)', "a = I[0] + 1"),
        ('T.printf("%d %f", cid, u[0])', "printf(format_str='%d %f', values=(cid, u[0]))"),
        ("for i in T.serial(2, I[0]):\n    u[i] = i", "for i in serial(2:I[0]):; u[i] = i"),
        ("while u[0] < s:\n    u[0] += 1", "while (u[0] < s):; if (u[0] < s):; u[0] = u[0] + 1"),
    ],
)
def test_nothing_is_lost(body, printed):
    kernel = read(body)
    assert (statements(kernel), unknowns(kernel)) == (printed, [])


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        ("X[0, 0] * 2", "float16"),
        ("X[0, 0] * 0.5", "float32"),
        ("X[0, 0] * T.float16(0.5)", "float16"),
        ("X[0, 0] + s", "float32"),
        ("X[0, 0] + I[0]", "float16"),
        ("I[0] * 0.5", "float32"),
        ("I[0] // 2", "int32"),
        ('T.cast(I[0], "int64") + n', "int64"),
        ("X[0, 0] > s", "bool"),
        ("T.sqrt(I[0])", "float32"),
        ("T.if_then_else(n > 0, X[0, 0], 0)", "float16"),
    ],
)
def test_an_expression_has_the_dtype_that_the_compiler_gives_it(value, dtype):
    assert type_of(read(f"u[0] = {value}").ops[-1].arguments["value"]) == dtype


@pytest.mark.parametrize(
    ("body", "reason", "printed"),
    [
        ("T.tile.novel(u, 3)", Reason.CALL, "unknown(tile.novel, u, 3)"),
        ("u[0] = T.novel(u[1], s) + 1", Reason.CALL, "u[0] = unknown(novel, u[1], s) + 1"),
        ("u[0] = u[1] * elsewhere", Reason.OUTSIDE, "u[0] = u[1] * unknown(elsewhere)"),
        ("u[elsewhere + cid] = 0", Reason.OUTSIDE, "u[cid + unknown(elsewhere)] = 0"),
        ("del u", Reason.STATEMENT, "unknown(delete)"),
    ],
)
def test_what_cannot_be_read_is_a_node_with_its_line_and_reason(body, reason, printed):
    kernel = read(body)
    assert [(each.site.line, each.reason) for each in unknowns(kernel)] == [(11, reason)]
    assert statements(kernel).startswith(f"{printed}; # unknown at line 11")
