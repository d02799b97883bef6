"""An `if` is a main guard only when importing the file cannot run its body."""

import ast

import pytest

from tl_lint.readers.operator_folders.outline import is_main_guard, run_on_import

GUARDS = [
    "__name__ == '__main__'",
    "'__main__' == __name__",
    "__name__ in ('__main__', '__mp_main__')",
    "ready and __name__ == '__main__'",
    "not __name__ != '__main__'",
]
OTHERS = [
    "__name__ != '__main__'",
    "__name__ == '__main__' or ready",
    "'__main__' in sys.modules",
    "mode == '__main__'",
    "__name__ in ('__main__', 'kernels')",
]


@pytest.mark.parametrize("test", GUARDS + OTHERS)
def test_tells_a_guard(test):
    assert is_main_guard(ast.parse(f"if {test}: pass").body[0]) == (test in GUARDS)


def test_an_import_runs_the_else():
    body = ast.parse("if __name__ == '__main__':\n    a = 1\nelse:\n    a = 2").body
    assert list(map(ast.unparse, run_on_import(body))) == ["a = 2"]
