import ast
from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._edits import Editor
from ._operator import pair
from ._scaffold import call_after_imports, call_in_entry, fix_of, remove_call


def check(script: Script) -> Iterator[Report]:
    calls = sorted(
        script.cache_calls("disable_cache") + script.cache_calls("clear_cache"), key=lambda call: call.lineno
    )
    misplaced = [call for call in calls if _is_misplaced(script, call)]
    for call in misplaced:
        # Only the first adds the right call, so that fixing them all adds one.
        needs_replacement = call is misplaced[0] and len(misplaced) == len(calls)
        yield _REPORTS[script.role](script, call, needs_replacement)


def _is_misplaced(script: Script, call: ast.Call) -> bool:
    clears = script.called(call) == "clear_cache"
    if script.role is Role.EXAMPLE:
        return not (clears and script.runs_on_import(call))
    return script.runs_on_import(call) or (clears and script.role is Role.TEST)


def _in_operator(script: Script, call: ast.Call, needs_replacement: bool) -> Report:
    test = script.layout.test
    safety = Safety.SAFE if test and "disable_cache" in test.text else Safety.UNSAFE
    message = (
        f"`{script.called(call)}()` runs whenever the operator is imported. Leave the cache to the test's `main()`."
    )
    return Report(script.at(call), message, fix_of("Remove the call", [remove_call(script, call)], safety))


def _in_test(script: Script, call: ast.Call, needs_replacement: bool) -> Report:
    if script.called(call) == "clear_cache":
        message = (
            "`clear_cache()` deletes every operator's compiled kernels. Call `tilelang.disable_cache()` in `main()`."
        )
    else:
        message = "`disable_cache()` runs on import. Move it into `main()` or under the `__main__` guard."
    edits = [remove_call(script, call)]
    if needs_replacement and not script.runs_on_import(call):
        (tilelang,), imports = Editor(script).module_names("tilelang")
        edits = [*imports, Editor(script).replace(call, f"{tilelang}.disable_cache()")]
    elif needs_replacement:
        edits += call_in_entry(script, "tilelang", "disable_cache()")
    elif all(_is_misplaced(script, other) for other in script.cache_calls("disable_cache")):
        edits = [None]  # not before the first has been moved
    return Report(script.at(call), message, fix_of("Disable the cache in the entry point", edits))


def _in_example(script: Script, call: ast.Call, needs_replacement: bool) -> Report:
    message = "A merged example has one cache call, `tilelang.cache.clear_cache()` after its imports. Use that instead."
    edits = [remove_call(script, call)]
    if needs_replacement and script.statement_of(call) in script.module.body:
        (tilelang,), imports = Editor(script).module_names("tilelang", before=script.statement_of(call))
        edits = [*imports, Editor(script).replace(call, f"{tilelang}.cache.clear_cache()")]
    elif needs_replacement:
        edits += call_after_imports(script, "tilelang", "cache.clear_cache()")
    return Report(script.at(call), message, fix_of("Clear the cache after the imports", edits, Safety.UNSAFE))


_REPORTS = {Role.OPERATOR: _in_operator, Role.TEST: _in_test, Role.EXAMPLE: _in_example}


BAD, GOOD = pair("test_relu.py", "    tilelang.disable_cache()", "    tilelang.cache.clear_cache()")

RULE = Rule(
    code="TL723",
    name="misplaced-cache-call",
    severity=Severity.WARNING,
    summary="A cache call is in the wrong file or the wrong place",
    reason="""
    `clear_cache()` deletes every operator's compiled kernels, so it belongs in a merged example alone, at module
    level. `disable_cache()` at module level slows whatever else imports the file, so a test calls it in `main()` or
    under its guard. The operator file calls neither when imported.

    The fix moves, replaces or removes the call. It is unsafe where it adds a `clear_cache()`, and where the
    operator's test does not disable the cache itself.
    """,
    bad=BAD,
    good=GOOD,
    subjects=scripts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
