"""Decides which of the verdicts that were met still have to be enforced."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from tl_lint.base.source import Site
from tl_lint.python.syntax.blocks import heads_of
from tl_lint.python.syntax.names import same_scope

from ..results import Refusal
from .facts import Decision, Slack, Verdict


class Ledger:
    def __init__(self) -> None:
        self.met: list[Verdict] = []
        self.enforced: set[Decision] = set()  # by the host
        self._settled: dict[Verdict, None] = {}
        self.is_compared_by_host = False

    @property
    def is_compared(self) -> bool:
        return self.is_compared_by_host or any(each.compares and (each.raises or each.is_stated) for each in self.met)

    def add(self, verdict: Verdict, leaves_case: bool = False) -> None:
        """A verdict that leaves its case is enforced there, and whatever is made of it afterwards is no news."""
        settled = (each for each in self._settled if each.conditions <= verdict.conditions)
        if verdict.decisions <= self.enforced.union(*(each.decisions for each in settled)):
            return
        self.met.append(verdict)
        if leaves_case and verdict.holds is not None and not verdict.excuses:
            self._settled[verdict] = None

    def outstanding(self) -> list[Verdict]:
        """Those that raise, and enough of the others to cover every decision. Outer ones are preferred."""
        kept = {each: each for each in self.met if each.raises or each in self._settled}
        covered = self.enforced.union(*(each.decisions for each in kept))
        others = [each for each in self.met if each not in kept]
        others.sort(key=lambda each: (each.holds is None, not each.is_stated, len(each.excuses), len(each.place.calls)))
        for verdict in others:
            is_firm = verdict.is_stated and verdict.holds is not None
            firmly = self.enforced.union(*(each.decisions for each in kept if _implies(each, verdict)))
            if any(each <= (firmly if is_firm else covered) for each in (verdict.decisions, *verdict.excuses)):
                continue
            # Beside a real check, an unworded one may be a remark that a right kernel earns too.
            is_only_check = not self.is_compared_by_host and not any(each.compares for each in kept.values())
            is_meant = verdict.is_stated or (is_only_check and verdict.compares)
            kept[verdict] = verdict if is_meant else replace(verdict, holds=None)
            covered |= verdict.decisions
        return [
            replace(kept[each], enforced=frozenset(self.enforced)) for each in dict.fromkeys(self.met) if each in kept
        ]


def _implies(enforced: Verdict, other: Verdict) -> bool:
    """Whether the first leaves none of its decisions free to go wrong, as far as the other is concerned."""
    is_same_choice = enforced.slack is other.slack is Slack.EITHER and enforced.decisions == other.decisions
    return (enforced.slack is Slack.NONE or is_same_choice) and enforced.conditions <= other.conditions


def unclear(site: Site, reason: str = "it is not clear which outcome is a failure") -> Refusal:
    text = f"this depends on the kernel's output and cannot be carried over: {reason}"
    return Refusal.at(site, text, "an `assert` here if it is a check, or take it out")


def always_runs(node: ast.expr, statement: ast.stmt) -> bool:
    """Whether the statement evaluates it just once, so that it can be put before the statement."""
    nodes = list(same_scope(heads_of(statement)))
    optional = [arm for each in nodes if isinstance(each, ast.IfExp) for arm in (each.body, each.orelse)]
    optional += [value for each in nodes if isinstance(each, ast.BoolOp) for value in each.values[1:]]
    return node in nodes and node not in same_scope(optional) and not isinstance(statement, ast.While)


def decisions_of(verdicts: Iterable[Verdict]) -> frozenset[Decision]:
    return frozenset[Decision]().union(*(each.decisions for each in verdicts))
