"""Code actions that create a file: the simulator conversion and the example merge."""

from lsprotocol import types

from tl_lint import fixers
from tl_lint.apps.server.capabilities import Capabilities
from tl_lint.apps.server.diagnostics import View
from tl_lint.apps.server.session import Conversion
from tl_lint.base.errors import describe_fault
from tl_lint.base.intake import obstacles
from tl_lint.engine.dependencies import Dependencies, Observer
from tl_lint.engine.run import Run
from tl_lint.readers.relevance import may_concern_ascend

SHOW_MESSAGE = "tl-lint.showMessage"

_SIM, _MERGE = "refactor.tl-lint.sim", "refactor.tl-lint.merge"
TITLES = {_SIM: "Convert for the A5 simulator", _MERGE: "Merge into example"}


def are_offered(view: View) -> bool:
    document = view.checked.document
    is_saved_somewhere = view.uri_of(view.path).startswith("file:")
    return (
        is_saved_somewhere
        and view.checked.outcome.relevant
        and not document.model(obstacles)
        and may_concern_ascend(document)
    )


def fill_in(action: types.CodeAction, view: View, run: Run, client: Capabilities) -> None:
    """Gives the action its edit, or else the reason for refusing."""
    kind = str(action.kind)
    result = _converted(kind, view, run)
    if not isinstance(result, str) and not run.workspace.is_file(result.path) and not client.creates_files:
        result = f"This editor cannot create {result.path.name}; run `tl-lint {kind.rpartition('.')[2]}`"
    if isinstance(result, str):
        # The command is for editors that list a disabled action like any other.
        action.disabled = types.CodeActionDisabled(result) if client.disables_actions else None
        action.command = types.Command(action.title, SHOW_MESSAGE, arguments=[result])
        return
    uri = view.uri_of(result.path)
    if run.workspace.is_file(result.path):
        replacement = view.positions_in(result.path, run.workspace).replacement(result.text)
        action.edit = types.WorkspaceEdit(changes={uri: [replacement]})
    else:
        # The range takes in the new file's one empty line, which Neovim would otherwise keep at the end.
        text = types.TextEdit(types.Range(types.Position(0, 0), types.Position(1, 0)), result.text)
        fill = types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri, None), [text])
        action.edit = types.WorkspaceEdit(document_changes=[types.CreateFile(uri), fill])
    message = "\n".join([f"Generated {result.path.name}.", *result.notes])
    action.command = types.Command(action.title, SHOW_MESSAGE, arguments=[message])


def _converted(kind: str, view: View, run: Run) -> fixers.Generated | str:
    earlier = view.checked.conversions.get(kind)
    if earlier and Observer(run.workspace).is_current(earlier.dependencies):
        return earlier.result
    document = run.document(view.checked.document.source)
    result: fixers.Generated | str
    try:
        result = fixers.convert_for_simulator(document) if kind == _SIM else fixers.merge_into_example(document)
    except fixers.Refusal as refusal:
        place = f"{refusal.path.name}:{refusal.line}: " if refusal.path and refusal.line else ""
        advice = f" (run `tl-lint {kind.rpartition('.')[2]}` with {refusal.flag})" if refusal.flag else ""
        result = f"{place}{refusal.reason}{advice}"
    except Exception as error:  # the quick fixes in the same answer must not be lost
        result = f"The conversion {describe_fault(error)}"
    view.checked.conversions[kind] = Conversion(result, Dependencies.of(document))
    return result
