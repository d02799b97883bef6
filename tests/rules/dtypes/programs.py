"""Small programs for the dtype and semantics rules. In a body, `#! TL301` marks each line that must be reported."""

import re
from textwrap import dedent, indent

from tests.harness import document_of, findings
from tl_lint.engine.apply import apply_rule
from tl_lint.engine.editing import apply_edits, edits_of
from tl_lint.rules import all_rules

FLOATS = 'X: T.Tensor((64, 128), "float32"), Y: T.Tensor((64, 128), "float32")'
MATRICES = 'A: T.Tensor((256, 256), "float16"), C: T.Tensor((256, 256), "float32")'
OWN_RULES = [rule for rule in all_rules() if rule.code.startswith("TL3") or "TL500" <= rule.code < "TL540"]

_PROGRAM = """\
import tilelang
import tilelang.language as T
{before}

@tilelang.jit({options})
def build({signature}):
    @T.prim_func
    def main({parameters}):
        with {launch}:
{body}

    return main


{after}
"""


def program(
    body,
    *,
    parameters=FLOATS,
    options="",
    launch="T.Kernel(2, is_npu=True) as (cid, vid)",
    signature="",
    before="",
    after="kernel = build()",
):
    lines = "\n".join(dedent(part).strip("\n") for part in ([body] if isinstance(body, str) else body))
    fields = {"parameters": parameters, "options": options, "launch": launch, "signature": signature}
    return _PROGRAM.format(**fields, body=indent(lines, " " * 12), before=dedent(before), after=dedent(after))


def reported(text, only="TL", **settings):
    """Lines and codes. Leaves out `unused-parameter` unless asked, since snippets seldom use all of theirs."""
    document = document_of(text, **settings)
    rules = [rule for rule in OWN_RULES if rule.code.startswith(only) and (rule.code != "TL532" or only == "TL532")]
    return sorted((found.span.line, found.code) for rule in rules for found in apply_rule(rule, document))


def assert_marked(text, only="TL", **settings):
    lines = enumerate(text.split("\n"), 1)
    marked = [(number, code) for number, line in lines for code in re.findall(r"TL\d+", line.partition("#!")[2])]
    assert reported(text, only, **settings) == sorted(marked)


def only(code, text, **settings):
    (finding,) = findings(code, text, **settings)
    return finding


def fixed(code, text):
    """The text with the rule's fixes, which must leave it nothing to report."""
    found = findings(code, text)
    assert found
    result = apply_edits(text, edits_of(found))
    assert findings(code, result) == []
    return result
