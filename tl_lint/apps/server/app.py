"""The protocol's handlers."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from tl_lint.apps.server import actions, completion, conversions, memory
from tl_lint.apps.server.capabilities import Capabilities
from tl_lint.apps.server.diagnostics import View
from tl_lint.apps.server.hover import hover
from tl_lint.apps.server.positions import Positions
from tl_lint.apps.server.reading import Reading
from tl_lint.apps.server.session import Session
from tl_lint.base.intake import is_checked_kind
from tl_lint.base.source import digest
from tl_lint.base.version import VERSION
from tl_lint.engine.config import Overrides, absolute

_DEBOUNCE_MILLISECONDS = 150
_POLL_SECONDS = 1.0
_SUFFIXES = {"python": ".py", "cpp": ".cpp", "c": ".c"}
_KINDS = [actions.QUICK_FIX, actions.FIX_ALL, *conversions.TITLES]


class Server(LanguageServer):
    def __init__(self, overrides: Overrides) -> None:
        super().__init__("tl-lint", VERSION, types.TextDocumentSyncKind.Full)
        self.session = Session(overrides)
        self.debounce_seconds = _DEBOUNCE_MILLISECONDS / 1000
        self.was_shut_down = False
        self.paths: dict[str, Path] = {}  # of the open documents that are checked, by URI
        self._pending: asyncio.TimerHandle | None = None

    @property
    def client(self) -> Capabilities:
        return Capabilities.of(self.client_capabilities)

    def view(self, uri: str) -> View | None:
        """Of the text as it is now, even while a check is being held back."""
        if self._pending:
            self.publish()
        path = self.paths.get(uri)
        if path is None or path not in self.session.checked:
            return None
        uris = {path: uri for uri, path in self.paths.items()}
        return View(self.session.checked[path], self.workspace.position_codec, uris)

    def reading(self, uri: str) -> tuple[Reading, Positions] | None:
        path = self.paths.get(uri)
        reading = path and self.session.reading(path)
        if not path or not reading:
            return None
        return reading, Positions(self.session.texts[path], self.workspace.position_codec)

    def publish_soon(self) -> None:
        if self._pending:
            self._pending.cancel()
        self._pending = asyncio.get_running_loop().call_later(self.debounce_seconds, self.publish)

    def publish(self, saved_uri: str | None = None) -> None:
        if self._pending:
            self._pending.cancel()
            self._pending = None
        unedited = set(self.session.checked)
        changed = self.session.refresh()
        if not unedited.isdisjoint(changed):  # the client asks again by itself only about the file that it changed
            self._refresh_figures()
        for uri, path in self.paths.items():
            if (path in changed or uri == saved_uri) and (view := self.view(uri)):
                version = self.workspace.get_text_document(uri).version
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, view.diagnostics(), version))

    def _refresh_figures(self) -> None:
        if self.client.refreshes_hints:
            self.workspace_inlay_hint_refresh(None)
        if self.client.refreshes_lenses:
            self.workspace_code_lens_refresh(None)

    def poll(self) -> None:
        """Few editors report changes to files that are not open, so the server looks for itself."""
        if not self.was_shut_down:
            asyncio.get_running_loop().call_later(_POLL_SECONDS, self.poll)
            if not self._pending and self.session.has_disk_changed():
                self.publish()


def _initialize(server: Server, params: types.InitializeParams) -> None:
    options = params.initialization_options
    milliseconds = options.get("debounceMilliseconds") if isinstance(options, dict) else None
    if isinstance(milliseconds, int | float):
        server.debounce_seconds = milliseconds / 1000
    server.poll()


def _shutdown(server: Server, params: None) -> None:
    server.was_shut_down = True


def _opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    path = absolute(to_fs_path(item.uri) or f"untitled-{digest(item.uri)[:8]}")
    if not path.suffix and item.language_id in _SUFFIXES:
        path = path.with_name(path.name + _SUFFIXES[item.language_id])
    if is_checked_kind(path.name):
        server.paths[item.uri] = path
        server.session.texts[path] = item.text
        server.publish(item.uri)


def _changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    if path := server.paths.get(uri):
        server.session.edit(path, server.workspace.get_text_document(uri).source)
        server.publish_soon()


def _saved(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    server.publish(params.text_document.uri)


def _closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    if path := server.paths.pop(uri, None):
        server.session.texts.pop(path, None)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        server.publish()


def _surroundings_changed(server: Server, params: object) -> None:
    server.publish()


def _code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, only = params.text_document.uri, params.context.only
    view = server.view(uri)
    if view is None:
        return []
    kinds = [kind for kind in _KINDS if not only or any(f"{kind}.".startswith(f"{wanted}.") for wanted in only)]
    offered = list(actions.quick_fixes(view, params.range)) if actions.QUICK_FIX in kinds else []
    titles = {actions.FIX_ALL: "Fix all safe tl-lint findings"} if actions.has_safe_fixes(view) else {}
    titles |= conversions.TITLES if conversions.are_offered(view) else {}
    slow = [types.CodeAction(title, kind, data={"uri": uri}) for kind, title in titles.items() if kind in kinds]
    # Editors ask each time the cursor moves. The work then waits until an action is picked.
    can_wait = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic and "edit" in server.client.resolves
    return offered + (slow if can_wait else [_resolved(server, action) for action in slow])


def _resolved(server: Server, action: types.CodeAction) -> types.CodeAction:
    view = server.view(action.data["uri"]) if isinstance(action.data, dict) else None
    action.data = None
    if view and action.kind == actions.FIX_ALL:
        action.edit = actions.fix_all_edit(view, server.session.run())
    elif view and action.kind in conversions.TITLES:
        conversions.fill_in(action, view, server.session.run(), server.client)
    return action


def _resolve(server: Server, action: types.CodeAction) -> types.CodeAction:
    was_waiting = action.data is not None
    action = _resolved(server, action)
    # It is already picked. Not every editor looks at a refusal again, or takes a command that comes this late.
    if was_waiting and action.command and (not action.edit or "command" not in server.client.resolves):
        kind = types.MessageType.Info if action.edit else types.MessageType.Warning
        server.window_show_message(types.ShowMessageParams(kind, "".join(map(str, action.command.arguments or ()))))
        action.command = None
    return action


def _show_message(server: Server, message: str) -> None:
    server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))


def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    found = server.reading(params.text_document.uri)
    return hover(*found, params.position, server.client.shows_markdown) if found else None


def _completion(server: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    if found := server.reading(params.text_document.uri):
        return completion.completions(found[0], *found[1].point(params.position), server.client)
    return []


def _signature_help(server: Server, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    if found := server.reading(params.text_document.uri):
        return completion.signature_help(found[0], *found[1].point(params.position), server.client)
    return None


def _inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    found = server.reading(params.text_document.uri)
    return memory.inlay_hints(*found, params.range) if found else []


def _code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    found = server.reading(params.text_document.uri)
    return memory.code_lenses(*found) if found else []


def create_server(overrides: Overrides) -> Server:
    server = Server(overrides)
    handlers: dict[str, Callable[..., Any]] = {
        types.INITIALIZE: _initialize,
        types.SHUTDOWN: _shutdown,
        types.TEXT_DOCUMENT_DID_OPEN: _opened,
        types.TEXT_DOCUMENT_DID_CHANGE: _changed,
        types.TEXT_DOCUMENT_DID_SAVE: _saved,
        types.TEXT_DOCUMENT_DID_CLOSE: _closed,
        types.WORKSPACE_DID_CHANGE_WATCHED_FILES: _surroundings_changed,
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: _surroundings_changed,
        types.CODE_ACTION_RESOLVE: _resolve,
        types.TEXT_DOCUMENT_HOVER: _hover,
        types.TEXT_DOCUMENT_CODE_ACTION: _code_actions,
        types.TEXT_DOCUMENT_COMPLETION: _completion,
        types.TEXT_DOCUMENT_SIGNATURE_HELP: _signature_help,
        types.TEXT_DOCUMENT_INLAY_HINT: _inlay_hints,
        types.TEXT_DOCUMENT_CODE_LENS: _code_lenses,
    }
    options = {
        types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(_KINDS, resolve_provider=True),
        types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions(trigger_characters=[".", '"', "'"]),
        types.TEXT_DOCUMENT_SIGNATURE_HELP: types.SignatureHelpOptions(["(", ","], ["="]),
    }
    for method, handler in handlers.items():
        server.feature(method, options.get(method))(handler)
    server.command(conversions.SHOW_MESSAGE)(_show_message)
    return server
