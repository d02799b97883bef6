"""Lists, dicts and sets of the checked code, and the arguments of a call."""

from collections.abc import Iterable, Sequence
from typing import Any

from tl_lint.base.source import Site

Arguments = Sequence[Any]
Keywords = dict[str, Any]


class Items(list[Any]):
    """A list. It is `vague` once it may hold other items, after a change on a path that may not be taken."""

    __slots__ = ("born", "vague", "walked")

    def __init__(self, items: Iterable[object], born: int, vague: bool = False) -> None:
        self.extend(items)
        self.born, self.vague = born, vague
        self.walked = False  # if it stands for an iterator, its position is then unknown


class Table(dict[Any, Any]):
    """A dict. It is `vague` once it may hold other keys. `key_sites` has the keys written in a display."""

    __slots__ = ("born", "factory", "key_sites", "vague")

    def __init__(self, pairs: Iterable[tuple[Any, Any]], born: int, vague: bool = False) -> None:
        super().__init__(pairs)
        self.born, self.vague = born, vague
        self.key_sites: dict[Any, Site] = {}
        self.factory: object = None  # a `defaultdict`'s


class Members(set[Any]):
    """A set. It is `vague` once it may hold other members."""

    __slots__ = ("born", "vague")

    def __init__(self, members: Iterable[object], born: int, vague: bool = False) -> None:
        super().__init__(members)
        self.born, self.vague = born, vague
