"""Evaluates expressions on tensors."""

from tests.harness import document_of
from tl_lint.readers.program import Program
from tl_lint.readers.torch.tensor import known_tensor

HEADER = "import einops\nimport torch\nimport torch.nn.functional as F\n"


def evaluate(code):
    """The names that the code leaves behind."""
    return Program(document_of(HEADER + code)).module.scope.names


def tensor(expression, setup=""):
    return known_tensor(evaluate(f"{setup}\nresult = {expression}")["result"])
