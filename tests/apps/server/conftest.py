import re

import pytest

from tl_lint.apps.benchmark.client import Client

CAPABLE = {
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]}},
    "textDocument": {
        "codeAction": {
            "dataSupport": True,
            "disabledSupport": True,
            "resolveSupport": {"properties": ["edit", "command"]},
        },
        "hover": {"contentFormat": ["markdown", "plaintext"]},
    },
}


def applied(text, edits):
    """What a UTF-16 editor makes of text edits."""
    data = text.encode("utf-16-le")
    starts = [0, *(len(text[: end.end()].encode("utf-16-le")) for end in re.finditer(r"\r\n|\r|\n", text)), len(data)]
    spans = [
        [starts[at["line"]] + 2 * at["character"] for at in map(edit["range"].get, ("start", "end"))] for edit in edits
    ]
    for (start, stop), edit in sorted(zip(spans, edits, strict=True), key=lambda pair: pair[0])[::-1]:
        data = data[:start] + edit["newText"].encode("utf-16-le") + data[stop:]
    return data.decode("utf-16-le")


class Editor(Client):
    def show(self, path, text=None):
        """Opens a file, and returns its diagnostics."""
        self.open(path, path.read_bytes().decode() if text is None else text)
        return self.published(path)["diagnostics"]

    def next_codes(self, path):
        return [diagnostic["code"] for diagnostic in self.published(path)["diagnostics"]]

    def actions(self, path, line=0, **context):
        at = {"line": line, "character": 0}
        found = self.request(
            "textDocument/codeAction",
            {
                "textDocument": {"uri": path.as_uri()},
                "range": {"start": at, "end": at},
                "context": {"diagnostics": [], **context},
            },
        )
        return {action["title"]: action for action in found}

    def hover(self, path, line, character):
        position = {"line": line, "character": character}
        found = self.request("textDocument/hover", {"textDocument": {"uri": path.as_uri()}, "position": position})
        return found and found["contents"]["value"]

    def message(self):
        return self.wait_for(lambda sent: sent.get("method") == "window/showMessage")["params"]["message"]


@pytest.fixture(scope="package")
def editor(tmp_path_factory):
    """One server for all tests, each of which works in a folder of its own."""
    client = Editor(tmp_path_factory.mktemp("root"), capabilities=CAPABLE)
    yield client
    errors = [sent for sent in client.unclaimed if "Error in server" in str(sent)]
    assert (client.close(), errors) == (0, [])
