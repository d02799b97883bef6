"""The entry point."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from tl_lint.ir.kernel import Kernel
from tl_lint.runtime.execution.results import Options, Outcome
from tl_lint.runtime.steps import Array


def execute(
    kernel: Kernel,
    arguments: Sequence[Array | int | float],
    sizes: Mapping[str, int] | None = None,
    unwritten: Collection[int] | None = None,
    options: Options | None = None,
) -> Outcome:
    """Runs one launch, in place. Raises `Unsupported`, or `MemoryError`.

    `arguments` has one entry for each parameter, outputs and workspaces included. An array is contiguous, and is
    taken as bytes: its own shape and dtype do not matter. `sizes` gives the symbolic sizes by name. `unwritten` has the
    positions of the tensors that hold nothing yet: by default, those that the launcher allocates.
    """
    raise NotImplementedError
