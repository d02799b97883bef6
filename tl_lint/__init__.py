"""A static analyser for TileLang kernels on Huawei Ascend NPUs and the host code around them."""

from tl_lint.version import VERSION as __version__

__all__ = ["__version__"]
