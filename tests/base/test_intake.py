import sys

import pytest

from tests.project import HEADER


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(("name", "text"), [("a.py", HEADER), ("a.cpp", '#include "tl_templates/pto/common.h"\n')])
def test_wide_text_is_reported_deep_in_a_folder_if_it_concerns_tilelang(project, name, text, encoding):
    project.write(f"ops/{name}", text.encode(encoding))
    project.write(f"tools/{name}", "x = 1;\n".encode(encoding))
    assert [(each["path"], each["code"]) for each in project.findings()] == [(f"ops/{name}", "TL001")]


@pytest.mark.parametrize(
    ("line", "minor"),
    [
        ("try: pass\nexcept* OSError: pass", 11),
        ("def f(*args: *Ts): pass", 11),
        ('print(f"rows={sizes["rows"]}")', 12),
        ("print(f'{\"\\n\".join(rows)}')", 12),
        ('print(f"{\n rows}")', 12),
        ("type Width = int", 12),
        ("class Tile[T]: pass", 12),
        ("def f[T = int](): pass", 13),
        ('x = t"{rows}"', 14),
        ("try: pass\nexcept OSError, KeyError: pass", 14),
    ],
)
def test_newer_syntax_is_named(project, line, minor):
    project.write("a.py", f"{HEADER}{line}\n")
    messages = [each["message"] for each in project.findings()]
    assert len(messages) == (sys.version_info < (3, minor))
    assert all(
        f"Python 3.{minor} syntax, and tl-lint is running on 3.{sys.version_info[1]}" in each for each in messages
    )


@pytest.mark.parametrize(
    "line",
    [
        "def f(:",
        'print(f"{rows")',
        'print(f"{a}", f"{b}" c)',
        'print(f"{a}\\n" f"{b}" c)',
        "type(x) = 1",
        'print "t" "u"',
        """x = "don't" + 'a' b""",
        "try: pass\nexcept OSError, error: pass\n(",
    ],
)
def test_a_plain_mistake_is_not_blamed_on_the_version(project, line):
    project.write("a.py", f"{HEADER}{line}\n")
    [finding] = project.findings()
    assert (finding["code"], "running on" in finding["message"]) == ("TL001", False)
