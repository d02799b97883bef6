"""Merges `{op}.py` and `test_{op}.py` into `example_{op}.py`."""

from pathlib import Path

from tl_lint.base.provenance import Provenance, read_provenance, relative_sources
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python.imports import Importer
from tl_lint.readers.converted_scripts.neighbours import neighbouring
from tl_lint.readers.operator_folders.layout import Role

from ..common.delivery import destination, guard_overwrite
from ..common.finish import finish
from ..common.results import Generated, Refusal
from .assembly import assemble
from .cases import find_cases
from .choice import choose
from .inline_check import text_of
from .loop import Loop
from .pairs import operator_name, operator_of, pair_of
from .suite import Suite

__all__ = ["merge_into_example", "operator_of", "regenerate_example"]


def merge_into_example(
    document: Document, l0: str | None = None, l1: str | None = None, output: Path | None = None, force: bool = False
) -> Generated:
    """The example for either file of a pair. Nothing is written. Raises Refusal.

    `l0` and `l1` choose a case by name or position. Without `force`, a file at `output` must be an unedited example.
    """
    name = operator_name(document.path)
    operator, test = (_parsed(document, each) for each in pair_of(document))
    path = destination(operator.path.with_name(Role.EXAMPLE.file_name(name)), output)
    try:
        suite = Suite(document, test)
        found = find_cases(suite, name)
        choices = choose(suite, found, {"L0": l0, "L1": l1})
        loop = Loop(suite, choices)
        example = assemble(suite, operator, name, loop, choices, found.setup)
    except RecursionError:
        raise Refusal("the test is nested too deeply to merge", test.path, 1) from None
    inputs = [source.path for source in example.sources]
    guard_overwrite(
        document, path, "merge", force, [*inputs, *Importer.of(suite.machine).modules], is_named=path == output
    )
    options = [word for flag, value in (("--l0", l0), ("--l1", l1)) if value is not None for word in (flag, value)]
    text, remarks = finish(example.text, Provenance("merge", relative_sources(inputs, path), tuple(options)), path)

    notes = [f"{choice.label}: {choice.name} ({choice.reason})" for choice in choices]
    if len(choices) == 1:
        notes.append("Only one case was found.")
    for check in loop.checks:
        notes.append(f"Check of `{text_of(check.actual)}`: {' / '.join(map(str, dict.fromkeys(check.limits)))}")
    for line in sorted({statement.lineno for statement in loop.unrecognised}):
        notes.append(f"The comparison at {test.path.name}:{line} is not a two-gate check, so it is kept as written.")
    notes += [f"`{old}` of {test.path.name} is `{new}` here." for old, new in example.renamed.items() if "." not in old]
    return Generated(path, text, tuple(dict.fromkeys([*notes, *remarks])))


def regenerate_example(document: Document) -> Generated:
    """What the command that wrote this example would write now, whether or not it was edited. Raises Refusal."""
    header = read_provenance(document.source.text)
    if header is None or header.command != "merge" or len(header.sources) < 2:
        raise Refusal(f"`tl-lint merge` did not write {document.path.name}", document.path, 1)
    test = _parsed(document, header.source_paths(document.path)[1])
    options = dict(zip(header.options[::2], header.options[1::2], strict=False))
    with neighbouring(document, test) as origin:
        return merge_into_example(origin, options.get("--l0"), options.get("--l1"), document.path, force=True)


def _parsed(document: Document, path: Path) -> SourceFile:
    source = document.neighbour(path)
    if source is None:
        raise Refusal(f"{path.name} cannot be read", path, 1)
    try:
        _ = source.tree
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Refusal(f"syntax error: {getattr(error, 'msg', error)}", path, getattr(error, "lineno", 1)) from None
    return source
