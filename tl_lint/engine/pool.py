"""Shares files between processes, when there is enough text to pay for starting them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tl_lint.engine.check import Outcome

Batch = list[tuple[Path, bool]]
Examiner = Callable[[Batch], Iterable[tuple[Path, Outcome]]]

_BYTES_PER_WORKER = 150_000
_BATCHES_PER_WORKER = 20
_examiner: Examiner  # of this worker


def examine_in_parallel(
    start: Callable[[], Examiner], files: Mapping[Path, bool], jobs: int
) -> Iterator[tuple[Path, Outcome]]:
    """Yields nothing when a pool would not pay or cannot start, and stops early if a worker is killed.

    Each worker calls `start` once, so it must pickle.
    """
    workers = min(jobs, len(files), sum(map(_size, files)) // _BYTES_PER_WORKER)
    if workers < 2:
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # A batch is a run of neighbouring files, which often read each other.
    work, step = list(files.items()), 1 + len(files) // (workers * _BATCHES_PER_WORKER)
    batches = [work[start : start + step] for start in range(0, len(work), step)]
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with suppress(OSError, NotImplementedError, BrokenExecutor):  # some containers have no semaphores
        pool = ProcessPoolExecutor(workers, context, _start_worker, (start,))
        try:
            # Not `pool.map`: it cancels its futures on Ctrl-C, which races with the pool's own clean-up and prints.
            for future in [pool.submit(_examine, batch) for batch in batches]:
                yield from future.result()
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
        finally:
            pool.shutdown()


def _size(path: Path) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _start_worker(start: Callable[[], Examiner]) -> None:
    import signal

    global _examiner
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends the workers
    _examiner = start()


def _examine(batch: Batch) -> list[tuple[Path, Outcome]]:
    return list(_examiner(batch))
