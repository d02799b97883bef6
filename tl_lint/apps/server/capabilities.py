"""What the client said that it can do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types


class Capabilities(NamedTuple):
    resolves: frozenset[str]  # the properties of an action that it asks for once the action is picked
    disables_actions: bool
    creates_files: bool
    shows_markdown: bool  # in a hover
    completes_in_markdown: bool
    signs_in_markdown: bool
    takes_label_offsets: bool
    refreshes_hints: bool
    refreshes_lenses: bool

    @classmethod
    def of(cls, client: types.ClientCapabilities) -> Capabilities:
        documents = client.text_document or types.TextDocumentClientCapabilities()
        actions = documents.code_action or types.CodeActionClientCapabilities()
        workspace = client.workspace or types.WorkspaceClientCapabilities()
        edits = workspace.workspace_edit or types.WorkspaceEditClientCapabilities()
        item = documents.completion and documents.completion.completion_item
        signature = documents.signature_help and documents.signature_help.signature_information
        parameter = signature and signature.parameter_information
        # An action that waits is known again by its data.
        resolves = actions.resolve_support.properties if actions.resolve_support and actions.data_support else ()
        return cls(
            resolves=frozenset(resolves),
            disables_actions=bool(actions.disabled_support),
            creates_files=types.ResourceOperationKind.Create in (edits.resource_operations or ()),
            shows_markdown=_has_markdown(documents.hover.content_format if documents.hover else None),
            completes_in_markdown=_has_markdown(item.documentation_format if item else None),
            signs_in_markdown=_has_markdown(signature.documentation_format if signature else None),
            takes_label_offsets=bool(parameter and parameter.label_offset_support),
            refreshes_hints=bool(workspace.inlay_hint and workspace.inlay_hint.refresh_support),
            refreshes_lenses=bool(workspace.code_lens and workspace.code_lens.refresh_support),
        )


def _has_markdown(formats: Sequence[types.MarkupKind] | None) -> bool:
    return types.MarkupKind.Markdown in (formats or ())
