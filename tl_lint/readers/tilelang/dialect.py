"""Tells apart the four dialects that import as `tilelang`."""

from __future__ import annotations

import re

from tl_lint.ir.kernel import Dialect, Kernel
from tl_lint.python.operators import truth

_MAINLINE_950 = re.compile(r"alloc_l(1|0a|0b|0c)|MixedKernel|Cube|Vector|Sim[td]VF|dual_copy|ascend_(?!copy$)\w+")
_NPUIR = re.compile(
    r"npuir_\w+|v(add|sub|mul|div|exp|cast|brc|max|min|ln|sqrt|rsqrt|abs|relu|rec|cmp|select|sigmoid)"
    r"|load_nd2nz|store_fixpipe|rs|sync_block_(set|wait)"
)
_FORK = re.compile(r"tile\.\w+|gemm_v0|barrier_all|(set|wait)_cross_flag")
_NPUIR_KEYWORDS = {"gemm": "initC", "copy": "size"}


def dialect_of(kernel: Kernel, imports_ascend_950: bool) -> Dialect:
    names = kernel.call_names
    target = kernel.options.given.get("target")
    keys = kernel.options.pass_configs or {}
    is_npu = kernel.launch is not None and truth(kernel.launch.keywords.get("is_npu", False)) is not False
    scopes = {section.name for section in kernel.sections}
    # A misspelt name in a kernel that is plainly the fork's is a fault to report, not another dialect.
    is_fork = any(map(_FORK.fullmatch, names)) or target == "ascendc" or any("tl.ascend_" in key for key in keys)
    if imports_ascend_950 or target == "ascend" or (not is_npu and any(map(_MAINLINE_950.fullmatch, names))):
        return Dialect.MAINLINE_950
    if target == "npuir" or (not is_fork and _is_npuir(kernel, names, scopes, set(keys))):
        return Dialect.NPUIR
    if is_npu or is_fork or scopes & {"C", "V"}:
        return Dialect.FORK
    return Dialect.GPU


def _is_npuir(kernel: Kernel, names: set[str], scopes: set[str | None], keys: set[str]) -> bool:
    return (
        any(map(_NPUIR.fullmatch, names))
        or bool(scopes & {"Cube", "Vector"})
        or any("npuir" in key.lower() for key in keys)
        or any(_NPUIR_KEYWORDS.get(call.name) in call.keywords for call in kernel.calls)
        or any(marker in kernel.site.source.text for marker in ("TILELANG_ASCEND_MODE", '"npuir"', "'npuir'"))
    )
