import ast
from collections.abc import Iterator

from tl_lint.readers.operator_folders.outline import constant, keyword
from tl_lint.readers.operator_folders.script import LEVELS, Script, operator_tests
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair

_CHOICES = (*LEVELS, "all")


def check(script: Script) -> Iterator[Report]:
    if script.entry is None:
        return
    if not script.mentions("--level"):
        yield Report(
            script.entry_place, f"There is no `--level` option. Add it, with the choices {', '.join(_CHOICES)}."
        )
        return
    for option in script.level_options:
        yield from _check_option(script, option)
    if not script.finds_tests_by_name:
        for level, functions in script.levels.items():
            if not script.is_stub(level) and not any(function in script.run for function in functions):
                message = f"`{functions[0].name}` is never run. Call it for `--level {level}` and `--level all`."
                yield Report(script.at(functions[0]), message)


def _check_option(script: Script, option: ast.Call) -> Iterator[Report]:
    choices, default = keyword(option, "choices"), keyword(option, "default")
    if isinstance(choices, ast.List | ast.Tuple) and all(isinstance(item, ast.Constant) for item in choices.elts):
        offered = [str(constant(item)).lower() for item in choices.elts]
        if missing := [choice for choice in _CHOICES if choice not in offered]:
            yield Report(
                script.at(choices), f"`--level` refuses {', '.join(missing)}. Add to its choices, and run each."
            )
    if isinstance(default, ast.Constant) and str(default.value).lower() != "l0":
        message = f"`--level` defaults to {default.value!r}. Make it 'l0', the quick gate."
        yield Report(script.at(default), message, severity=Severity.ADVICE)


BAD, GOOD = pair("test_relu.py", 'choices=["l0", "l1", "l2", "boundary", "all"]', 'choices=["l0", "l1"]')

RULE = Rule(
    code="TL716",
    name="level-not-selectable",
    severity=Severity.WARNING,
    summary="`--level` is missing, or cannot run a level",
    reason="""
    Tools run `test_{op}.py --level l0` while precision converges, and `--level all` afterwards. The option takes
    `l0`, `l1`, `l2`, `boundary` and `all`, with `l0` as the default, and `main()` runs each level that has cases.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
)
