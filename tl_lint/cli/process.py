"""Tunes the interpreter for a process that runs one command and nothing else."""

from __future__ import annotations

import gc
from collections.abc import Callable

_STACK_SLOTS = 1 << 16
_SCRATCH_BYTES = 1 << 24


def run_tuned(command: Callable[[], int], *, stays: bool) -> int:
    # Trees and models are many small objects, which the default threshold rescans as they are built. A command
    # collects after about 200 MB of them; one that stays around does so sooner.
    gc.set_threshold(200_000 if stays else 1_400_000, 10, 10)
    # Once glibc has freed a block this large, it stops handing the parser's memory back after every file.
    bytes(_SCRATCH_BYTES)

    def in_large_frame() -> int:
        return command()

    # CPython maps and unmaps 16 KB whenever a recursion crosses the end of its frame stack, thousands of times a run.
    # It doubles the size to fit a large frame, which leaves as much again for the frames above.
    in_large_frame.__code__ = in_large_frame.__code__.replace(co_stacksize=_STACK_SLOTS)
    status = in_large_frame()
    gc.freeze()  # spares the collections that the interpreter makes as it exits
    return status
