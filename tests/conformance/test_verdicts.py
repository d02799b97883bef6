"""Under the real compiler, each converted form of verdict passes a right kernel and fails a wrong one."""

import json

import pytest

from tests.fixers.verdict_forms import CARRIED, KERNEL, SHARED, wrong
from tests.harness import document_of
from tl_lint.fixers import convert_for_simulator, merge_into_example
from tl_lint.rules import Example

CONVERSIONS = {f"{name}.example": (merge_into_example, test) for name, test in (CARRIED | SHARED).items()} | {
    f"{name}.sim": (convert_for_simulator, test) for name, test in CARRIED.items()
}
# One process runs them all. It parses, lowers and builds each of the four distinct kernels once.
DRIVER = """
import contextlib, functools, io, json, os, pathlib
import no_npu, run_example, run_sim, tilelang, tilelang.language as T

def once(action, key):
    made = {}
    @functools.wraps(action)  # the parser reads an attribute of the decorator
    def cached(subject, **options):
        if key(subject) not in made:
            made[key(subject)] = action(subject, **options)
        return made[key(subject)]
    return cached

T.prim_func = once(T.prim_func, lambda main: (main.__globals__["AMOUNT"], main.__closure__[0].cell_contents))
tilelang.lower = once(tilelang.lower, id)
run_example.CpuKernel = run_sim.CpuKernel = functools.cache(run_sim.CpuKernel)

root, results = pathlib.Path(__file__).parent, {}
os.chdir(root)
run_sim.lay_out_cann(root / "cann")
for path in [*root.glob("*.example.*"), *root.glob("*.sim.*")]:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        is_example = ".example." in path.name
        status = run_example.run(path, "cpu")["exit"] if is_example else run_sim.run(path, run_sim.Machine("cpu"))
    results[path.name] = str(status), output.getvalue().lower().count("kernel output match!")
(root / "results.json").write_text(json.dumps(results))
"""


@pytest.fixture(scope="module")
def results(oracle, tmp_path_factory):
    root = tmp_path_factory.mktemp("verdicts")
    for name, (convert, test) in CONVERSIONS.items():
        text = convert(document_of(Example(KERNEL, "add_one.py", {"test_add_one.py": test}))).text
        (root / f"{name}.right").write_text(text, "utf-8")
        (root / f"{name}.wrong").write_text(wrong(text), "utf-8")
    (root / "driver.py").write_text(DRIVER)
    oracle.run(root / "driver.py")
    return json.loads((root / "results.json").read_text())


@pytest.mark.parametrize("name", CONVERSIONS)
def test_the_verdict_survives(results, name):
    assert results[f"{name}.right"] == ["0", 1]
    status, matches = results[f"{name}.wrong"]
    assert (status.startswith(("AssertionError", "FAILED")), matches) == (True, 0), status
