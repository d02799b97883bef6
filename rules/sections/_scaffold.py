"""Fixes that add the standard parts of a test file, or move its cache calls."""

import ast
from collections.abc import Iterable
from itertools import takewhile

from tl_lint.readers.operator_folders.outline import Function, constant, returned_values, within
from tl_lint.readers.operator_folders.script import BLOCKING_LEVELS, LEVELS, Script

from .._rule import Edit, Fix, Safety
from .._statements import deletion
from ._edits import Editor

_GUARD = 'if __name__ == "__main__":'


def fix_of(title: str, edits: Iterable[Edit | None], safety: Safety = Safety.SAFE) -> Fix | None:
    """A fix, if every one of its edits can be made."""
    wanted = list(edits)
    made = [edit for edit in wanted if edit]
    return Fix(title, safety, tuple(sorted(made, key=lambda edit: edit.span))) if len(made) == len(wanted) else None


def call_in_entry(script: Script, module: str, call: str) -> list[Edit | None]:
    """Calls `module.call` first thing in the entry point."""
    if script.entry is None:
        return [None]
    (name,), imports = Editor(script).module_names(module)
    local = [
        node for node in within([script.entry], ast.Import) if name in (each.asname or each.name for each in node.names)
    ]
    if local:  # the call has to follow it
        return [Editor(script).insert_after(local[0], f"{name}.{call}") if local[0] in script.entry.body else None]
    return [*imports, Editor(script).prepend(script.entry.body, f"{name}.{call}")]


def call_after_imports(script: Script, module: str, call: str) -> list[Edit | None]:
    opening = [*takewhile(lambda statement: not isinstance(statement, Function | ast.If), script.module.body)]
    imports = [statement for statement in opening if isinstance(statement, ast.Import | ast.ImportFrom)]
    if not imports or imports[-1] is script.module.body[-1]:
        return [None]
    (name,), added = Editor(script).module_names(
        module, before=script.module.body[script.module.body.index(imports[-1]) + 1]
    )
    return [*added, Editor(script).insert_after(imports[-1], f"\n{name}.{call}")]


def remove_call(script: Script, call: ast.Call) -> Edit | None:
    statement = script.parents[call]
    return deletion(script.source, statement, script.block_of(statement)) if isinstance(statement, ast.Expr) else None


def add_level_stubs(script: Script, levels: list[str]) -> Fix | None:
    """L0 has to hold real cases, so it is never generated."""
    written = script.level_functions()
    if "l0" in levels or not all(function in script.module.body for function in written):
        return None
    stubs = "".join(
        f'\n\ndef {script.level_name(level)}():\n    print("[{level.upper()}] no cases yet")\n'
        + ("    return True\n" if level in BLOCKING_LEVELS and _level_returns_verdict(script, "l0") else "")
        for level in levels
    )
    last = max(written, key=lambda function: function.lineno)
    return fix_of("Add the missing levels as stubs", [Editor(script).insert_after(last, stubs)])


def add_entry_point(script: Script) -> Fix | None:
    last = script.module.body[-1] if script.module.body else None
    if last is None:
        return None
    if main := script.functions.get("main"):
        calls = [call for call in script.calls_to("main") if script.runs_on_import(call)]
        if calls and script.statement_of(calls[0]) is last and isinstance(last, ast.Expr):
            return fix_of("Put the call under a `__main__` guard", [Editor(script).wrap(last, _GUARD)])
        if calls or not _takes_no_arguments(main):
            return None
        call = "raise SystemExit(main())" if _returns_status(main) else "main()"
        return fix_of("Add a `__main__` guard", [Editor(script).insert_after(last, f"\n\n{_GUARD}\n    {call}")])
    functions = script.level_functions()
    is_runnable = all(function in script.module.body and _takes_no_arguments(function) for function in functions)
    is_run_already = any(script.runs_on_import(call) for call in script.calls_to(*(f.name for f in functions)))
    if set(script.levels) != set(LEVELS) or not is_runnable or is_run_already or script.defines("main"):
        return None
    names, imports = Editor(script).module_names("argparse", "sys", "tilelang")
    text = _main(script, *names) + f"\n\n{_GUARD}\n    main()"
    return fix_of("Add `main()` with `--level`", [*imports, Editor(script).insert_after(last, text)])


def _main(script: Script, argparse: str, sys: str, tilelang: str) -> str:
    lines = [
        f"parser = {argparse}.ArgumentParser()",
        'parser.add_argument("--level", default="l0", choices=["l0", "l1", "l2", "boundary", "all"])',
        "level = parser.parse_args().level",
        "",
        f"{tilelang}.disable_cache()",
        "ok = True",
    ]
    for level in LEVELS:
        lines.append(f'if level in ("{level}", "all"):')
        for function in script.levels[level]:
            decides = level in BLOCKING_LEVELS and returns_verdict(function)
            lines.append(f"    ok &= bool({function.name}())" if decides else f"    {function.name}()")
    lines += ["if not ok:", f"    {sys}.exit(1)", 'print("Test Passed!")']
    return "\n\ndef main():\n" + "".join(f"    {line}\n" if line else "\n" for line in lines)


def add_import_path(script: Script, first_import: ast.stmt) -> Fix | None:
    if first_import not in script.module.body:
        return None
    (os, sys), imports = Editor(script).module_names("os", "sys", before=first_import)
    line = f"{sys}.path.insert(0, {os}.path.dirname({os}.path.abspath(__file__)))"
    return fix_of("Add the test's folder to `sys.path`", [*imports, Editor(script).insert_before(first_import, line)])


def returns_verdict(function: Function) -> bool:
    return any(not isinstance(value, ast.Constant) or value.value is not None for value in returned_values(function))


def _level_returns_verdict(script: Script, level: str) -> bool:
    return any(map(returns_verdict, script.levels[level]))


def _returns_status(function: Function) -> bool:
    numbers = (constant(node) for node in within(returned_values(function), ast.Constant))
    return any(type(number) is int for number in numbers)


def _takes_no_arguments(function: Function) -> bool:
    arguments = function.args
    return len(arguments.posonlyargs + arguments.args) == len(arguments.defaults) and all(arguments.kw_defaults)
