import shutil

import pytest

from tests.apps.server.conftest import Editor, applied
from tests.harness import SAMPLES
from tests.project import HEADER

SIM, MERGE = "Convert for the A5 simulator", "Merge into example"
FIX_ALL = "Fix all safe tl-lint findings"
AUTOMATIC = 2


def after(action, path):
    return applied(path.read_bytes().decode(), action["edit"]["changes"][path.as_uri()])


@pytest.fixture
def operator(project):
    return shutil.copytree(SAMPLES / "operators" / "softsign", project.root / "softsign") / "softsign.py"


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_quick_fix_and_fix_all(project, editor, start):
    lines = [f"{start}a = '😀'  # noqa: TL001", HEADER.strip(), "\x0c", "b = '中😀'  # noqa: TL001, TL002", "c = 1"]
    path = project.write("a.py", "\r\n".join(lines))
    editor.show(path)
    actions = editor.actions(path)
    fix = actions["Remove the suppression of TL001 (TL003)"]
    assert (fix["kind"], fix["isPreferred"], fix["diagnostics"][0]["code"]) == ("quickfix", True, "TL003")
    assert after(fix, path) == "\r\n".join([f"{start}a = '😀'", *lines[1:]])
    assert list(editor.actions(path, only=["source.fixAll"])) == [FIX_ALL]
    assert after(actions[FIX_ALL], path).encode() == project.run("check", "--fix", "-", stdin=path.read_bytes()).data
    assert editor.actions(path, 4, only=["quickfix"]) == {}


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("y = kernel(x.t().contiguous())", "y = kernel(x.t().contiguous())  # tl-lint: ignore[TL101]"),
        (
            "y = kernel(x.t().contiguous())  # tl-lint: ignore[TL8]",
            "y = kernel(x.t().contiguous())  # tl-lint: ignore[TL8, TL101]",
        ),
        ("y = kernel(x.t().contiguous()) \\\n", "# tl-lint: ignore[TL101]\n    y = kernel(x.t().contiguous()) \\\n"),
    ],
)
def test_suppress(project, editor, operator, before, expected):
    def wrapper(line):
        line += "        [0]" * line.endswith("\n")
        start = "from softsign import softsign\ndef run(x):\n    kernel = softsign(64, 64, 64, 64)\n"
        return f"{start}    {line}\n    return y\n"

    path = project.write("softsign/wrapper.py", wrapper(before))
    editor.show(path)
    text = after(editor.actions(path, 3, only=["quickfix"])["Suppress TL101 on this line"], path)
    assert text == wrapper(expected)
    editor.change(path, text)
    assert "TL101" not in editor.next_codes(path)


@pytest.mark.parametrize(
    ("title", "command", "name"), [(SIM, "sim", "softsign_sim.py"), (MERGE, "merge", "example_softsign.py")]
)
def test_a_conversion_creates_what_the_command_writes(project, editor, operator, title, command, name):
    target = operator.with_name(name)
    editor.show(operator)
    waiting = editor.actions(operator, triggerKind=AUTOMATIC)[title]
    assert "edit" not in waiting
    action = editor.request("codeAction/resolve", waiting)
    assert action == editor.actions(operator)[title]
    create, fill = action["edit"]["documentChanges"]
    assert (create["kind"], create["uri"], fill["textDocument"]["uri"]) == ("create", target.as_uri(), target.as_uri())
    assert not target.exists()
    assert project.run(command, operator).status == 0
    written = target.read_text("utf-8")
    assert applied("", fill["edits"]) == written

    editor.change(operator, operator.read_text("utf-8").replace("denom, 1.0", "denom, 2.0"))
    assert "denom, 2.0" in after(editor.actions(operator)[title], target)


def test_someone_elses_file_is_not_overwritten(project, editor, operator):
    project.write("softsign/example_softsign.py", "print('mine')\n")
    editor.show(operator)
    action = editor.actions(operator)[MERGE]
    assert "edit" not in action
    assert "example_softsign.py" in action["disabled"]["reason"]
    assert "--force" in action["disabled"]["reason"]


def test_a_refusal_reaches_the_user_however_the_editor_asks(project, editor, operator):
    operator.with_name("test_softsign.py").unlink()
    editor.show(operator)
    action = editor.actions(operator)[MERGE]
    reason = action["disabled"]["reason"]
    assert "test_softsign.py" in reason
    editor.request("workspace/executeCommand", action["command"])
    assert editor.message() == reason
    assert "edit" not in editor.request("codeAction/resolve", editor.actions(operator, triggerKind=AUTOMATIC)[MERGE])
    assert editor.message() == reason


def test_plain_python_is_offered_nothing(project, editor):
    path = project.write("a.py", "import torch\nx = torch.ones(3).contiguous()\n")
    assert (editor.show(path), editor.actions(path), editor.hover(path, 1, 0)) == ([], {}, None)


def test_resolving_is_advertised(editor):
    assert editor.capabilities["codeActionProvider"]["resolveProvider"] is True


def test_a_plain_client_is_sent_only_what_it_can_use(project, operator):
    plain = Editor(project.root)
    try:
        path = project.write("a.py", HEADER + "x = 1  # noqa: TL001\n")
        plain.show(path)
        assert after(plain.actions(path, triggerKind=AUTOMATIC)[FIX_ALL], path) == HEADER + "x = 1\n"

        plain.show(operator)
        action = plain.actions(operator, triggerKind=AUTOMATIC)[MERGE]
        assert action.keys() == {"title", "kind", "command"}
        assert "cannot create example_softsign.py; run `tl-lint merge`" in action["command"]["arguments"][0]
        project.run("merge", operator)
        assert plain.actions(operator)[MERGE]["edit"].keys() == {"changes"}

        line, text = next(each for each in enumerate(operator.read_text().split("\n")) if "= T.alloc_" in each[1])
        assert plain.hover(operator, line, len(text) - len(text.lstrip())).startswith(text.split()[0])
    finally:
        plain.close()
