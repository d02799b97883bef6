"""Describes one rule in full, or lists the rules."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from textwrap import dedent
from typing import Any

from tl_lint.apps.output.reference import FAMILIES, rule_markdown
from tl_lint.apps.output.text import wants_colour
from tl_lint.base.errors import UsageError
from tl_lint.engine.check import FAULT_CODE
from tl_lint.engine.selection import known_codes_of
from tl_lint.rules import Rule, all_rules


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", default="ALL", metavar="CODE", help="a code or name; a prefix lists rules")
    parser.add_argument("--output-format", choices=("full", "json"), default="full")


def run(options: Namespace) -> int:
    if options.rule.upper() == FAULT_CODE:
        raise UsageError(
            f"{FAULT_CODE} is not a rule: flake8 and editors show a wrong configuration or a fault under it. "
            "Run `tl-lint check` on the file to see the cause"
        )
    codes = known_codes_of(options.rule)
    rules = [rule for rule in all_rules() if rule.code in codes]
    is_one = options.rule.lower() in (rules[0].code.lower(), rules[0].name)
    if options.output_format == "json":
        print(json.dumps(_as_json(rules[0]) if is_one else list(map(_as_json, rules)), indent=2))
    elif not is_one:
        print(_listing(rules))
    elif wants_colour():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(rule_markdown(rules[0], level=3), code_theme="ansi_dark"))
    else:
        print(rule_markdown(rules[0]).removesuffix("\n"))
    return 0


def _listing(rules: Sequence[Rule[Any]]) -> str:
    width = max(len(rule.name) for rule in rules)
    sections = []
    for prefix, _, title in FAMILIES:
        if members := [rule for rule in rules if rule.code.startswith(prefix)]:
            rows = (
                f"  {rule.code}  {rule.name:<{width}}  {rule.severity.value:<7}  {rule.summary}" for rule in members
            )
            sections.append("\n".join([title, *rows]))
    return "\n\n".join(sections)


def _as_json(rule: Rule[Any]) -> dict[str, Any]:
    return {
        "code": rule.code,
        "name": rule.name,
        "severity": rule.severity.value,
        "fix": rule.fix and rule.fix.value,
        "summary": rule.summary,
        "reason": dedent(rule.reason).strip(),
        "evidence": dedent(rule.evidence).strip(),
        "bad": rule.bad.shown,
        "good": rule.good.shown,
        "cures": [{"title": each.title, "before": each.before.shown, "after": each.after.shown} for each in rule.cures],
    }
