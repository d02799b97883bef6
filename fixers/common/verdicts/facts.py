"""What is known about a value of the host code: how it depends on the kernel, and what a right kernel makes it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from typing import Any


class Ideal(Enum):
    """What a number is when the kernel is right. For a truth value, that is True or False."""

    SAME = "the reference's own value"
    LOW = "an error, which vanishes"
    HIGH = "a measure of agreement, at its largest"


class Slack(IntEnum):
    """How a flag can be right though one of its decisions went wrong."""

    NONE = 0
    EITHER = 1  # `exact or close`
    BUDGET = 2  # `failures < 3`


@dataclass(frozen=True, eq=False)
class Place:
    """`context` is the host's name for the frame. `calls` lead there from the outermost block."""

    statement: ast.stmt
    context: Any
    calls: tuple[tuple[ast.stmt, ast.Call], ...]

    @property
    def outermost(self) -> ast.stmt:
        return self.calls[0][0] if self.calls else self.statement


@dataclass(frozen=True)
class Decision:
    """An expression that turns numbers into a truth value. The same one on the same values is the same decision."""

    key: tuple[object, ...]
    node: ast.expr = field(compare=False)
    place: Place = field(compare=False)


@dataclass(frozen=True, eq=False)
class Verdict:
    """`node`, or its item `key`, must have the truth value `holds`. If `is_call`, it must only return."""

    node: ast.expr
    place: Place
    holds: bool | None
    decisions: frozenset[Decision]
    compares: bool = False  # with a reference
    key: int | str | None = None
    is_call: bool = False
    raises: bool = False  # the code as written already fails here
    is_stated: bool = False  # the code shows that it means a failure, and not a remark
    slack: Slack = Slack.NONE
    excuses: tuple[frozenset[Decision], ...] = ()  # it is reached only after one of these went wrong
    enforced: frozenset[Decision] = frozenset()  # those of its decisions that the host answers for
    conditions: frozenset[int] = frozenset()  # the ids of the blocks that it stands in, and that may not run
    forks: tuple[ast.stmt, ...] = ()  # the branches on the output that it stands under


@dataclass(frozen=True, eq=False)
class Fact:
    """`pending` are the verdicts that become real if this value is ever observed."""

    is_measured: bool = False  # it holds numbers of the output
    is_flag: bool = False
    ideal: Ideal | bool | None = None
    decisions: frozenset[Decision] = frozenset()
    pending: tuple[Verdict, ...] = ()
    compares: bool = False
    parts: Mapping[int | str, Fact] | None = None
    slack: Slack = Slack.NONE
    is_constant: bool = False
    is_tensor: bool = False
    is_blank: bool = False  # a tensor that was made to be written
    is_layout: bool = False  # it tells of the output's shape or dtype alone

    @property
    def depends(self) -> bool:
        return self.is_measured or bool(self.decisions)

    @property
    def truth(self) -> bool | None:
        return self.ideal if isinstance(self.ideal, bool) else {Ideal.LOW: False}.get(self.ideal or Ideal.SAME)

    def part(self, key: object = None) -> Fact:
        if self.parts is not None and isinstance(key, (int, str)):
            key = key % len(self.parts) if isinstance(key, int) and key < 0 and self.parts else key
            if key in self.parts:
                return self.parts[key]
        if self.is_measured and self.pending:  # a number or a flag: to enforce one says nothing of the other
            return Fact(is_measured=True, pending=self.pending, compares=self.compares)
        return replace(self, parts=None, is_flag=self.depends and isinstance(self.ideal, bool))


def output() -> Fact:
    return Fact(is_measured=True, ideal=Ideal.SAME, is_tensor=True)


def merged(facts: Iterable[Fact]) -> Fact:
    """Something that is made of all these."""
    every = list(facts)
    ideals = {each.ideal for each in every if each.depends}
    return Fact(
        is_measured=any(each.is_measured for each in every),
        ideal=ideals.pop() if len(ideals) == 1 else None,
        decisions=frozenset().union(*(each.decisions for each in every)),
        pending=tuple(dict.fromkeys(verdict for each in every for verdict in each.pending)),
        compares=any(each.compares for each in every),
        slack=max((each.slack for each in every), default=Slack.NONE),
        is_constant=bool(every) and all(each.is_constant for each in every),
        is_tensor=any(each.is_tensor for each in every),
        is_layout=any(each.is_layout for each in every),
    )


def either(options: list[Fact], branch: Verdict | None = None) -> Fact:
    """One of these. With `branch`, which decides between two, the first is that of its true arm."""
    if all(each is options[0] for each in options):
        return options[0]
    result = replace(merged(options), is_flag=all(each.is_flag for each in options))
    shapes = [each.parts for each in options if each.parts is not None]
    if len(shapes) == len(options) and shapes[0] and all(each.keys() == shapes[0].keys() for each in shapes):
        parts = {key: either([each[key] for each in shapes], branch) for key in shapes[0]}
        return replace(merged(parts.values()), parts=parts)
    if branch is None:
        return result
    ideal = result.ideal
    if branch.holds is not None and (result.is_flag or options[not branch.holds].depends):
        ideal = options[not branch.holds].ideal
    elif result.is_flag and not result.depends:
        ideal = None
    is_decided_later = branch.holds is not None and bool(options[branch.holds].pending)
    is_number = result.is_measured and all(each.is_measured or each.is_constant for each in options)
    return replace(
        result,
        ideal=ideal,
        decisions=result.decisions | branch.decisions,
        pending=result.pending if is_decided_later or (is_number and ideal) else (branch, *result.pending),
        compares=result.compares or branch.compares,
        is_constant=False,
    )
