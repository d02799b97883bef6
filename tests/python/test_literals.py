import ast

import pytest

from tests.harness import document_of
from tl_lint.python.literals import Speller
from tl_lint.readers.program import Program

HEAD = """\
import enum, numpy, torch as th, tilelang.language as L
from dataclasses import dataclass
from operator import add
class Mode(enum.Enum):
    FAST = 1
@dataclass
class Size:
    rows: int = 1
@dataclass
class Derived:
    rows: int
    def __post_init__(self):
        self.count = self.rows * 64
@dataclass
class Doubled:
    rows: int
    def __post_init__(self):
        self.rows *= 2
def named(): pass
def closure(n):
    return lambda: n
def extended():
    size = Size()
    size.columns = 2
    return size
def replaced(): return 1
earlier = [replaced]
def replaced(): return 2
vague = []
if input():
    vague.append(1)
"""


@pytest.fixture
def evaluated(tmp_path):
    def evaluate(expression):
        (tmp_path / "a.py").write_text(f"{HEAD}result = [{expression}]\n")
        module = Program(document_of(tmp_path / "a.py")).module
        return module, module.scope.names["result"][0]

    return evaluate


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        ("(2 - 3, 0.5, True, None, b'a', 'it\\'s\\n算')", "(-1, 0.5, True, None, b'a', \"it's\\n算\")"),
        ("{'a': (1,), (2, 3): []}", "{'a': (1,), (2, 3): []}"),
        ("-float('inf')", "float('-inf')"),
        ("range(4)", "range(0, 4)"),
        ("range(4, 0, -2)", "range(4, 0, -2)"),
        ("{'b', 'a'}", "{'a', 'b'}"),
        ("set()", "set()"),
        ("th.half", "torch.float16"),
        ("th.nn.functional.relu", "torch.nn.functional.relu"),
        ("numpy.float32", "np.float32"),
        ("int", "int"),
        ("L.symbolic('n')", "T.symbolic('n')"),
        ("Mode.FAST", "Mode.FAST"),
        ("Size(4)", "Size(rows=4)"),
        ("Derived(4)", "Derived(rows=4)"),
        ("named", "named"),
        ("add", "add"),
        ("lambda x: x + 1", "lambda x: x + 1"),
        ("L.symbolic('n') + 1", None),
        ("input()", None),
        ("[1, th.zeros(2)]", None),
        ("vague", None),
        ("Doubled(4)", None),
        ("extended()", None),
        ("closure(1)", None),
        ("earlier[0]", None),
    ],
)
def test_a_value_has_one_spelling(evaluated, written, spelled):
    module, value = evaluated(written)
    assert Speller(module).text(value) == spelled


def test_definitions_need_their_module_and_a_name_that_is_set(evaluated):
    module, value = evaluated("named")
    assert Speller().text(value) is None
    assert Speller(module, unset=["named"]).text(value) is None


def test_libraries_and_builtins_are_renamed(evaluated):
    _, value = evaluated("(th.int8, float('nan'))")
    assert Speller(rename=str.upper).text(value) == "(TORCH.int8, FLOAT('nan'))"


def test_a_negative_number_keeps_its_sign_as_an_operand():
    assert eval(ast.unparse(ast.BinOp(Speller().expression(-3), ast.Pow(), ast.Constant(2)))) == 9
