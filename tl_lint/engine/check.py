"""Checks one document: runs the selected rules, keeps their faults apart, and applies suppression comments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tl_lint.base.errors import describe_fault
from tl_lint.base.findings import Finding
from tl_lint.base.intake import RefusedSource, obstacles
from tl_lint.base.suppression import may_name_rules, suppressions
from tl_lint.base.workspace import Document
from tl_lint.engine.apply import apply_rule
from tl_lint.engine.dependencies import Dependencies
from tl_lint.engine.selection import UNCHECKED_FILE_CODES, Selection
from tl_lint.engine.suppression import Suppressions
from tl_lint.readers.cpp.generated import is_generated
from tl_lint.readers.relevance import may_concern_ascend
from tl_lint.rules import Rule, all_rules, rules_for

FAULT_CODE = "TL000"  # for front ends whose only way to show a fault is as a finding
_COMMENT_CODES = ("TL003", "TL004")  # these run once the others have had their say


class Coverage(NamedTuple):
    full: int = 0  # how many of a file's kernels were checked with nothing unknown
    partial: int = 0
    unreadable: Sequence[str] = ()  # files that the check needed, and could not decode or parse


class Outcome(NamedTuple):
    findings: tuple[Finding, ...] = ()
    faults: tuple[str, ...] = ()  # why the findings may be incomplete; each is a sentence without the file's name
    relevant: bool = True  # false when the text shows that only the file's syntax could be wrong
    dependencies: Dependencies | None = None  # what the result rests on; filled in by `Run`
    baselined: int = 0  # how many findings the baseline took away
    coverage: Coverage = Coverage()


def check_document(document: Document, selection: Selection | None = None, *, parse: bool = True) -> Outcome:
    """With `parse` false, a file that cannot concern Ascend is skipped even if it has a syntax error."""
    selection = selection or Selection.default()
    # Whether a suppression is unused is known only if its rule has had its say, if only as advice.
    names_rules = may_name_rules(document.source)
    candidates = all_rules() if names_rules else rules_for(document, with_advice=bool(selection.advised))
    rules = list(filter(selection.runs, candidates))
    code_rules = [rule for rule in rules if rule.code not in _COMMENT_CODES]
    comment_rules = [rule for rule in rules if rule.code in _COMMENT_CODES]
    relevant = _is_relevant(document, code_rules, names_rules)
    if not relevant and not (parse and (document.is_python or isinstance(document.source, RefusedSource))):
        return Outcome(relevant=False)
    if not relevant or document.model(obstacles):
        code_rules, comment_rules = [rule for rule in code_rules if rule.code in UNCHECKED_FILE_CODES], []

    comments = Suppressions(document.model(suppressions) if relevant or document.model(obstacles) else ())
    findings, faults = _apply(code_rules, document, comments, None if names_rules else selection.advised)
    if findings or names_rules:
        if not faults:
            # A Python file gets TL8xx findings from `--lower` alone, and TL59x findings from `run` alone.
            not_tried = ("TL8", "TL59") if document.is_python else ()
            comments.mark_unused({rule.code for rule in code_rules if not rule.code.startswith(not_tried)})
        comment_findings, comment_faults = _apply(comment_rules, document, comments)
        findings += comment_findings
        faults += comment_faults
    shown = sorted(filter(selection.shows, findings), key=lambda finding: (finding.span[:2], finding.code))
    is_read = relevant and not faults and not document.model(obstacles)
    return Outcome(tuple(shown), tuple(faults), relevant, coverage=_coverage(document) if is_read else Coverage())


def _coverage(document: Document) -> Coverage:
    if not may_concern_ascend(document) and not is_generated(document.source):
        return Coverage()
    from tl_lint.readers.completeness import completeness

    seen = document.model(completeness)
    return Coverage(seen.full, seen.partial, sorted(map(str, document.files_unusable)))


def _is_relevant(document: Document, rules: Sequence[Rule[Any]], names_rules: bool) -> bool:
    """Whether any rule has business here. Each decides that from the text, without parsing, for most files."""
    if isinstance(document.source, RefusedSource) or "\0" in document.source.text:
        text = document.source.text.replace("\0", "")  # in UTF-16, every other byte
        if "tilelang" in text or "tl_templates" in text:
            return True
        if isinstance(document.source, RefusedSource):
            return False
    askers = (rule.subjects for rule in rules if rule.subjects is not obstacles)
    try:
        return may_concern_ascend(document) or names_rules or any(map(document.model, askers))
    except Exception:  # a syntax error or a fault, which the check itself will name
        return True


def _apply(
    rules: Sequence[Rule[Any]], document: Document, comments: Suppressions, advised: frozenset[str] | None = None
) -> tuple[list[Finding], list[str]]:
    """With `advised`, any other rule is spared where it could give only advice."""
    findings: list[Finding] = []
    failed: dict[str, list[str]] = {}  # a fault in a shared model is told once, with every rule that it stopped
    broken_models: dict[object, Exception] = {}
    for rule in rules:
        try:
            if rule.subjects in broken_models:
                raise broken_models[rule.subjects]
            if not rule.is_advice_in or advised is None or rule.code in advised or not rule.is_advice_in(document):
                findings += apply_rule(rule, document, comments)
        except Exception as error:
            if not document.has_model(rule.subjects):
                broken_models[rule.subjects] = error
            failed.setdefault(describe_fault(error), []).append(rule.code)
    return findings, [f"rule {_some_of(codes)} {fault}" for fault, codes in failed.items()]


def _some_of(codes: list[str], most: int = 4) -> str:
    return ", ".join(codes[:most]) + (f" and {len(codes) - most} more" if len(codes) > most else "")
