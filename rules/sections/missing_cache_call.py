from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._operator import pair
from ._scaffold import call_after_imports, call_in_entry, fix_of


def check(script: Script) -> Iterator[Report]:
    disabling, clearing = script.cache_calls("disable_cache"), script.cache_calls("clear_cache")
    if script.role is Role.TEST and script.entry and not (disabling or clearing):
        fix = fix_of("Disable the cache", call_in_entry(script, "tilelang", "disable_cache()"))
        yield Report(script.entry_place, "A cached kernel could be tested. Call `tilelang.disable_cache()` here.", fix)
    if script.role is Role.EXAMPLE and not (disabling or clearing):
        fix = fix_of("Clear the cache", call_after_imports(script, "tilelang", "cache.clear_cache()"), Safety.UNSAFE)
        yield Report(
            script.top, "A cached kernel could be run. Call `tilelang.cache.clear_cache()` after the imports.", fix
        )


BAD, GOOD = pair("test_relu.py", "    tilelang.disable_cache()\n    torch.manual_seed(0)", "    torch.manual_seed(0)")

RULE = Rule(
    code="TL722",
    name="missing-cache-call",
    severity=Severity.WARNING,
    summary="A test does not disable the kernel cache, or a merged example does not clear it",
    reason="""
    A kernel cached by an earlier build can pass in place of the one under test. A test calls
    `tilelang.disable_cache()` in `main()`. A merged example calls `tilelang.cache.clear_cache()` after its imports.
    That call deletes the whole on-disk cache, so adding it is an unsafe fix.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
