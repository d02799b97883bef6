"""Variations on the sample operators, and their findings and fixes."""

import ast

from tests.harness import SAMPLES, findings
from tl_lint.base.findings import Severity
from tl_lint.rules import Example

OPERATOR = (SAMPLES / "operators/softsign/softsign.py").read_text()
TEST = (SAMPLES / "operators/softsign/test_softsign.py").read_text()
MERGED = (
    OPERATOR.replace("as T\n", "as T\nimport torch\n\ntilelang.cache.clear_cache()\n")
    + """

def golden_softsign(x):
    return x / (1 + x.abs())


if __name__ == "__main__":
    torch.manual_seed(0)
    test_configs = [(64, "L0"), (128, "L1")]
    for M, level in test_configs:
        print(f"Testing softsign {level}")
        kernel = softsign(M, 128, 64, 128)
        print("Init successful!")
        x = torch.randn(M, 128).half()
        y, ref = kernel(x.npu()).cpu(), golden_softsign(x)
        ratio = ((y - ref).abs() <= 2**-14 + 2**-9 * ref.abs()).float().mean()
        assert ratio >= 0.99
        print(f"Test pass! {ratio}")
    print("Kernel Output Match!")
"""
)
FILES = {"softsign.py": OPERATOR, "test_softsign.py": TEST, "example_softsign.py": MERGED}


def variant(path, *replacements):
    """One file of the folder after `old, new, old, new, ...`. An empty `old` appends."""
    text = FILES[path]
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new) if old else text + new
    return holding(path, text)


def holding(path, text):
    return Example(text, path, {name: other for name, other in FILES.items() if name != path})


def in_test(*replacements):
    return variant("test_softsign.py", *replacements)


def in_operator(*replacements):
    return variant("softsign.py", *replacements)


def in_example(*replacements):
    return variant("example_softsign.py", *replacements)


def section_findings(subject, **settings):
    return [finding for finding in findings("TL7", subject, **settings) if finding.code < "TL750"]


def warnings(subject, **settings):
    return sorted({found.code for found in section_findings(subject, **settings) if found.severity != Severity.ADVICE})


def fixed(example, prefix="TL7"):
    """The text once every fix has been applied, one at a time."""
    text = example.files[example.path]
    for _ in range(20):
        fixes = [
            found.fix
            for found in section_findings(example.with_text(text))
            if found.fix and found.code.startswith(prefix)
        ]
        if not fixes:
            return text
        starts = [0, *(index + 1 for index, character in enumerate(text) if character == "\n")]
        for span, new in reversed(fixes[0].edits):
            start, end = starts[span.line - 1] + span.column - 1, starts[span.end_line - 1] + span.end_column - 1
            text = text[:start] + new + text[end:]
        ast.parse(text)
    raise AssertionError("the fixes do not converge")
