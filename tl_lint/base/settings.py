"""The resolved options that the models and rules read."""

from pathlib import Path
from typing import NamedTuple

from tl_lint.base.compiler_version import Version


class Settings(NamedTuple):
    platform: str | None = None  # "A2", "A3" or "A5", for kernels that name none
    target: str | None = None  # "ascendc" or "pto", for kernels that name none
    gm_scalar_threshold: int = 4096  # element-wise GM accesses in one launch
    dma_threshold: int = 100_000  # short DMA transactions in one launch
    require_sections: bool = False  # apply the section rules outside the two-file layout too
    tilelang_path: Path | None = None  # a checkout or installation whose `T.*` API is read
    tilelang_version: Version | None = None  # of the compiler, in place of what a checkout says
