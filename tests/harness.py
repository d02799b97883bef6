"""Runs single rules and models on snippets, with no configuration or suppression in between."""

from pathlib import Path

from tl_lint.base.settings import Settings
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.apply import apply_rule
from tl_lint.rules import Example, all_rules, rules_for

SAMPLES = Path(__file__).parent / "samples"
UNSAVED_ROOT = Path("/unsaved/project")


def document_of(subject, **settings):
    """A document for a text, an `Example` (kept in memory with its neighbours) or a `Path`."""
    if isinstance(subject, Path):
        workspace, path = Workspace(), subject
    else:
        example = Example(subject) if isinstance(subject, str) else subject
        workspace = Workspace({UNSAVED_ROOT / name: text for name, text in example.files.items()})
        path = UNSAVED_ROOT / example.path
    return Document(workspace.read(path), Settings(**settings), workspace)


def findings(prefix, subject, **settings):
    """What the rules whose codes start with `prefix` report, advice included."""
    document = document_of(subject, **settings)
    rules = [rule for rule in all_rules() if rule.code.startswith(prefix)]
    assert rules, f"no rule has the prefix {prefix}"
    found = [finding for rule in rules for finding in apply_rule(rule, document)]
    assert {each.code for each in found} <= {rule.code for rule in rules_for(document)}, "`may_apply` is too strict"
    return found


def by_rule(table):
    """The rows for `parametrize` of a table that lists cases under the rule that they are about."""
    return [(code, case) for code, cases in table.items() for case in cases]
