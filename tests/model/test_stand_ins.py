"""The stand-ins behave as the standard classes that type checkers take them for."""

import enum
import pickle
import typing

import pytest

from tl_lint import tuples
from tl_lint.enumeration import Enumeration
from tl_lint.source import Span


@pytest.mark.parametrize("base", [typing.NamedTuple, tuples.NamedTuple])
def test_named_tuples(base):
    class Tile(base):
        """A tile."""

        rows: int
        columns: int = 8

        @property
        def size(self):
            return self.rows * self.columns

        @classmethod
        def square(cls, side):
            return cls(side, side)

        def __str__(self):
            return f"{self.rows} x {self.columns}"

    assert (Tile(2), Tile(columns=3, rows=2).size, str(Tile.square(4))) == ((2, 8), 6, "4 x 4")
    assert repr(Tile(2)._replace(rows=5)) == "Tile(rows=5, columns=8)"
    assert (Tile.__doc__, Tile.__module__) == ("A tile.", __name__)
    assert typing.get_type_hints(Tile) == {"rows": int, "columns": int}
    with pytest.raises(AttributeError):
        Tile(2).depth = 1


def test_a_named_tuple_crosses_between_processes():
    copy = pickle.loads(pickle.dumps(Span(1, 2, 3, 4)))
    assert (type(copy), copy) == (Span, (1, 2, 3, 4))


@pytest.mark.parametrize("base", [enum.Enum, Enumeration])
def test_enumerations(base):
    class Side(base):
        LEFT = "left"
        RIGHT = "right"

        @property
        def initial(self):
            return self.value[0]

    assert [(each.name, each.value, each.initial) for each in Side] == [("LEFT", "left", "l"), ("RIGHT", "right", "r")]
    assert (len(Side), str(Side.LEFT), isinstance(Side.LEFT, Side)) == (2, "Side.LEFT", True)
    assert (Side.LEFT in Side, Side.LEFT == "left") == (True, False)
