"""Lowers kernels for `check --lower`. It is a script for the user's interpreter, and imports nothing of tl-lint.

It answers each JSON line on standard input with one on standard output, after a first line that says which tilelang
loaded. Every request is served in a fork, so that one import serves all, and a crash or a hang ends only that one.
"""

from __future__ import annotations

import ast
import functools
import json
import linecache
import os
import signal
import sys
import tempfile
import traceback
import types
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

_FORK_LAUNCHER = ("tilelang.jit.adapter.cython", "tilelang.jit.adapter.cython.adapter")
_OUTPUT_KEPT = 4000


class Compiled(BaseException):
    """Ends the factory's call at the point where tilelang would compile."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.function, self.options = function, options


@functools.cache
def is_mainline() -> bool:
    """Whether the tilelang here has the Ascend 950 back end. It is asked before the import."""
    spec = find_spec("tilelang")
    return any(os.path.isdir(os.path.join(each, "ascend")) for each in (spec and spec.submodule_search_locations) or ())


def load_tilelang() -> Any:
    from unittest.mock import MagicMock

    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    sys.modules.update({name: MagicMock() for name in ("torch_npu", *(() if is_mainline() else _FORK_LAUNCHER))})
    tilelang = import_module("tilelang")
    if not is_mainline() and not hasattr(tilelang.language, "gemm_v0"):
        raise ImportError(f"{tilelang.__file__} is a tilelang without an Ascend back end")
    # The storage-rewrite pass asks whether there is an NPU. The answer should be that of the machine that will run it.
    npu = MagicMock(**{"is_available.return_value": True})
    setattr(import_module("torch"), "npu", npu)  # noqa: B010
    return tilelang


def intercept_compilation(tilelang: Any) -> None:
    def compile_(func: Any = None, *_: Any, **options: Any) -> None:
        raise Compiled(func, options)

    def jit(func: Any = None, **options: Any) -> Any:
        if func is None:
            return functools.partial(jit, **options)
        return functools.wraps(func)(lambda *args, **keywords: compile_(func(*args, **keywords), **options))

    def autotune(func: Any = None, *_: Any, **__: Any) -> Any:
        return func if callable(func) else lambda factory: factory

    # Mainline's own `jit` builds an eager kernel, and its `compile` adds the pass configs of the kernel's body.
    stand_ins = {"cached": compile_} if is_mainline() else {"compile": compile_, "jit": jit}
    for name in ("tilelang", "tilelang.jit", "tilelang.autotuner"):
        for attribute, stand_in in (*stand_ins.items(), ("autotune", autotune)):
            if hasattr(sys.modules.get(name), attribute):
                setattr(sys.modules[name], attribute, stand_in)
    for name in ("clear_cache", "set_cache_dir"):  # scripts call these on import, and a check must delete nothing
        for module in (tilelang, getattr(tilelang, "cache", None)):
            if hasattr(module, name):
                setattr(module, name, lambda *_, **__: None)


def load_module(path: str, text: str, statements: list[int]) -> tuple[dict[str, Any], list[str]]:
    """The module's names, and the errors of statements that failed. Those matter only if the factory then fails."""
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)  # the DSL parses source text
    folder = os.path.dirname(path)
    package: list[str] = []
    while os.path.isfile(os.path.join(folder, "__init__.py")) and folder != os.path.dirname(folder):
        folder, parent = os.path.split(folder)
        package.insert(0, parent)
    sys.path[:0] = [os.path.dirname(path), folder, os.getcwd()]
    sys.argv = [path]
    module = types.ModuleType(".".join([*package, "tl_lint_checked"]))
    module.__file__, module.__package__ = path, ".".join(package)
    sys.modules[module.__name__] = module
    tree = ast.parse(text, path)
    future = [each for each in tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__"]
    errors = []
    for statement in (tree.body[at] for at in statements):
        try:
            exec(compile(ast.Module([*future, statement], []), path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit, Compiled) as error:
            errors.append(f"line {statement.lineno} raised {describe(error)}")
    return vars(module), errors


def describe(error: BaseException) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    name = type(error).__name__
    # TVM puts a trace before its message, which starts with the error's name and may take several lines.
    start = max((at for at, line in enumerate(lines) if line.startswith(f"{name}: ")), default=-1)
    return f"{name}: {' '.join(lines[start:]).removeprefix(name + ': ')}" if lines else name


def build(request: dict[str, Any], namespace: dict[str, Any]) -> Compiled:
    try:
        built = namespace[request["name"]]
        if request["arguments"] is not None:
            names = {name: sys.modules.get(module) for name, module in request["libraries"].items()}
            built = (built.compile if request["is_eager"] else built)(**eval(request["arguments"], names))
    except Compiled as compiled:
        return compiled
    return Compiled(built, {})


def pass_key(tilelang: Any, key: str) -> Any:
    """The model knows the strings of Ascend's keys, and only the names of the others."""
    member = key.removeprefix("PassConfigKey.")
    return key if member == key else getattr(tilelang.PassConfigKey, member, member)


def lower(tilelang: Any, request: dict[str, Any], progress: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """`stage` is where it stopped: "script" is the user's own code, and "parse" and "lower" are the compiler."""
    intercept_compilation(tilelang)
    namespace, errors = load_module(request["path"], request["text"], request["statements"])
    if request["name"] not in namespace:
        return {"stage": "script", "error": errors[0] if errors else f"`{request['name']}` is not defined on import"}
    progress({"stage": "parse"})
    try:
        compiled = build(request, namespace)
    except (Exception, SystemExit) as error:
        files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        parser = os.path.join("", "language", "eager", "") if is_mainline() else f"{os.sep}tvm{os.sep}"
        if not errors and any(parser in file for file in files):
            return {"stage": "parse", "error": describe(error)}
        return {"stage": "script", "error": errors[0] if errors else f"the factory raised {describe(error)}"}
    ir = tilelang.tvm.tirx if is_mainline() else tilelang.tvm.tir
    if not isinstance(compiled.function, (ir.PrimFunc, tilelang.tvm.IRModule)):
        return {"stage": "script", "error": f"`{request['name']}` does not return a prim_func"}
    configs = compiled.options.get("pass_configs")
    if configs is None:
        # Without them, the passes that would reject the kernel do not run.
        if request["pass_configs"] is None and not compiled.options:
            return {"stage": "script", "error": "its `pass_configs` are unknown; write them out, or use `tilelang.jit`"}
        configs = {pass_key(tilelang, key): value for key, value in (request["pass_configs"] or {}).items()}
    progress({"stage": "lower"})
    try:
        return {"stage": "done", "source": source_of(tilelang, compiled.function, configs, request)}
    except Exception as error:
        return {"stage": "lower", "error": describe(error)}


def source_of(tilelang: Any, function: Any, configs: dict[Any, Any], request: dict[str, Any]) -> Any:
    context = tilelang.tvm.transform.PassContext
    if not is_mainline():
        with context(opt_level=3, config=configs):
            return tilelang.lower(function, target=request["target"], platform=request["platform"]).kernel_source
    target = import_module("tilelang.backend.target").determine_target(request["target"], return_object=True)
    own = dict((function.attrs or {}).get("tilelang_pass_configs", {}))
    configs = import_module("tilelang.transform.pass_config").normalize_pass_configs({**own, **configs})
    with context(opt_level=3, config=configs), target:
        return tilelang.lower(function, target=target).kernel_source


def serve(tilelang: Any, request: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryFile("w+") as results, tempfile.TemporaryFile() as output:

        def progress(result: dict[str, Any]) -> None:
            print(json.dumps(result), file=results, flush=True)

        progress({"stage": "script"})
        if not (child := os.fork()):
            try:
                signal.setitimer(signal.ITIMER_REAL, request["seconds"])
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                progress(lower(tilelang, request, progress))
                sys.stdout.flush()
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        results.seek(0)
        output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_KEPT, 0))
        killed_by = signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else None
        last = json.loads(results.readlines()[-1])
        return {**last, "signal": killed_by, "output": output.read().decode(errors="replace")}


def main() -> None:
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    sys.dont_write_bytecode = True
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the checked code and the libraries get neither pipe
    os.dup2(2, 1)
    try:
        tilelang = load_tilelang()
    except Exception as error:
        print(json.dumps({"error": describe(error)}), file=answers, flush=True)
        return
    print(json.dumps({"error": None, "is_mainline": is_mainline()}), file=answers, flush=True)
    for line in requests:
        print(json.dumps(serve(tilelang, json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
