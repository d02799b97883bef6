"""Which rules run: selectors (codes, prefixes, names, `ALL`, `advice`) resolved against the catalogue."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from tl_lint.base.errors import UsageError, suggestion
from tl_lint.base.findings import Finding, Severity
from tl_lint.rules import Rule, all_rules, codes_of

# A file that could not be checked must not look clean, so `select` does not turn these off. `ignore` does.
UNCHECKED_FILE_CODES = frozenset({"TL001", "TL002"})

_ALL, _ADVICE = "ALL", "ADVICE"
_CODE_LENGTH = len("TL101")
_EVERY_CODE = frozenset(f"TL{number:03}" for number in range(1000))  # used or not: listing the rules imports them all


def known_codes_of(selector: str) -> frozenset[str]:
    codes = codes_of(selector)
    if not codes:
        hint = suggestion(selector, [rule.name for rule in all_rules()]) or "; `tl-lint explain` lists the rules"
        raise UsageError(f"unknown rule `{selector}`{hint}")
    return codes


def _specificity(selector: str, wanted: bool) -> float:
    word = selector.upper()
    if word == _ADVICE and not wanted:  # beats any prefix, and loses to a rule that is named in full
        return _CODE_LENGTH - 0.5
    if word in (_ALL, _ADVICE):
        return 0
    return len(word) if word.startswith("TL") else _CODE_LENGTH


class Selection(NamedTuple):
    """The rules whose errors and warnings are shown, and those whose advice is."""

    enforced: frozenset[str]
    advised: frozenset[str] = frozenset()

    @classmethod
    def default(cls) -> Selection:
        return cls(_EVERY_CODE)

    def refined(
        self, select: Sequence[str] | None = None, extend_select: Sequence[str] = (), ignore: Sequence[str] = ()
    ) -> Selection:
        """`select` starts afresh. The more specific selector wins, and `ignore` wins a tie."""
        enforced, advised = self if select is None else (self.enforced & UNCHECKED_FILE_CODES, frozenset[str]())
        steps = [(selector, True) for selector in (*(select or ()), *extend_select)]
        steps += [(selector, False) for selector in ignore]
        for selector, wanted in sorted(steps, key=lambda step: _specificity(*step)):
            codes = known_codes_of(selector)
            advised = advised | codes if wanted else advised - codes
            if selector.upper() != _ADVICE:
                enforced = enforced | codes if wanted else enforced - codes
        return Selection(enforced, advised)

    def runs(self, rule: Rule[Any]) -> bool:
        return rule.code in self.advised or (rule.code in self.enforced and rule.severity is not Severity.ADVICE)

    def running_codes(self) -> frozenset[str]:
        return frozenset(rule.code for rule in all_rules() if self.runs(rule))

    def shows(self, finding: Finding) -> bool:
        return finding.code in (self.advised if finding.severity is Severity.ADVICE else self.enforced)
