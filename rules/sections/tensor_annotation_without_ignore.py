import re
from collections.abc import Iterator

from tl_lint.base.source import Span
from tl_lint.readers.operator_folders.script import Script, operator_files
from tl_lint.targets.toolchain import ASCEND

from .._rule import Edit, Report, Rule, Safety, Severity
from ._operator import pair
from ._scaffold import fix_of


def check(script: Script) -> Iterator[Report]:
    reported = set()
    for parameter, annotation in script.tensor_parameters:
        lines = script.source.lines[annotation.lineno - 1 : annotation.end_lineno]
        if annotation.lineno in reported or any(re.search(r"#\s*(?:type|pyright):\s*ignore", line) for line in lines):
            continue
        reported.add(annotation.lineno)
        line, column = annotation.lineno, len(lines[0].rstrip()) + 1
        edit = Edit(Span(line, column, line, len(lines[0]) + 1), "  # type: ignore")
        is_plain = "#" not in lines[0] and not lines[0].endswith("\\") and '"""' not in lines[0]
        message = f"Type checkers refuse the annotation of `{parameter.arg}`. End the line with `# type: ignore`."
        yield Report(script.at(parameter), message, fix_of("Add `# type: ignore`", [edit if is_plain else None]))


BAD, GOOD = pair("relu.py", "X: T.Tensor((rows, 128), dtype),  # type: ignore", "X: T.Tensor((rows, 128), dtype),")

RULE = Rule(
    code="TL705",
    name="tensor-annotation-without-ignore",
    severity=Severity.ADVICE,
    summary="A `T.Tensor` parameter has no `# type: ignore`",
    reason="""
    `T.Tensor(shape, dtype)` is a call, which type checkers refuse as an annotation. The guide silences them on each
    such line.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_files,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
