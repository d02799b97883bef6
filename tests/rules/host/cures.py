"""Scripts that call each cure and check its result."""

from tl_lint.rules.host import _cures

# The operator's arguments for a number of rows, and what it must return for them.
CALLS = {
    "TRANSPOSE_OPERAND": ("whole(ROWS * 16, 32).half(), whole(48, 32).half()", "x.float() @ arguments[1].float().T"),
    "TRANSPOSE_TILE": ("torch.randn(ROWS * 10, 24).half(),", "-x.t()"),
    "TRANSPOSE": ("torch.randn(ROWS, 3, 64),", "-x.transpose(0, 1)"),
    "CAST": ("torch.randn(ROWS, 64).half(),", "-x.float()"),
    "PAD": ("torch.randn(ROWS, 50), 64", "-torch.nn.functional.pad(x, (0, 14))"),
    "CROP": ("torch.randn(ROWS, 64), 50", "-x[:, :50]"),
    "JOIN": ("torch.randn(ROWS, 64), torch.randn(ROWS, 64)", "-torch.cat(arguments, 1)"),
}
_CHECK = """
ROWS = {rows}
whole = lambda *shape: torch.randint(-4, 5, shape)
arguments = {arguments}
x = arguments[0]
result = {operator}(*[each.npu() if torch.is_tensor(each) else each for each in arguments])
torch.testing.assert_close(result.cpu(), {expected}, rtol=0, atol=0)
"""


def script(name, form, rows=4):
    arguments, expected = CALLS[name]
    text = getattr(getattr(_cures, name), form).text
    operator = "negate_op" if "negate_op" in text else "product_op"
    return text + _CHECK.format(rows=rows, arguments=arguments, operator=operator, expected=expected)
