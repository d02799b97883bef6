"""The rule reference, made from the rule files. `python -m tl_lint.apps.output.reference FOLDER` writes its pages."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath
from textwrap import dedent
from typing import Any, NamedTuple

from tl_lint.base.findings import Safety, Severity
from tl_lint.base.wording import listed
from tl_lint.rules import Example, Rule, all_rules


class Family(NamedTuple):
    prefix: str
    page: str
    title: str


FAMILIES = (
    Family("TL0", "tool", "Unreadable files and suppression comments"),
    Family("TL1", "host", "Host code"),
    Family("TL2", "cost", "Cost"),
    Family("TL3", "dtypes", "Dtypes and the Cube"),
    Family("TL4", "memory", "On-chip memory"),
    Family("TL5", "semantics", "Kernel semantics and launches"),
    Family("TL6", "sync", "Cores and synchronisation"),
    Family("TL7", "sections", "Required sections, simulator scripts and merged examples"),
    Family("TL8", "generated", "Generated source"),
    Family("TL9", "integrations", "xLLM and tilelang-ascend checkouts"),
)

_NOTICE = "<!-- Generated from rules/ by `make docs`. Edit the rule files. -->"
_LANGUAGES = {".py": "python", ".md": "markdown", ".txt": "cmake"}
_FIX_NOTES = {Safety.SAFE: " Has a fix (`--fix`).", Safety.UNSAFE: " Has an unsafe fix (`--fix --unsafe-fixes`)."}
_INTRODUCTION = """\
| Severity | Meaning | On by default | Exit status |
|---|---|---|---|
| error | Proven to fail or compute wrongly | yes | 1 |
| warning | Breaks a mandatory rule of upstream's guides, or is proven slow | yes | 1 |
| advice | House style or a heuristic | no | 0 |

`tl-lint explain CODE` prints any of these entries. [Configuration](../configuration.md) tells how to select and
suppress rules."""


def rule_markdown(rule: Rule[Any], level: int = 1) -> str:
    severity = "Advice, off until selected." if rule.severity is Severity.ADVICE else f"{rule.severity.value.title()}."
    parts = [
        f"{'#' * level} {rule.code} {rule.name}",
        f"{rule.summary}.",
        f"{severity}{_FIX_NOTES[rule.fix] if rule.fix else ''} Holds for {_dialects(rule)}.",
        dedent(rule.reason).strip(),
        f"Evidence: {dedent(rule.evidence).strip()}" if rule.evidence else "",
        _example("Reported", rule.bad),
        _example("Accepted", rule.good),
    ]
    for cure in rule.cures:
        parts += _example(f"{cure.title}. Before", cure.before), _example("After", cure.after)
    return "\n\n".join(filter(None, parts)) + "\n"


def _dialects(rule: Rule[Any]) -> str:
    dialects, target, _ = rule.holds_for
    return listed([each.value for each in dialects], "and") + (f" with `{target}`" if target else "")


def _example(label: str, example: Example) -> str:
    named = "" if example.path == Example("").path else f", in `{example.path}`"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", example.shown))])
    return f"{label}{named}:\n\n{fence}{_LANGUAGES.get(PurePath(example.path).suffix, 'cpp')}\n{example.shown}\n{fence}"


def _table(rules: Sequence[Rule[Any]], page: str) -> str:
    rows = ["| Code | Name | Severity | Fix | Reports |", "|---|---|---|---|---|"]
    for rule in rules:
        link = f"[{rule.code}]({page}#{rule.code.lower()}-{rule.name})"
        cells = link, rule.name, rule.severity.value, rule.fix.value if rule.fix else "", rule.summary
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(rows)


def pages() -> dict[str, str]:
    """Each page's text, by file name."""
    texts = {}
    index = [_NOTICE, "# Rules", _INTRODUCTION]
    for prefix, page, title in FAMILIES:
        if rules := [rule for rule in all_rules() if rule.code.startswith(prefix)]:
            index += f"## {prefix}xx: {title}", _table(rules, f"{page}.md")
            entries = (rule_markdown(rule, level=2).rstrip() for rule in rules)
            texts[f"{page}.md"] = "\n\n".join([_NOTICE, f"# {prefix}xx: {title}", _table(rules, ""), *entries]) + "\n"
    return {"README.md": "\n\n".join(index) + "\n", **texts}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages().items():
        (folder / name).write_text(text, "utf-8", newline="\n")
