"""What `tl-lint run` and `pytest --tl-run` share. Importing this package loads neither NumPy nor torch."""

from __future__ import annotations

import os
from importlib import import_module

from tl_lint.base.errors import UsageError

FAILED, FAULT, NOT_MODELLED = 1, 2, 3
_EXTRA = 'install it with `pip install "tl-lint[run]"`'
_DEPENDENCIES = {
    "numpy": _EXTRA,
    "ml_dtypes": _EXTRA,
    "torch": "install PyTorch, for which the CPU build is enough",
}


def load_dependencies() -> None:
    """Raises UsageError."""
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"  # or torch would load a real torch_npu
    for name, remedy in _DEPENDENCIES.items():
        try:
            import_module(name)
        except ImportError as error:
            cause = "is not installed" if error.name == name else f"cannot be imported ({error})"
            raise UsageError(f"running kernels needs {name}, which {cause}: {remedy}") from error
