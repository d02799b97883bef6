"""A line that ends in `#-` must go. Both versions are run, and must leave the same `result`."""

import ast

import pytest

from tl_lint.python.syntax.slicing import Code, free_names, needed, pruned, reached_from

FLAT = [
    "a = 1 #-\na = 2\nb = 3 #-\nresult = a",
    "a = 1 #-\na: int = 2\nresult = a",
    "a = 1\na: int\nresult = a",
    "a = 1 #-\nassert (a := 2)\nresult = a",
    "a = 1\na += 1\nresult = a",
    "a = 1\nif not a:\n    a = 2\nresult = a",
    "a = []\nb = [] #-\na.append(1)\nb.append(2) #-\nresult = a",
    "a = 1\ndel a\ntry:\n    result = a\nexcept NameError:\n    result = 0",
    "def f():\n    return a\na = 1\nresult = f()",
    "def f():\n    return g()\ndef g():\n    return a\na = 1\nresult = f()",
    "def unused(): #-\n    return a #-\na = 1 #-\nresult = 2",
    "import random\nrandom.seed(0) #-\nresult = random.__name__",
    "import xml.dom\nimport xml.sax\nresult = xml.dom.__name__",
    "a = 1 #-\nresult = [a for a in (2, 3)]",
]
NESTED = [
    "a = 1 #-\nif True:\n    a = 2\nelse:\n    a = 3\nresult = a",
    "for n in (1, 2): #-\n    a = n #-\nresult = 3",
    "a = 0\nfor n in (1, 2):\n    result = a\n    b = n #-\n    a = n",
    "for n in (1, 2):\n    a = 1\n    if n:\n        break\n    a = 2\nresult = a",
    "try:\n    a = 1\n    b = int('x')\n    a = b\nexcept ValueError:\n    result = a",
]


def result_of(block):
    names = {}
    exec(ast.unparse(ast.Module(block, [])), names)
    return names["result"]


def assert_sliced(text, block):
    expected = "\n".join(line for line in text.splitlines() if not line.endswith("#-"))
    assert ast.unparse(ast.Module(block, [])) == ast.unparse(ast.parse(expected))
    assert result_of(block) == result_of(ast.parse(text).body)


def is_wanted(statement):
    return isinstance(statement, ast.Break) or ast.unparse(statement).startswith("result =")


@pytest.mark.parametrize("text", FLAT)
def test_whole_statements(text):
    kept = needed([Code([each]) for each in ast.parse(text).body], ["result"])
    assert_sliced(text, [code.nodes[0] for code in kept])


@pytest.mark.parametrize("text", [*(each for each in FLAT if "random" not in each), *NESTED])
def test_inside_compound_statements(text):
    assert_sliced(text, pruned(ast.parse(text).body, is_wanted))


def test_a_loop_stays_for_its_variable():
    loop, _ = pruned(ast.parse("for n in (1, 2):\n    a = n\nresult = n").body, is_wanted)
    assert isinstance(loop, ast.For)
    assert loop.body == []


def test_a_change_of_an_outer_object_counts_on_request():
    block = [Code([each]) for each in ast.parse("table['n'] = 1\nother['n'] = 2").body]
    assert needed(block, ["table"]) == []
    assert needed(block, ["table"], outer=["table", "other"]) == block[:1]


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("a = b\nc = a", "b"),
        ("if c:\n    a = 1\nb = a", "ac"),
        ("if c:\n    a = 1\nelse:\n    a = 2\nb = a", "c"),
        ("for n in c:\n    a += n", "ac"),
        ("assert (a := b)\nc = a", "b"),
    ],
)
def test_free_names(text, free):
    assert free_names(ast.parse(text).body) == set(free)


def test_definitions_are_reached_in_any_order():
    links = [({"b"}, {"c", "a"}), ({"a"}, {"b"}), ({"d"}, {"e"})]
    assert reached_from(["a"], links) == {"a", "b", "c"}
