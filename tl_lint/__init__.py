"""A static analyser for TileLang kernels on Huawei Ascend NPUs and the host code around them.

PYTEST_DONT_REWRITE: `tl-lint run -m pytest` imports this package before pytest does, which pytest would warn of.
"""

# Under `python -m`, the checked folder is still first on `sys.path`, so import nothing that Python has yet to load.
from importlib import import_module

from tl_lint.base.version import VERSION as __version__

TYPE_CHECKING = False

__all__ = [
    "CheckError",
    "Finding",
    "Severity",
    "Span",
    "__version__",
    "assert_kernel_clean",
    "check_kernel",
    "check_source",
]

if TYPE_CHECKING:
    from tl_lint.apps.api import CheckError, assert_kernel_clean, check_kernel, check_source
    from tl_lint.base.findings import Finding, Severity
    from tl_lint.base.source import Span
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that commands and plugins do not pay for it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = {"Finding": "base.findings", "Severity": "base.findings", "Span": "base.source"}.get(name, "apps.api")
        return getattr(import_module(f"{__name__}.{home}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
