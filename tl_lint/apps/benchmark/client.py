"""A small language client that talks to `tl-lint server` over its pipes, as an editor does."""

import json
import subprocess
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any

Json = dict[str, Any]

_TIMEOUT_SECONDS = 120


class Client:
    def __init__(self, folder: Path, *arguments: str, **initialize: Any) -> None:
        command = [sys.executable, "-m", "tl_lint", "server", *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder)
        self.unclaimed: list[Json] = []
        self._incoming: Queue[Json | None] = Queue()
        self._numbers = count(1)
        Thread(target=self._read, daemon=True).start()
        parameters = {"processId": None, "rootUri": folder.as_uri(), "capabilities": {}, **initialize}
        self.capabilities = self.request("initialize", parameters)["capabilities"]
        self.notify("initialized", {})

    def notify(self, method: str, parameters: Json | None = None, **fields: Any) -> None:
        assert self.process.stdin
        message = {"jsonrpc": "2.0", "method": method, **fields} | (
            {} if parameters is None else {"params": parameters}
        )
        body = json.dumps(message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method: str, parameters: Json | None = None) -> Any:
        number = next(self._numbers)
        self.notify(method, parameters, id=number)
        response = self.wait_for(lambda message: message.get("id") == number and "method" not in message)
        if "error" in response:
            raise RuntimeError(response["error"])
        return response["result"]

    def wait_for(self, is_wanted: Callable[[Json], bool]) -> Json:
        while not (wanted := next(filter(is_wanted, self.unclaimed), None)):
            message = self._incoming.get(timeout=_TIMEOUT_SECONDS)
            if message is None:
                raise ConnectionError("the language server stopped")
            self.unclaimed.append(message)
        self.unclaimed.remove(wanted)
        return wanted

    def open(self, path: Path, text: str) -> None:
        item = {"uri": path.as_uri(), "languageId": "python", "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, path: Path, text: str) -> int:
        """Returns the new version."""
        version = next(self._numbers)
        item = {"uri": path.as_uri(), "version": version}
        self.notify("textDocument/didChange", {"textDocument": item, "contentChanges": [{"text": text}]})
        return version

    def published(self, path: Path) -> Json:
        """The next diagnostics for a file, with their version."""
        method, uri = "textDocument/publishDiagnostics", path.as_uri()
        return dict(self.wait_for(lambda sent: sent.get("method") == method and sent["params"]["uri"] == uri)["params"])

    def close(self) -> int:
        """Returns the server's exit status."""
        with self.process:
            try:
                self.request("shutdown")
                self.notify("exit")
                return self.process.wait(_TIMEOUT_SECONDS)
            finally:
                self.process.kill()

    def _read(self) -> None:
        assert self.process.stdout
        length = 0
        try:
            for line in self.process.stdout:
                if line.startswith(b"Content-Length:"):
                    length = int(line.partition(b":")[2])
                elif not line.strip():
                    self._incoming.put(json.loads(self.process.stdout.read(length)))
        except ValueError:
            pass  # closed by `close`
        self._incoming.put(None)
