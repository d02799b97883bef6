"""Each operation's model against the real compiler's output, run on pto-isa's CPU back end.

A C++ build is slow, so a kernel holds many cases. Every operand is copied back, which shows side effects too.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.conformance.operation_cases import ALL, KERNELS
from tests.runtime.operations.bench import NAMES, perform
from tl_lint.runtime.operations import FUNCTIONS
from tl_lint.targets.toolchain import BackEnd

CASES = [case for cases in KERNELS for case in cases]
SCRIPT = """
from pathlib import Path
import numpy as np
import tilelang
import tilelang.language as T
from cpu_device import CpuKernel

@T.prim_func
def main({parameters}):
    with T.Kernel(1, is_npu=True) as (cid, vid):
        {allocations}
        with T.Scope("{scope}"):
            if {guard}:
                {body}

with tilelang.tvm.transform.PassContext(opt_level=3):
    source = tilelang.lower(main, target="pto", platform="A5").kernel_source
paths = [Path(__file__).with_name(name) for name in {names}]
arrays = [np.fromfile(path, np.uint8) for path in paths]
CpuKernel(source, "-O0")(arrays)
for path, array in zip(paths, arrays):
    array.tofile(path)
"""


def label(case, operand):
    return f"{operand}_{next(n for n, each in enumerate(CASES) if each is case)}"


def route(case, operand):
    """The memories that an operand passes through on its way in."""
    if operand in "AB":
        return ["L1", f"L0{operand}"] if "T.mma" in case.statements else ["L1"]
    return ["L0C" if operand == "C" else "ub"]


def write_script(folder, cases):
    parameters, allocations, body = {}, [], []
    for case in cases:
        statements, copies_out = case.statements, []
        for operand, array in case.operands.items():
            tensor = place = label(case, operand)
            array.tofile(folder / tensor)
            parameters[tensor] = declaration = f'({array.shape}, "{NAMES[array.dtype]}")'
            for memory in route(case, operand):
                source, place = place, f"{tensor}_{memory}"
                allocations.append(f"{place} = T.alloc_{memory}{declaration}")
                body += [f"T.copy({source}, {place})"] * (memory != "L0C")
            copies_out += [f"T.copy({place}, {tensor})"] * (memory in ("ub", "L0C"))
            statements = re.sub(rf"\b{operand}\b", place, statements)
        body += [*statements.split("; "), *copies_out]
    is_cube = "C" in cases[0].operands
    script = folder / f"kernel_{next(iter(parameters))}.py"
    script.write_text(
        SCRIPT.format(
            parameters=", ".join(f"{name}: T.Tensor{declaration}" for name, declaration in parameters.items()),
            allocations=f"\n{' ' * 8}".join(allocations),
            scope="C" if is_cube else "V",
            guard="cid == 0" if is_cube else "vid == 0",
            body=f"\n{' ' * 16}".join(body),
            names=list(parameters),
        )
    )
    return script


@pytest.fixture(scope="module")
def results(oracle, tmp_path_factory):
    """The folder that holds each operand as the compiled code left it."""
    folder = tmp_path_factory.mktemp("operations")
    ran = oracle.run_example([write_script(folder, cases) for cases in KERNELS])
    assert all(result["exit"] == 0 for result in ran), "\n".join(map(str, ran))
    return folder


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_models_agree_with_the_compiled_code(case, results):
    for back_end, left_out in [(BackEnd.PTO_A5, ()), (BackEnd.ASCENDC, case.only_pto)]:
        if left_out == ALL:
            continue
        for operand, modelled in vars(perform(case.statements, back_end, **case.operands)).items():
            if operand not in (*left_out, *case.unspecified):
                if operand == "d" and re.match(r"T.tile.(sort|topk)", case.statements):
                    # The CPU back end converts an index's bits to a float; a device, by upstream's tests, keeps them.
                    modelled[..., 1::2] = modelled.view(np.uint32)[..., 1::2]
                compiled = np.fromfile(results / label(case, operand), modelled.dtype).reshape(modelled.shape)
                modelled, compiled = modelled.astype(np.float64), compiled.astype(np.float64)
                margin = case.tolerance and case.tolerance * np.abs(compiled).max()
                np.testing.assert_allclose(modelled, compiled, 0, margin, err_msg=f"{operand} on {back_end.value}")


def test_the_docs_list_the_operations_that_are_not_compared():
    compared = {name for case in CASES for name in re.findall(r"T\.([\w.]+)\(", case.statements)}
    page = (Path(__file__).parents[2] / "docs/run-operations.md").read_text(encoding="utf-8")
    table = page.split("### Not compared")[1].split("\n#")[0]
    listed = {
        f"tile.{name}" for row in re.findall(r"^\| (`.*?) \|", table, re.M) for name in re.findall(r"`(\w+)`", row)
    }
    assert listed == set(FUNCTIONS) - compared
