"""The `T.*` API that calls are held to: the built-in table, a configured tilelang, or the surrounding checkout."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tl_lint.base.compiler_version import Version
from tl_lint.base.wording import counted
from tl_lint.base.workspace import Document
from tl_lint.ir.calls import Call
from tl_lint.python.expressions import SPREAD_KEYWORD, has_spread
from tl_lint.readers.tilelang.installation import configured_language, surrounding_language
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.fork import SIGNATURES, exports
from tl_lint.targets.operations import Signature

if TYPE_CHECKING:
    from tl_lint.readers.tilelang.api_reader import Names

_BUILT_IN: Names = {**dict.fromkeys(exports.FROM_TILELANG | exports.LATER), **SIGNATURES}


class Api:
    """A configured API replaces the table. A surrounding checkout only adds to it, and is read only on a miss."""

    def __init__(self, document: Document) -> None:
        self.document = document
        read = self._read(configured_language(document))
        self.is_configured = bool(read)
        self.names: Names = read or _BUILT_IN
        self.label = "the tilelang at `tilelang-path`" if read else "tilelang-ascend 0.1.4"

    def _read(self, folder: Path | None) -> Names:
        if folder is None:
            return {}
        from tl_lint.readers.tilelang.api_reader import read_api

        return read_api(self.document, folder) or {}

    @cached_property
    def _of_checkout(self) -> Names:
        return {} if self.is_configured else self._read(surrounding_language(self.document))

    def has(self, name: str) -> bool:
        """`name` follows `T.`. Members of what the module exports, as in `axis.remap`, are taken on trust."""
        if name in self.names:
            return True
        head, _, member = name.partition(".")
        name = f"tile.{member.partition('.')[0]}" if head == "tile" and member else head
        if name in self.names or name in exports.FROM_TVM or exports.VECTOR_TYPE.fullmatch(name):
            return True
        is_experimental = name.endswith(exports.EXPERIMENTAL_SUFFIX) and not self.is_configured
        return is_experimental or name in self._of_checkout

    def refusal(self, name: str, call: Call) -> tuple[Signature, str] | None:
        """The signature that does not take the call, and why."""
        signature = self.names.get(name)
        reason = signature and _mismatch(signature, call)
        if not signature or not reason:
            return None
        if name in self._of_checkout:
            own = self._of_checkout[name]
            if own is None or not _mismatch(own, call):
                return None
        return signature, reason

    def refusals(self, kernel: TracedKernel) -> Iterator[tuple[Call, Signature, str]]:
        """The built-in `range` is held to `T.serial`."""
        for call in kernel.calls:
            if refusal := self.refusal("serial" if call.name == "range" else call.name, call):
                yield call, *refusal


class Api950(Api):
    """Only the built-in table: `tilelang-path` names a tilelang-ascend."""

    def __init__(self, document: Document) -> None:
        from tl_lint.targets import mainline
        from tl_lint.targets.mainline.exports import NAMES

        self.document, self.is_configured, self.label = document, False, "TileLang 0.1.16"
        self.names = {**dict.fromkeys(NAMES), **mainline.SIGNATURES}
        self._of_checkout = {}

    def has(self, name: str) -> bool:
        head = name.partition(".")[0]
        return (name if head in ("simd", "vmi") else head) in self.names or bool(re.fullmatch(r"\w+x\d+", head))


def api_of(kernel: TracedKernel) -> Api:
    return kernel.document.model(Api950 if kernel.toolchain.is_950 else Api)


def has_known_api(kernel: TracedKernel) -> bool:
    """False for a kernel that is built for the 950 with the names of the CUDA dialect."""
    return not kernel.toolchain.is_950 or "tilelang.ascend" in kernel.site.source.text


def mended_in(call: Call, signature: Signature) -> Version | None:
    """The version that takes a call which 0.1.4 refuses, because a parameter has become optional."""
    for name, version in signature.optional_since.items():
        if not _mismatch(signature._replace(required=tuple(each for each in signature.required if each != name)), call):
            return version
    return None


def _mismatch(signature: Signature, call: Call) -> str | None:
    count, positional = len(call.args), signature.positional
    if not call.keywords and len(signature.required) <= count <= len(positional) and not signature.keyword_only:
        return None
    for keyword in call.keywords:
        if keyword in positional[:count] and not has_spread(call.args):
            return f"gets `{keyword}` twice"
        is_known = keyword in positional or keyword in signature.keyword_only or keyword == SPREAD_KEYWORD
        if not is_known and not signature.takes_any_keyword:
            return f"has no parameter `{keyword}`"
    if has_spread(call.args):
        return None
    if count > len(positional) and not signature.takes_any_positional:
        most = len([each for each in positional if each not in signature.later])
        limit = f"at most {most}" if most else "none"
        return f"gets {counted(count, 'positional argument')}, but takes {limit}"
    missing = [each for each in signature.required if each not in positional[:count] and each not in call.keywords]
    if missing and SPREAD_KEYWORD not in call.keywords:
        return f"is missing {' and '.join(f'`{each}`' for each in missing)}"
    return None
