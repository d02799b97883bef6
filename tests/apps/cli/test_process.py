"""What only a real process shows: imports, pipes, signals, terminals and the pool."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.project import HEADER, TL_LINT
from tl_lint.apps.benchmark.kernels import kernel_of_length
from tl_lint.base.version import VERSION

UNKNOWN = "x = 1  # tl-lint: ignore[TL1001]\n"


def on_a_terminal(command):
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_version_help_and_bad_usage(project):
    assert project.run("--version")[:2] == (0, f"tl-lint {VERSION}\n".encode())
    for command in ("check", "audit", "sim", "merge", "explain", "baseline", "server", "benchmark"):
        assert command in project.run("--help").output
        assert project.run(command, "--help").status == 0
    for arguments in ([], ["chek"], ["check", "--nope"], ["check", "--jobs", "-1"], ["check", "--python", "x"]):
        assert project.run(*arguments).status == 2
    assert project.run("check", "-", "a.py").status == 2


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "soon"])
def test_lower_refuses_a_useless_timeout(project, seconds):
    result = project.run("check", "--lower", f"--lower-timeout={seconds}")
    assert result.status == 2
    assert "--lower-timeout: expected more than 0" in result.errors


def test_lower_names_an_interpreter_that_is_missing(project):
    result = project.run("check", "--lower", "--python", "./no-such-python")
    assert result.status == 2
    assert "no-such-python" in result.errors


def test_a_bug_outside_the_rules_shows_no_traceback_unless_asked(project, monkeypatch):
    monkeypatch.setattr("tl_lint.apps.cli.explain.run", lambda options: 1 // 0)
    result = project.run("explain")
    assert (result.status, result.errors.count("\n")) == (2, 1)
    assert "the command failed with ZeroDivisionError" in result.errors
    monkeypatch.setenv("TL_LINT_TRACEBACK", "1")
    assert "Traceback" in project.run("explain").errors


def test_a_fault_in_the_audit_shows_its_traceback_when_asked(project, monkeypatch):
    project.write("a.py", HEADER)
    monkeypatch.setattr("tl_lint.apps.cli.audit.audits_of", lambda document: 1 // 0)
    assert "a.py: the audit failed with ZeroDivisionError" in project.run("audit", "a.py").errors
    monkeypatch.setenv("TL_LINT_TRACEBACK", "1")
    assert "Traceback" in project.run("audit", "a.py").errors


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('"$@" check --exclude "!"', "--exclude: "),
        ('"$@" check - <&-', "standard input is closed"),
        ('"$@" check >&-', "standard output is closed"),
        ('mkfifo a.py; "$@" sim a.py', "cannot read a.py: it is not a regular file"),
        ('mkfifo a.py; "$@" merge a.py', "cannot read a.py: it is not a regular file"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" check', "the working folder no longer exists"),
        (r"""printf %s 'baseline = "\u0000"' >tl-lint.toml; "$@" baseline write""", "`baseline` holds a null"),
    ],
)
def test_a_users_mistake_is_named_and_is_not_called_a_bug(project, script, cause):
    result = project.spawn(*TL_LINT, command=["sh", "-c", script, "sh"])
    assert (result.status, cause in result.errors, "bug" in result.errors) == (2, True, False)


@pytest.mark.parametrize(("name", "is_skipped"), [("kernel", True), ("kernel.txt", True), ("kernel.py", False)])
def test_stdin_under_a_name_that_no_rule_reads_does_not_pass_for_clean(project, name, is_skipped):
    result = project.run("check", "--stdin-filename", name, stdin=kernel_of_length(100).encode())
    assert (f"skipped {name}" in result.errors) == is_skipped


def test_a_plain_check_loads_no_heavy_library(project):
    project.write("a.py", kernel_of_length(100) + UNKNOWN)
    script = "import sys; from tl_lint.apps.cli import main; main(['check']); print(*sys.modules, file=sys.stderr)"
    result = project.spawn(command=[sys.executable, "-c", script])
    assert "TL004" in result.output
    heavy = {
        "libcst",
        "numpy",
        "ml_dtypes",
        "torch",
        "tl_lint.runtime",
        "pydantic",
        "rich",
        "pygls",
        "tree_sitter",
        "pathspec",
        "multiprocessing",
        "subprocess",
    }
    assert heavy & set(result.errors.split()) == set()


def test_a_terminal_gets_frames_in_colour_unless_no_color_is_set(project, monkeypatch):
    project.write("a.py", HEADER + UNKNOWN)
    assert "\x1b[1;33mwarning[TL004]" in on_a_terminal([*TL_LINT, "check"])
    monkeypatch.setenv("NO_COLOR", "1")
    shown = on_a_terminal([*TL_LINT, "check"])
    assert "^^^^^^" in shown
    assert "\x1b[1" not in shown


def test_progress_shows_on_a_terminal_alone(project):
    project.write("a.py", HEADER)
    script = "from tl_lint.apps.output import progress; progress._DELAY_SECONDS = 0; "
    script += "from tl_lint.apps.cli import main; "
    command = [sys.executable, "-c", script + "main(['check', '--no-cache'])"]
    assert "] 1/1\r\x1b[KChecked 1 file" in on_a_terminal(command)
    assert project.spawn(command=command).errors == "Checked 1 file: nothing to report.\n"


@pytest.mark.parametrize("name", ["concise", "full"])
def test_a_closed_pipe_is_quiet(project, name):
    project.write("a.py", HEADER + UNKNOWN)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*TL_LINT, "check", "--output-format", name], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_to_a_full_disk(project):
    project.write("a.py", HEADER + UNKNOWN)
    with open("/dev/full", "w") as full:
        done = subprocess.run([*TL_LINT, "check"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "tl-lint: error: [Errno 28] No space left on device\n")


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "arguments",
    [["check", "--exit-zero", "--no-cache"], ["check", "--fix", "-"], ["audit", "a.py"], ["explain", "TL101"]],
)
def test_output_that_is_cut_short_does_not_pass_for_whole(project, unbuffered, arguments):
    source = project.write("a.py", kernel_of_length(100) + UNKNOWN * 5)
    with open("output", "wb") as output:
        done = subprocess.run(
            [*TL_LINT, *arguments],
            input=source.read_bytes(),
            stdout=output,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (done.returncode, b"File too large" in done.stderr) == (2, True)


def test_a_write_that_the_system_cuts_short_damages_nothing(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # which would be cut short too
    text = HEADER + "x = 1  # noqa: TL001\n" + "y = 2\n" * 500
    project.write("a.py", text)
    result = project.spawn("check", "--fix", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert (result.status, project.read("a.py"), os.listdir()) == (2, text, ["a.py"])
    assert "File too large" in result.errors


def test_a_console_that_cannot_show_chinese(project):
    project.write("算子.py", HEADER + UNKNOWN)
    result = project.spawn("check", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert result.output.startswith(r"\u7b97\u5b50.py:2:")


def test_a_long_run_does_not_keep_the_models_of_finished_files(project):
    for number in range(301):
        project.write(f"k{number}.py", HEADER)
    script = (
        "import gc, sys; from tl_lint.apps.cli import main; from tl_lint.readers.program import Program; gc.disable()\n"
        "main(['check', '--jobs', '1']); print(sum(isinstance(each, Program) for each in gc.get_objects()))"
    )
    assert project.spawn(command=[sys.executable, "-c", script]).output == "0\n"


def test_the_pool_gives_what_one_process_gives(project):
    project.write("tl-lint.toml", "per-file-ignores = {'k1*.py' = ['TL004']}\n")
    for number in range(20):
        project.write(f"ops/k{number}.py", HEADER + UNKNOWN + "x = 1  # noqa: TL001\n" + "# padding\n" * 4000)
    arguments = "check", "--output-format", "json", "--ignore", "TL003", "--jobs"
    alone = project.spawn(*arguments, "1", "--no-cache")
    assert alone.output.count("TL004") == 9
    assert project.spawn(*arguments, "2") == project.spawn(*arguments, "2") == alone


@pytest.mark.skipif(sys.platform != "linux", reason="workers inherit the patch only by fork")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_stops_everything_quietly(project, jobs):
    for number in range(20):
        project.write(f"k{number}.py", HEADER + "# padding\n" * 4000)
    script = (
        "import signal, sys, time; from tl_lint.apps.cli import main; from tl_lint.engine.run import Run\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored\n"
        "Run.examine_file = lambda *_, **__: (open('../started', 'w').close(), time.sleep(600))\n"
        f"sys.exit(main(['check', '--jobs', '{jobs}']))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            while not os.path.exists("../started") and process.poll() is None:
                time.sleep(0.02)
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60) == (None, b"")  # the pipe closes once the workers have gone too
            assert process.returncode == 130
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_no_command_lists_the_commands(project):
    result = project.run()
    assert result.status == 2
    assert "convert a script for the A5 simulator" in result.errors


def test_python_m_runs_no_file_of_the_working_folder(project):
    for name in ("json", "math", "ast", "token", "typing", "argparse", "pathspec"):
        project.write(f"{name}.py", f"open('{name} ran', 'w')\n")
    project.write(".gitignore", "build\n")
    project.write("op.py", HEADER + UNKNOWN)
    assert "TL004" in project.spawn("check").output
    assert list(project.root.glob("* ran")) == []
