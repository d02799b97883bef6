import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.project import HEADER
from tests.toy_rules import matching, toy_rule
from tl_lint.base.findings import Edit
from tl_lint.base.source import SourceFile, Span
from tl_lint.engine.editing import apply_edits

TEXT = HEADER + "old\nrisky\nold  # noqa: TL101\n"


def test_safe_then_unsafe(project):
    project.write("a.py", TEXT)
    result = project.run("check", "--fix")
    assert project.read("a.py") == HEADER + "new\nrisky\nold  # noqa: TL101\n"
    assert (result.status, result.output) == (1, "a.py:3:1: TL102 error: found risky\n")
    assert result.errors.splitlines()[:2] == ["Fixed 1 finding.", "  a.py:2: TL101 Replace it"]
    assert project.run("check", "--fix", "--unsafe-fixes").status == 0
    assert project.read("a.py") == HEADER + "new\nsound\nold  # noqa: TL101\n"


@pytest.mark.parametrize(
    ("template", "encoding"),
    [
        ("\ufeff{header}\r\nx = '中文😀', {word}\r\n", "utf-8"),
        ("\ufeff{word}; {header}", "utf-8"),
        ("# coding: gbk\n{header}\n\tx = '中文', {word}\n".replace("\tx", "x"), "gbk"),
        ("{header}\r\n\x0c\n{word}\r{word}\r\nx = '\u2028', {word}", "utf-8"),
    ],
)
def test_every_other_byte_stays(project, template, encoding):
    before, after = (template.format(header=HEADER.strip(), word=word).encode(encoding) for word in ("old", "new"))
    path = project.write("a.py", before)
    assert project.run("check", "--fix", "-", stdin=before).data == after
    assert project.run("check", "--fix").status == 0
    assert path.read_bytes() == after


def test_new_lines_end_like_their_neighbours(project, catalogue):
    catalogue.append(toy_rule("TL301", "split", matching("; (?=b)", "\n")))
    project.write("a.py", HEADER + "a; b\r\na; b\n")
    project.run("check", "--fix")
    assert project.read("a.py") == HEADER + "a\r\nb\r\na\nb\n"


def test_mode_and_symlink_stay_and_clean_files_are_not_touched(project):
    real, clean = project.write("real/a.py", TEXT), project.write("clean.py", HEADER)
    real.chmod(0o751)
    os.symlink(real, "link.py")
    before = clean.stat()
    project.run("check", "--fix", "link.py", "clean.py")
    assert Path("link.py").is_symlink()
    assert "new" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o751
    assert (clean.stat().st_ino, clean.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_overlapping_and_chained_fixes_converge(project, catalogue):
    catalogue.append(toy_rule("TL301", "overlap", matching(r"\w+ \+ 0", "new")))
    catalogue.append(toy_rule("TL302", "chained", matching(r"\bnew\b", "newest")))
    project.write("a.py", HEADER + "old + 0\n")
    assert project.run("check", "--fix").status == 0
    assert project.read("a.py") == HEADER + "newest\n"


def test_a_file_is_checked_again_when_one_that_it_reads_is_fixed(project, catalogue):
    def follow(document):
        other = document.neighbour(document.path.with_name("b.py"))
        return matching("waiting", "ready")(document) if "new" in other.text else ()

    catalogue.append(toy_rule("TL301", "follow", follow))
    project.write("a.py", HEADER + "waiting\n")
    project.write("b.py", HEADER + "old\n")
    assert project.run("check", "--fix").status == 0
    assert project.read("a.py") == HEADER + "ready\n"


@pytest.mark.parametrize(
    ("start", "replacement", "cause"),
    [("", "(", "would not parse"), ("# coding: ascii\n", "中文", "ascii cannot hold")],
)
def test_a_harmful_fix_is_named_and_the_others_apply(project, catalogue, start, replacement, cause):
    catalogue.append(toy_rule("TL301", "harmful", matching("victim", replacement)))
    project.write("a.py", start + HEADER + "victim\nold\n")
    result = project.run("check", "--fix")
    assert project.read("a.py") == start + HEADER + "victim\nnew\n"
    assert result.status == 2
    assert "the fix of TL301" in result.errors
    assert cause in result.errors


def test_fixes_that_never_settle_change_nothing(project, catalogue):
    catalogue.append(toy_rule("TL301", "undo", matching(r"\bnew\b", "old")))
    project.write("a.py", TEXT)
    result = project.run("check", "--fix")
    assert (result.status, project.read("a.py")) == (2, TEXT)
    assert "do not settle" in result.errors


def test_a_full_disk_damages_nothing(project, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    project.write("a.py", TEXT)
    monkeypatch.setattr(os, "fsync", full)
    result = project.run("check", "--fix")
    assert (result.status, project.read("a.py"), os.listdir()) == (2, TEXT, ["a.py"])
    assert "No space left on device" in result.errors
    assert "TL101" in result.output
    assert "Fixed" not in result.errors


def test_a_read_only_file_is_left_alone(project):
    project.write("a.py", TEXT).chmod(0o444)
    result = project.run("check", "--fix")
    assert (result.status, project.read("a.py")) == (2, TEXT)
    assert "read-only" in result.errors


def test_a_file_that_is_saved_during_the_fix_is_not_overwritten(project, catalogue):
    def save(document):
        if "new" in document.source.text:
            document.path.write_text("saved meanwhile")
        return ()

    catalogue.append(toy_rule("TL301", "editor", save))
    project.write("a.py", TEXT)
    assert project.run("check", "--fix").status == 2
    assert project.read("a.py") == "saved meanwhile"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("name", ["ops/a.py", "a b.py", '算子 "a"\n.py'])
def test_diff_writes_nothing_and_applies(project, name):
    before = f"# coding: gbk\r\n{HEADER}x = '中文'\r\nold".encode("gbk")
    path = project.write(name, before)
    result = project.run("check", "--diff")
    assert (result.status, path.read_bytes()) == (1, before)
    subprocess.run(["git", "apply", "-"], input=result.data, check=True, capture_output=True)
    assert path.read_bytes() == before.replace(b"old", b"new")
    assert project.run("check", "--diff")[:2] == (0, b"")


def test_stdin_that_cannot_be_fixed_comes_back_whole(project):
    for data in (b"def f(:\n", b"\xff\xfe"):
        assert project.run("check", "--fix", "-", stdin=data)[:2] == (1, data)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("a中😀\t", min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]))), st.data())
def test_an_edit_means_the_same_whatever_the_line_ends(lines, data):
    saved = "\ufeff" + "".join(text + end for text, end in lines)
    source = SourceFile(Path("a.py"), saved)
    points = [(number, column + 1) for number, text in enumerate(source.lines, 1) for column in range(len(text) + 1)]
    start, stop = sorted(data.draw(st.integers(0, len(points) - 1)) for _ in range(2))
    edited = apply_edits(saved, [Edit(Span(*points[start], *points[stop]), "x\ny")])
    assert SourceFile(Path("a.py"), edited).text == source.text[:start] + "x\ny" + source.text[stop:]
