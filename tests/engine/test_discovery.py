import os

from tests.project import HEADER

TEXT = HEADER + "old\n"


def populate(project, *names):
    for name in names:
        project.write(name, TEXT)


def test_kinds_of_file_and_folders_that_are_never_entered(project):
    populate(
        project, "a.py", "b.cpp", "CMakeLists.txt", "c.txt", ".git/a.py", ".venv/a.py", "env/pyvenv.cfg", "env/a.py"
    )
    assert project.paths() == ["CMakeLists.txt", "a.py", "b.cpp"]
    assert "skipped c.txt" in project.run("check", "c.txt").errors


def test_gitignore(project, monkeypatch):
    populate(project, "ops/a.py", "ops/gen_a.py", "ops/gen_keep.py", "out/a.py", "ops/local.py", "vendor/gen_a.py")
    project.write(".git/info/exclude", "local.py\n")
    project.write(".gitignore", "\ufeffgen_*.py\r\n/out/\r\n!\r\n# 注释\r\n")
    project.write("ops/.gitignore", "!gen_keep.py\n")
    project.write("vendor/.git", "a repository of its own")
    assert project.paths() == ["ops/a.py", "ops/gen_keep.py", "vendor/gen_a.py"]
    assert project.paths("out", "ops/gen_a.py") == ["ops/gen_a.py", "out/a.py"]
    monkeypatch.chdir("ops")
    assert project.paths() == ["a.py", "gen_keep.py"]
    project.write("tl-lint.toml", "respect-gitignore = false\n")
    assert len(project.paths()) == 4


def test_a_named_repository_is_free_of_the_ignore_files_around_it(project):
    populate(project, "inner/gen_a.py", "inner/.git/HEAD", ".git/HEAD")
    project.write(".gitignore", "gen_*.py\n")
    assert project.paths("inner") == ["inner/gen_a.py"]


def test_ignore_files_above_a_folder_count_only_inside_a_repository(project):
    populate(project, "inner/gen_a.py")
    project.write(".gitignore", "gen_*.py\n")
    assert project.paths("inner") == ["inner/gen_a.py"]
    project.write(".git/HEAD", "")
    assert project.paths("inner") == []


def test_excludes_spare_named_paths_unless_forced(project):
    populate(project, "a.py", "legacy/b.py", "legacy/tl/c.py", "ops/x_old.py")
    project.write("tl-lint.toml", "exclude = ['legacy', '*_old.py']\n")
    project.write("legacy/tl/tl-lint.toml", "")
    assert project.paths() == ["a.py"]
    assert project.paths("--exclude", "a.py") == []
    assert project.paths("legacy", "ops/x_old.py") == ["legacy/b.py", "legacy/tl/c.py", "ops/x_old.py"]
    assert project.paths("--force-exclude", "a.py", "legacy/tl/c.py", "ops/x_old.py") == ["a.py"]
    assert project.findings("--force-exclude", "--stdin-filename", "legacy/new.py", stdin=TEXT.encode()) == []


def test_links_loops_and_pipes(project):
    populate(project, "ops/real.py")
    os.symlink("..", "ops/up")
    os.symlink("self.py", "self.py")
    os.symlink("gone.py", "dangling.py")
    os.symlink("ops/real.py", "alias.py")
    os.mkfifo("pipe.py")
    assert project.paths() == ["ops/real.py"]
    assert project.paths("ops", "ops/real.py", "./ops/../ops") == ["ops/real.py"]
    assert project.paths("pipe.py") == []
    result = project.run("check", "self.py")
    assert result.status == 2
    assert "cannot read self.py: Too many levels of symbolic links" in result.errors


def test_missing_path(project):
    result = project.run("check", "gone.py")
    assert (result.status, result.errors) == (2, "tl-lint: error: cannot read gone.py: No such file or directory\n")


def test_options_between_paths(project):
    populate(project, "a.py", "b.py", "c.py")
    assert project.paths("a.py", "--no-cache", "b.py") == ["a.py", "b.py"]


def test_unrelated_files_are_parsed_only_near_the_user_or_a_kernel(project):
    for name in ("top.py", "ops/helper.py", "tools/python2.py"):
        project.write(name, "print 'hello'\n")
    project.write("ops/kernel.py", HEADER)
    project.write("far/kernel.py", HEADER + "def f(:\n")
    assert project.paths() == ["far/kernel.py", "ops/helper.py", "top.py"]
    assert project.paths("tools/python2.py") == project.paths("tools") == ["tools/python2.py"]
