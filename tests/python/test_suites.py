"""Each test module hands `use` the values that pytest would."""

import pytest

from tests.harness import document_of
from tl_lint.readers.program import Program
from tl_lint.rules import Example

HEAD = "import os, pytest, unittest\nfrom unittest import mock\nused = []\nuse = used.append\n"
CONFTEST = """\
import pytest
def pytest_addoption(parser): parser.addoption("--tile-w", type=int, default="7")
def pytest_generate_tests(metafunc):
    if "depth" in metafunc.fixturenames:
        metafunc.parametrize("depth", [5, 6])
@pytest.fixture(name="shared", scope="session")
def make_shared(request): return request.config.getoption("--tile-w")
"""

MODULES = {
    "chained fixtures": (
        """
@pytest.fixture(params=[1, pytest.param(2, id="two")])
def base(request): return request.param
@pytest.fixture()
def double(base): return 2 * base
def test_it(double, base): use((base, double))
""",
        [(1, 2), (2, 4)],
    ),
    "tear-down comes last": (
        """
@pytest.fixture
def sizes():
    made = {"w": 1}
    yield made
    made["w"] = 2
def test_it(sizes): use(sizes["w"])
""",
        [1],
    ),
    "indirect": (
        """
@pytest.fixture(params=[9])
def width(request): return request.param * 2
@pytest.mark.parametrize("width, height", [(1, 3)], indirect=["width"])
def test_it(width, height): use((width, height))
@pytest.mark.parametrize("width", [5])
def test_direct(width): use(width)
""",
        [(2, 3), 5],
    ),
    "class and module marks": (
        """
pytestmark = [pytest.mark.parametrize("a", [1, 2])]
@pytest.mark.parametrize("b", [3])
class TestIt:
    @pytest.fixture(autouse=True)
    def prepare(self): self.c = 4
    def test_it(self, a, b): use((a, b, self.c))
""",
        [(1, 3, 4), (2, 3, 4)],
    ),
    "unittest": (
        """
class Shared:
    @classmethod
    def setUpClass(cls): cls.h = 1
    def setUp(self): self.area = self.h * self.w
    @mock.patch.dict(os.environ, W="9")
    def test_it(self):
        with self.subTest(): use((self.area, os.getenv("W", "0")))
class TestNarrow(Shared, unittest.TestCase):
    w = 2
class TestWide(Shared, unittest.TestCase):
    w = 3
""",
        [(2, "9"), (3, "9")],
    ),
    "monkeypatch is undone": (
        """
def test_it(monkeypatch):
    monkeypatch.setenv("W", "2")
    use(os.getenv("W", "1"))
def test_next(): use(os.getenv("W", "1"))
""",
        ["2", "1"],
    ),
    "conftest": ("def test_it(shared, depth): use((shared, depth))", [(7, 5), (7, 6)]),
    "by name": ("def test_it(request): use(request.getfixturevalue('shared'))", [7]),
    "a decorator's arguments": (
        """
def sized(function):
    def wrapper(): return function(8)
    return wrapper
@sized
def test_it(width=1): use(width)
""",
        [8],
    ),
}


@pytest.mark.parametrize("name", MODULES)
def test_gives_the_values_that_pytest_would(name):
    text, expected = MODULES[name]
    example = Example(HEAD + text, path="tests/test_it.py", beside={"conftest.py": CONFTEST})
    assert Program(document_of(example)).module.scope.names["used"][: len(expected)] == expected
