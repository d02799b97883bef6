"""What the client said that it can do."""

from __future__ import annotations

from typing import NamedTuple

from lsprotocol import types


class Capabilities(NamedTuple):
    resolves: frozenset[str]  # the properties of an action that it asks for once the action is picked
    disables_actions: bool
    creates_files: bool
    shows_markdown: bool

    @classmethod
    def of(cls, client: types.ClientCapabilities) -> Capabilities:
        documents = client.text_document or types.TextDocumentClientCapabilities()
        actions = documents.code_action or types.CodeActionClientCapabilities()
        edits = (client.workspace and client.workspace.workspace_edit) or types.WorkspaceEditClientCapabilities()
        formats = documents.hover and documents.hover.content_format
        # An action that waits is known again by its data.
        resolves = actions.resolve_support.properties if actions.resolve_support and actions.data_support else ()
        return cls(
            resolves=frozenset(resolves),
            disables_actions=bool(actions.disabled_support),
            creates_files=types.ResourceOperationKind.Create in (edits.resource_operations or ()),
            shows_markdown=types.MarkupKind.Markdown in (formats or ()),
        )
