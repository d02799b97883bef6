"""The C++ and CMake readers take any text, and point only at places that exist."""

import random
import re

import pytest

from tests.rules.integrations.trees import CHECKOUT, CMAKE, GENERATOR, REGISTRY, WRAPPER, XLLM, check, edited

SPLINTERS = [*"(){}[]<>\"'#;,.\\\n\0", "#[[", "]]", "/*", "*/", "${", "行", "😀", "if", "struct", "return", "auto", "="]
BODY = "auto a = x.slice(1, 0, 4).reshape({-1}).to(y.options()); if (n) { y.slice(0, 1) = torch::cat({a, a.t()}); }"
BUSY = edited(edited(XLLM, WRAPPER, "// BODY", BODY), CMAKE, "row_sum_wrapper", "gone")


def mutated(text, generator):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(generator.randint(1, 6)):
        at = generator.randrange(len(tokens) + 1)
        replacement = generator.choice([[], [generator.choice(SPLINTERS)], generator.choices([*tokens, " "], k=2)])
        tokens[at : at + generator.choice([0, 1, 1, 8])] = replacement
    return "".join(tokens)


@pytest.mark.parametrize(
    ("tree", "path"), [(BUSY, WRAPPER), (BUSY, CMAKE), (CHECKOUT, REGISTRY), (CHECKOUT, GENERATOR)]
)
def test_findings_lie_inside_the_file(tree, path):
    generator = random.Random(0)
    count = 0
    for _ in range(100):
        text = mutated(tree[path], generator)
        lines = text.split("\n")
        for finding in check({**tree, path: text}, path):
            line, column, end_line, end_column = finding.span
            assert (1, 1) <= (line, column) <= (end_line, end_column) <= (len(lines), len(lines[-1]) + 1)
            count += 1
    assert count
