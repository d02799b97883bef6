"""Chooses the two cases, by the rules of upstream's merge guide."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.base.wording import counted
from tl_lint.python.objects import Instance
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.dtypes import canonical

from ..common.results import Refusal, choosing_a_case
from .build import Case
from .cases import Found
from .literals import dtype_name
from .outline import OTHER, level_in
from .suite import Suite
from .trees import spelling

HUGE = 1000  # the bound of a range of floats that is no longer representative
_NAME_COLUMN = re.compile(r"name|label|id$|title|desc|note|^tag$|^case$", re.IGNORECASE)
_RANGE_COLUMN = re.compile(r"range|span|bounds|^vr|_vr$|^(?:lo|hi|low|high)$", re.IGNORECASE)
_SPECIAL_WORD = re.compile(r"(?:^|[\W_])(?:nan|inf|zeros?|special|dbound)(?:$|[\W_])", re.IGNORECASE)
_LEVEL_CELL = re.compile(r"l[012]|boundary", re.IGNORECASE)
_BLOCK = re.compile(r"(?:block|blk|tile)_?(\w*)", re.IGNORECASE)


class Choice(NamedTuple):
    label: str  # in the example's `level` column
    case: Case
    name: str
    reason: str


class Traits:
    """What the rules ask about a case. `position` counts from 1 within its level."""

    def __init__(self, case: Case, position: int) -> None:
        self.case, self.position = case, position
        self.cells = [each for name, value in case.cells.items() for each in _cells(spelling(name), value)]
        self.words = [value for _, value in self.cells if isinstance(value, str)]
        self.tags = [word for word in self.words if word.startswith("D-")]
        made = (Effect.RANDOM, Effect.ALLOCATE, Effect.FILL)
        shapes = [each.result.shape or () for each in case.operations if each.effect in made]
        known = [
            [size for size in shape if isinstance(size, int)]
            for shape in shapes
            if all(isinstance(size, int) for size in shape)
        ]
        self.shape: list[int] = max(known, key=math.prod, default=[])

    @property
    def level(self) -> str | None:
        marks = (
            value
            for column, value in self.cells
            if isinstance(value, str) and (_LEVEL_CELL.fullmatch(value) or _NAME_COLUMN.search(column))
        )
        return self.case.level or next(
            filter(None, (level_in(mark) for mark in marks if _LEVEL_CELL.match(mark))), None
        )

    @property
    def names(self) -> list[str]:
        named = [value for column, value in self.cells if _NAME_COLUMN.search(column) and isinstance(value, str)]
        return [name for name in named if name and not _LEVEL_CELL.fullmatch(name) and name not in self.tags]

    @property
    def name(self) -> str:
        return next(iter(self.names), f"case {self.position}")

    @property
    def is_typical(self) -> bool:
        return any(re.search("typical|standard", word, re.IGNORECASE) for word in (*self.words, self.case.title))

    @property
    def flaws(self) -> tuple[bool, bool, bool]:
        """Whether it raises, has special values, or is extreme."""
        numbers = [(column, value) for column, value in self.cells if isinstance(value, (int, float))]
        ranges = [value for column, value in numbers if _RANGE_COLUMN.search(column)]
        is_special = any(map(_SPECIAL_WORD.search, self.words)) or not all(math.isfinite(value) for _, value in numbers)
        is_constant = any(low == high for low, high in zip(ranges[::2], ranges[1::2], strict=False))
        dtypes = (dtype_name(value) or canonical(value) or "" for _, value in self.cells)
        is_huge = any(abs(value) >= HUGE for value in ranges) and not any("int" in dtype for dtype in dtypes)
        is_extreme = is_huge or 1 in self.shape or 0 in self.shape or "D-SHAPE-EDGE" in self.tags
        return self.case.raises, is_special or is_constant, is_extreme

    @property
    def is_divisible(self) -> bool | None:
        """Whether the sizes given to the kernel's factory are multiples of its block sizes."""
        arguments = self.case.launches[0].kernel.arguments if self.case.launches else {}
        numbers = {name: value for name, value in arguments.items() if type(value) is int and value > 0}
        blocks = {match[1].lower(): value for name, value in numbers.items() if (match := _BLOCK.fullmatch(name))}
        sizes = {name.lower(): value for name, value in numbers.items() if not _BLOCK.fullmatch(name)}
        pairs = [(sizes[axis], block) for axis, block in blocks.items() if axis in sizes] or [
            *zip(sizes.values(), blocks.values(), strict=False)
        ]
        return all(size % block == 0 for size, block in pairs) if pairs else None

    @property
    def is_regular(self) -> bool:
        return self.is_divisible is not False and all(size % 16 == 0 for size in self.shape[-1:])


def _cells(column: str, value: object) -> Iterator[tuple[str, object]]:
    """Each scalar of a row, with the name of the column or key that it is under."""
    members = value.members if isinstance(value, Instance) else value
    if isinstance(members, dict):
        for key, member in members.items():
            yield from _cells(str(key), member)
    elif isinstance(members, (tuple, list)):
        for member in members:
            yield from _cells("" if column == "case" else column, member)
    else:
        yield column, value


def choose(suite: Suite, found: Found, wanted: dict[str, str | None]) -> list[Choice]:
    """`wanted` has what `--l0` and `--l1` ask for, by level."""
    levels: dict[str | None, list[Traits]] = {"L0": [], "L1": [], OTHER: [], None: []}
    for case in found.cases:
        group = levels[Traits(case, 0).level]
        group.append(Traits(case, len(group) + 1))
    is_layered = bool(levels["L0"] or levels["L1"])
    for level in ("L0", "L1") if is_layered else (None,):
        if not levels[level] and level in found.obstacles:
            raise found.obstacles[level]
    if not is_layered and not levels[None]:
        reason = "no case runs the operator and checks its result; add one, such as a loop over `test_configs`"
        raise next(iter(found.obstacles.values()), Refusal(reason, suite.source.path, 1))

    choices: list[Choice] = []
    for level in ("L0", "L1"):
        own = levels[level]
        pool = own or levels[None] or levels["L0"] or levels["L1"]
        label = level if own else f"{level} representative"
        request = wanted[level]
        if request is not None:
            traits, reason = _requested(suite, pool, request, level), f"chosen by --{level.lower()}"
        else:
            taken = [each.case for each in choices]
            if other := level == "L0" and wanted["L1"] is not None and not levels["L1"] and wanted["L1"]:
                taken.append(_requested(suite, levels[None] or levels["L0"], other, "L1").case)
            free = [each for each in pool if not any(each.case is case for case in taken)]
            if not free:
                continue
            least = min(each.flaws for each in free)
            ordinary = [each for each in free if each.flaws == least]
            traits, reason = _by_rule(ordinary, level if own else None, is_first=not choices)
            if len(ordinary) < len(free):
                reason += f", leaving out {counted(len(free) - len(ordinary), 'special or extreme case')}"
            if is_layered and not own:
                reason += f"; the test has no {level} cases"
        choices.append(Choice(label, traits.case, traits.name, reason))
    return choices


def _by_rule(pool: list[Traits], level: str | None, is_first: bool) -> tuple[Traits, str]:
    if level == "L0":
        largest = max(pool, key=lambda each: math.prod(each.shape))
        rules = [
            ([each for each in pool if each.is_typical], "its name says typical or standard"),
            ([largest] if largest.shape else [], f"the largest shape, {math.prod(largest.shape):,} elements"),
        ]
    elif level == "L1":
        rules = [
            ([each for each in pool if "D-SHAPE-ALIGNED" in each.tags], "the first tagged D-SHAPE-ALIGNED"),
            ([each for each in pool if each.is_divisible], "the first whose shape the block divides"),
        ]
    else:
        rules = [([each for each in pool if each.is_regular], f"the {'first' if is_first else 'next'} regular shape")]
    return next(((fitting[0], reason) for fitting, reason in rules if fitting), (pool[0], "no rule favours another"))


def _requested(suite: Suite, pool: list[Traits], request: str, level: str) -> Traits:
    for matches in (
        [each for each in pool if request in each.names],
        [each for each in pool if request == str(each.position)],
        [each for each in pool if request in (*each.words, each.case.title)],
    ):
        if matches:
            return matches[0]
    names = list(dict.fromkeys(name for each in pool for name in each.names[:1]))
    listing = f": {', '.join(names)}" if names else ""
    reason = f"no {level} case is called `{request}`; there are {counted(len(pool), 'case')}{listing}"
    raise Refusal(
        reason,
        suite.source.path,
        pool[0].case.line,
        choosing_a_case(f"--{level.lower()}", request, names, len(pool)),
    )
