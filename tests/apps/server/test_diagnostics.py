import subprocess
import sys

import pytest

from tests.apps.server.conftest import Editor
from tests.harness import SAMPLES
from tests.project import HEADER, TL_LINT

UNKNOWN = HEADER + "x = '中文😀'  # tl-lint: ignore[TL1001]\n"
FACTORY = """\
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=[-1])
def scratch(rows):
    @T.prim_func
    def main(X: T.Tensor((rows, 128), "float32"), Y: T.Tensor((rows, 128), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            with T.Scope("V"):
                x_ub = T.alloc_ub((rows, 128), "float32")
                T.copy(X, x_ub)
                T.barrier_all()
                T.copy(x_ub, Y)

    return main
"""


def test_unsaved_text_is_checked_on_open_and_change_and_cleared_on_close(project, editor):
    path = project.write("算子 a.py", HEADER)
    (diagnostic,) = editor.show(path, UNKNOWN)
    assert diagnostic["range"] == {"start": {"line": 1, "character": 30}, "end": {"line": 1, "character": 36}}
    assert (diagnostic["code"], diagnostic["severity"], diagnostic["source"]) == ("TL004", 2, "tl-lint")
    editor.change(path, HEADER + "def f(:\n")
    assert editor.next_codes(path) == ["TL001"]
    editor.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})
    assert editor.next_codes(path) == []


def test_a_burst_of_changes_is_checked_once_and_a_request_does_not_wait(project):
    options = {"debounceMilliseconds": 600_000}
    encodings = {"general": {"positionEncodings": ["utf-8"]}}
    editor = Editor(project.root, "--stdio", initializationOptions=options, capabilities=encodings)
    try:
        path = project.root / "a.py"
        editor.show(path, HEADER)
        versions = [editor.change(path, UNKNOWN[:length]) for length in range(len(UNKNOWN) - 9, len(UNKNOWN))]
        assert "Suppress TL004 on this line" in editor.actions(path, 1)
        published = editor.published(path)
        assert (published["version"], editor.unclaimed) == (versions[-1], [])
        assert published["diagnostics"][0]["range"]["start"] == {"line": 1, "character": 36}
    finally:
        assert editor.close() == 0


def test_a_neighbour_refreshes_from_the_editor_and_from_the_disk(project, editor):
    path = project.write("scratch.py", FACTORY)
    calls = "from scratch import scratch\n_ = '😀', scratch({})\n"
    test = project.write("test_scratch.py", calls.format(16))

    def overflows(diagnostics):
        return [each for each in diagnostics if each["code"].startswith("TL4")]

    assert overflows(editor.show(path)) == []
    editor.show(test, calls.format(1024))
    (overflow,) = overflows(editor.published(path)["diagnostics"])
    links = [link["location"] for link in overflow["relatedInformation"] if link["location"]["uri"] == test.as_uri()]
    assert links[0]["range"]["start"] == {"line": 1, "character": 10}
    editor.notify("textDocument/didClose", {"textDocument": {"uri": test.as_uri()}})
    assert overflows(editor.published(path)["diagnostics"]) == []
    test.write_text(calls.format(2048), "utf-8")  # and nobody tells the server
    assert overflows(editor.published(path)["diagnostics"])


def test_the_configuration_and_the_baseline_refresh(project, editor):
    def saved(file):
        editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": file.as_uri(), "type": 2}]})

    path = project.write("ops/a.py", UNKNOWN)
    assert editor.show(path)
    for text, codes in [("selct = []", ["TL000"]), ("exclude = ['ops']", []), ("platform = 'A5'", ["TL004"])]:
        saved(project.write("../next.toml", text).replace(project.root / "tl-lint.toml"))
        assert editor.next_codes(path) == codes
    project.run("baseline", "write")
    assert editor.next_codes(path) == []


def test_untitled_text_and_other_kinds_of_file(project, editor):
    item = {"uri": "untitled:Untitled-1", "languageId": "python", "version": 1, "text": UNKNOWN}
    editor.notify("textDocument/didOpen", {"textDocument": item})
    assert editor.wait_for(lambda sent: sent.get("params", {}).get("uri") == item["uri"])["params"]["diagnostics"]
    readme = project.write("README.md", "def f(:")
    editor.open(readme, "def f(:")
    editor.change(readme, "def g(:")
    assert (editor.actions(readme), editor.hover(readme, 0, 0)) == ({}, None)


def test_the_server_outlives_the_folder_that_it_started_in(tmp_path):
    (start := tmp_path / "start").mkdir()
    client = Editor(start)
    start.rmdir()
    try:
        assert [each["code"] for each in client.show(tmp_path / "a.py", UNKNOWN)] == ["TL004"]
    finally:
        client.close()


def test_the_server_ends_when_its_editor_goes_away():
    done = subprocess.run([*TL_LINT, "server"], input=b"", capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")


@pytest.mark.parametrize("case", ["host_contiguous_bad", "gemm_accum_dtype_bad", "gm_scalar_loop_bad"])
def test_the_command_flake8_and_the_server_agree(project, editor, case):
    lines = (SAMPLES / "cases" / f"{case}.py").read_text("utf-8").split("\n")
    for number, line in enumerate(lines):
        if "# FAULT" in line and not line.lstrip().startswith("for "):
            lines[number] = line.replace(line.lstrip(), f"说明 = '中文'; {line.lstrip()}")
    lines += ["x = 1  # 注释 # noqa: TL1001", "y = 1  # noqa: TL1001, TL004", "z = 1  # tl-lint: ignore[TL001]", ""]
    path = project.write("ops/a.py", "\r\n".join(lines))
    project.write("pyproject.toml", "[tool.tl-lint]\nignore = ['TL003']\nextend-select = ['TL2']\n")

    expected = [(each["code"], each["line"], each["column"], each["message"]) for each in project.findings()]
    codes = [code for code, *_ in expected]
    assert [code for code in codes if code.startswith("TL0")] == ["TL004"]
    assert len(codes) > 1

    piped = project.findings("--stdin-filename", "ops/a.py", stdin=path.read_bytes())
    assert piped == project.findings()

    flake8 = [sys.executable, "-m", "flake8", "--select", "TL"]
    printed = [f"ops/a.py:{line}:{column}: {code} {message}" for code, line, column, message in expected]
    assert project.spawn("ops/a.py", command=flake8).output.splitlines() == printed

    shown = [(each["code"], *each["range"]["start"].values(), each["message"]) for each in editor.show(path)]
    assert shown == [(code, line - 1, column - 1, message) for code, line, column, message in expected]


@pytest.mark.parametrize(("script", "sizes"), [("real", "link"), ("link", "real")])
def test_unsaved_text_counts_under_any_name_of_its_file(project, editor, script, sizes):
    project.write("real/op.py", f"from sizes import ROWS\n{FACTORY}scratch(ROWS)\n")
    project.write("real/sizes.py", "ROWS = 4096\n")
    (project.root / "link").symlink_to("real")
    path = project.root / script / "op.py"
    assert [each["code"] for each in editor.show(path)] == ["TL401"]
    editor.show(project.root / sizes / "sizes.py", "ROWS = 8\n")
    assert editor.next_codes(path) == []
