"""Converts a kernel script into one that runs on the A5 camodel simulator."""

import ast
from collections.abc import Mapping
from pathlib import Path

from tl_lint.base.provenance import Provenance, read_provenance, relative_sources
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.converted_scripts.fingerprint import defined_by, fingerprint
from tl_lint.readers.converted_scripts.neighbours import neighbouring
from tl_lint.readers.tilelang.spelling import describe_arguments

from ..common.delivery import destination, guard_overwrite
from ..common.finish import finish
from ..common.pieces import preamble_of
from ..common.results import Generated, Refusal
from .advice import setting_for, settings_for
from .drafts import best_draft
from .notes import notes_on
from .overrides import with_values
from .selection import Selection

__all__ = ["convert_for_simulator", "parse_setting", "regenerate_simulator_script"]

_DOCSTRING = '''"""Runs the kernel `{name}` on the A5 camodel simulator. It needs CANN and tilelang-ascend, and no NPU.

{verdict}
"""
'''
_VERIFIED = "The exit status is 0 only if the kernel's output agrees with the reference."
_UNVERIFIED = "There is no reference: the kernel runs, and its output is not verified."


def convert_for_simulator(
    document: Document,
    *,
    kernel: str | None = None,
    case: str | None = None,
    values: Mapping[str, object] | None = None,
    output: Path | None = None,
    force: bool = False,
) -> Generated:
    """The text of `<name>_sim.py`. Nothing is written, and the script is not executed. Raises Refusal."""
    values = dict(values or {})
    path = destination(document.path.with_name(f"{document.path.stem}_sim.py"), output)
    header = read_provenance(document.source.text)
    if header and header.command == "sim":
        raise Refusal(f"this is already a simulator script; convert {header.sources[0]}", document.path, header.line)
    selection = Selection(document, kernel, case)
    inputs = list(dict.fromkeys([document.path, *(each.path for each in selection.program.machine.sources)]))
    guard_overwrite(document, path, "sim", force, inputs, is_named=path == output)
    if values:
        selection = with_values(selection, kernel, values)
    _require_work(selection)
    draft = best_draft(selection, values)
    docstring = _DOCSTRING.format(name=selection.kernel.name, verdict=_VERIFIED if draft.reference else _UNVERIFIED)
    licence = "" if header else preamble_of(document.source)  # a merged example's header is not this file's
    body = f"{licence}\n\n{docstring}\n{draft.body}"
    _require_same_kernel(selection, SourceFile(path, body))
    options = [
        *(["--kernel", kernel] if kernel else []),
        *(["--case", case] if case is not None else []),
        *(word for each in values.items() for word in ("--set", f"{each[0]}={each[1]!r}")),
    ]
    text, remarks = finish(body, Provenance("sim", relative_sources([document.path], path), tuple(options)), path)
    return Generated(path, text, (*notes_on(selection, draft), *remarks))


def parse_setting(text: str) -> tuple[str, object]:
    """`NAME=VALUE`, where the value is a Python literal, or else a string. Raises ValueError."""
    name, equals, written = text.partition("=")
    if not equals or not name.strip().isidentifier() or not written.strip():
        raise ValueError(f"expected NAME=VALUE, such as M=128, not {text!r}")
    try:
        return name.strip(), ast.literal_eval(written.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return name.strip(), written


def regenerate_simulator_script(generated: Document) -> Generated:
    """What `tl-lint sim` would write in place of this file, with the options in its header. Raises Refusal."""
    header = read_provenance(generated.source.text)
    source = header and generated.python_neighbour(header.source_paths(generated.path)[0])
    if not header or not source:
        raise Refusal("its source cannot be read", generated.path, 1)
    pairs = list(zip(header.options[::2], header.options[1::2], strict=False))
    try:
        values = dict(parse_setting(word) for flag, word in pairs if flag == "--set")
    except ValueError as error:
        raise Refusal(f"its header is damaged: {error}", generated.path, header.line) from None
    with neighbouring(generated, source) as document:
        kernel, case = map(dict(pairs).get, ("--kernel", "--case"))
        return convert_for_simulator(
            document, kernel=kernel, case=case, values=values, output=generated.path, force=True
        )


def _require_work(selection: Selection) -> None:
    kernel = selection.kernel
    empty = [each for each in kernel.tensors if any(isinstance(size, int) and size <= 0 for size in each.shape or ())]
    if empty:
        small = [name for name, value in kernel.arguments.items() if type(value) is int and value <= 0]
        flag = "--set with a larger size" + f", as in {settings_for(small)}" * bool(small)
        raise Refusal.at(empty[0].site, f"`{empty[0].name}` would have the shape {empty[0].shape}", flag)
    if kernel.launch and any(isinstance(size, int) and size <= 0 for size in kernel.grid):
        raise Refusal.at(
            kernel.launch.site,
            f"`{kernel.name}` would run no blocks{describe_arguments(kernel)}",
            setting_for("for the block sizes too", selection.specialisation),
        )


def _require_same_kernel(selection: Selection, script: SourceFile) -> None:
    """Traces the new `make_kernel()` as a check on the conversion itself."""
    made = defined_by(Document(script, selection.document.settings), "make_kernel")
    if made is None or fingerprint(made) != fingerprint(selection.kernel):
        reason = f"`{selection.kernel.name}` depends on state that `make_kernel()` cannot reproduce"
        flag = setting_for("for what the script works out as it runs", selection.specialisation)
        raise Refusal.at(selection.kernel.site, reason, flag)
