"""Puts every stand-in in place."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from pathlib import Path

from tl_lint.readers.tilelang.api import Api
from tl_lint.readers.tilelang.dialect import ASCEND_950_LANGUAGE
from tl_lint.runtime.host.session import Session
from tl_lint.runtime.stand_ins import tilelang, torch_npu
from tl_lint.runtime.stand_ins.graphs import Graphs
from tl_lint.runtime.stand_ins.modules import importable
from tl_lint.runtime.stand_ins.patches import patched


def _is_for_mainline(path: Path) -> bool:
    """A package for several devices may use `tilelang.language` long before it imports the Ascend dialect."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    return ASCEND_950_LANGUAGE in sys.modules or _imports_mainline(packages[-1] if packages else path)


@cache
def _imports_mainline(root: Path) -> bool:
    files = root.rglob("*.py") if root.is_dir() else [root]
    return any(b"tilelang.ascend" in each.read_bytes() for each in files if each.is_file())


@contextmanager
def standing_in(session: Session) -> Iterator[None]:
    graphs = Graphs(session.devices)
    api = Api(session.machine.document)

    def missing(path: str) -> object:
        """A name can be imported even if it is not modelled: only its use stops the run."""
        module, _, name = path.rpartition(".")
        is_probe = module == "torch_npu.npu" and name.startswith("_")  # torch asks what its back end can do
        is_lacking = module == "tilelang.language" and not api.has(name)
        if is_lacking and _is_for_mainline(session.stack.locate().source.path):  # whose dialects share most names
            return session.bridge.stand_in(f"{ASCEND_950_LANGUAGE}.{name}")
        if is_probe or is_lacking:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return session.bridge.stand_in(path)

    members = {**tilelang.members(session, graphs), **torch_npu.members(session, graphs)}
    with importable(members, missing), patched(session):
        yield
