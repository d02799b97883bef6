"""Runs a script or a module as `python` does."""

from __future__ import annotations

import builtins
import os
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from types import ModuleType

INTERRUPTED = 130


def run_script(path: str, arguments: Sequence[str]) -> int:
    """Gives the status that `python` would exit with."""
    if not path.endswith(".py") and not os.path.isfile(path):
        with _as_main([path, *arguments], path):
            return _status_of(lambda: runpy.run_path(path, run_name="__main__"))
    file = os.path.abspath(path)
    loader = SourceFileLoader("__main__", file)
    with _as_main([path, *arguments], os.path.dirname(os.path.realpath(file))) as main:
        vars(main).update(__file__=file, __cached__=None, __loader__=loader)
        return _status_of(lambda: exec(loader.source_to_code(loader.get_data(file), file), vars(main)))


def run_module(name: str, arguments: Sequence[str]) -> int:
    with _as_main(["-m", *arguments], os.getcwd()):
        return _status_of(lambda: runpy._run_module_as_main(name))  # type: ignore[attr-defined]


@contextmanager
def _as_main(argv: list[str], folder: str) -> Iterator[ModuleType]:
    main = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    before = sys.argv, sys.path[:], sys.modules["__main__"], sys.stdout, sys.stderr
    working_folder = os.getcwd()
    sys.argv, sys.modules["__main__"] = argv, main
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = folder
    try:
        yield main
    finally:
        sys.argv, sys.path[:], sys.modules["__main__"], sys.stdout, sys.stderr = before
        os.chdir(working_folder)


def _status_of(action: Callable[[], object]) -> int:
    try:
        action()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return int(stop.code or 0)
        print(stop.code, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except BaseException as error:
        traceback = error.__traceback__
        while traceback and traceback.tb_frame.f_code.co_filename == __file__:
            traceback = traceback.tb_next
        sys.excepthook(type(error), error.with_traceback(traceback), traceback)
        return 1
    return 0
