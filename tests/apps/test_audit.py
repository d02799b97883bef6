import json

import pytest

from tests.harness import SAMPLES
from tl_lint.rules._examples import AUTOMATIC, in_kernel

SCALAR_LOOP = SAMPLES / "cases/gm_scalar_loop_bad.py"


def audit(project, *arguments):
    result = project.run("audit", "--output-format", "json", *arguments)
    assert result.status == 0, result.errors
    return json.loads(result.output)


def audit_of(project, body, **options):
    (record,) = audit(project, project.write("kernel.py", in_kernel(body, **options).text))
    return record


def fields(block):
    return dict(line.split(": ", 1) for line in block.splitlines() if ": " in line)


def test_json_of_a_specialisation(project):
    (record,) = audit(project, SCALAR_LOOP)
    assert (record["kernel"], record["arguments"]) == ("double", {"height": 1024, "width": 2048, "rows": 32})
    assert record["buffers"] == [{"name": name, "shape": [1024, 2048], "dtype": "float32"} for name in "XY"]
    assert [(each["name"], each["memory"], each["bytes"]) for each in record["on_chip"]] == [("line", "ub", 8192)]
    assert record["usage"] == {"ub": 8192, "l1": 0, "l0a": 0, "l0b": 0, "l0c": 0}
    assert record["cost"] == {
        "gm_passes": 1,
        "gm_bytes": 2 * 1024 * 2048 * 4,
        "gm_scalar_accesses": 2_097_152,
        "dma_transactions": 1024,
        "average_dma_bytes": 8192,
        "div_mod_per_element": 0,
        "blocks": 16,
        "active_cores": {"cube": 0, "vector": 32},
        "serial_tasks_per_core": 32,
        "at_most": {"gm_scalar_accesses": 2_097_152, "dma_transactions": 1024},
    }


@pytest.mark.parametrize("source", sorted(SAMPLES.glob("generated/gm_*.cpp")), ids=lambda path: path.stem)
def test_python_and_generated_source_agree(project, source):
    python, generated = audit(project, SAMPLES / f"cases/{source.name.partition('.')[0]}.py", source)
    assert (python["cost"], python["usage"]) == (generated["cost"], generated["usage"])


def test_a_symbolic_size_is_a_string_and_its_cost_null(project):
    tensors = 'X: T.Tensor((T.symbolic("N"), 128), "float"), Y: T.Tensor((int(input()), 128), "float")'
    body = 'x = T.alloc_ub((128,), "float")\nfor r in T.serial(X.shape[0]):\n    T.copy(X[r, 0], x)'
    record = audit_of(project, body, parameters=tensors)
    assert [(each["shape"], each["dtype"]) for each in record["buffers"]] == [
        (["N", 128], "float32"),
        ([None, 128], "float32"),
    ]
    assert (record["cost"]["dma_transactions"], record["cost"]["at_most"]["dma_transactions"]) == (None, "N * 2")


@pytest.mark.parametrize(("rows", "staged"), [("64", 8192), ("int(input())", None)])
def test_a_product_of_unknown_size_stages_an_unknown_amount(project, rows, staged):
    body = f'm = {rows}\na = T.alloc_L1((m, 64), "float16")\nb = T.alloc_L1((64, 64), "float16")\n'
    record = audit_of(project, f'{body}c = T.alloc_L0C((m, 64), "float32")\nT.gemm_v0(a, b, c, init=True)')
    assert (record["usage"]["l0a"], record["usage"]["l0b"]) == (staged, 8192)


def test_an_unknown_buffer_or_operation_makes_totals_null(project):
    record = audit_of(project, 'x = T.alloc_ub((int(input()),), "float32")\nT.copy(X[0, 0], x)\nT.mystery(x, Y)')
    assert (record["on_chip"][0]["bytes"], record["usage"]["ub"], record["cost"]["dma_transactions"]) == (None,) * 3


def test_edge_tiles_count_the_bytes_that_exist(project):
    body = 'x = T.alloc_ub((48, 128), "float32")\nT.copy(X[vid * 48, 0], x)'
    cost = audit_of(project, body)["cost"]
    assert (cost["gm_passes"], cost["average_dma_bytes"]) == (1, 32 * 128 * 4)


def test_threads_split_a_tile_between_the_vector_cores(project):
    body = 'x = T.alloc_ub((64, 128), "float32")\nT.copy(X[0, 0], x)\nT.copy(x, Y[0, 0])'
    cost = audit_of(project, body, launch="1, threads=2", ids="cid")["cost"]
    assert (cost["dma_transactions"], cost["average_dma_bytes"], cost["gm_passes"]) == (4, 16384, 1)


def test_address_divisions_idle_cores_and_waves(project):
    body = """
        x = T.alloc_ub((96,), "float32")
        if vid == 0:
            for i in T.serial(96):
                x[i] = X[i // 12, i % 12]
    """
    cost = audit_of(project, body, launch="50")["cost"]
    assert (cost["div_mod_per_element"], cost["active_cores"], cost["serial_tasks_per_core"]) == (
        2,
        {"cube": 0, "vector": 24},
        3,
    )
    on_a5 = audit_of(project, body, launch="50", options=f'platform="A5", target="pto", pass_configs={AUTOMATIC}')
    assert (on_a5["cost"]["active_cores"], on_a5["capacity"]["ub"]) == (None, 262_144)


def test_arguments_that_json_cannot_hold(project):
    text = SCALAR_LOOP.read_text().replace("width, rows):", "width, rows, fill=-1e999, order=(1, 0)):")
    output = project.run("audit", "--output-format", "json", project.write("a.py", text)).output
    assert json.loads(output, parse_constant=pytest.fail)[0]["arguments"]["fill"] == "-inf"


def test_the_table_has_a_bar_for_each_memory(project):
    lines = project.run("audit", SAMPLES / "cases/ub_overflow_bad.py").output.splitlines()
    bars = {line.split()[0]: line for line in lines if "░" in line or "█" in line}
    assert list(bars) == ["UB", "L1", "L0A", "L0B", "L0C"]
    assert "░" not in bars["UB"]
    assert bars["UB"].split()[-4:] == ["245,760", "196,352", "49,408", "over"]


def test_users_text_stays_text(project):
    text = SCALAR_LOOP.read_text().replace("width, rows):", "width, rows, note='[red]\\x1b[2J'):")
    for output_format in ("full", "blocks"):
        output = project.run("audit", "--output-format", output_format, project.write("[bold]\x1b.py", text)).output
        assert "\x1b" not in output
        assert all(word in output for word in ("[red]", "[bold]"))


@pytest.mark.parametrize(("twin", "result", "accesses"), [("bad", "fail", "2,097,152"), ("good", "unknown", "0")])
def test_the_cost_block_never_passes_what_was_not_timed(project, twin, result, accesses):
    output = project.run("audit", "--output-format", "blocks", SAMPLES / f"cases/gm_scalar_loop_{twin}.py").output
    assert output.startswith("[REORDER-COST-AUDIT]\n")
    block = fields(output.partition("\n\n")[0])
    assert (block["result"].split()[0], block["gm_scalar_accesses"]) == (result, accesses)
    assert block["largest_case_timeout_gate"].startswith("unknown")


def test_the_host_block_has_strides_storage_and_a_verdict(project):
    wrapper = """

def run(x):
    flipped = x.permute(1, 0)
    return double(1024, 2048, 32)(flipped.contiguous())


run(torch.randn(2048, 1024).npu())
"""
    text = SCALAR_LOOP.read_text().partition("\n\nif __name__")[0] + wrapper
    output = project.run("audit", "--output-format", "blocks", project.write("a.py", text)).output
    whole, view, copy = map(fields, output.partition("[HOST-METADATA-AUDIT]\n")[2].split("\n\n"))
    assert whole["result"] == "reject"
    assert list(view.values())[1:] == ["(1024, 1) -> (1, 1024)", "true", "false", "allow"]
    assert list(copy.values())[1:] == ["(1, 1024) -> (2048, 1)", "false", "true", "reject"]


def test_a_kernel_is_shown_once_for_a_folder_and_can_be_chosen(project):
    folder = SAMPLES / "operators"
    everything = audit(project, folder)
    assert len({json.dumps(record) for record in everything}) == len(everything) > 2
    name = everything[0]["kernel"]
    assert {record["kernel"] for record in audit(project, folder, "--kernel", name)} == {name}
    refused = project.run("audit", folder, "--kernel", "absent")
    assert (refused.status, name in refused.errors) == (2, True)


def test_a_broken_file_is_named_and_the_rest_are_audited(project):
    project.write("broken.py", "import tilelang\ndef (")
    result = project.run("audit", "--output-format", "json", "broken.py", SCALAR_LOOP)
    assert (result.status, "broken.py:2" in result.errors, len(json.loads(result.output))) == (2, True, 1)


def test_damaged_generated_source_says_why_its_cost_is_unknown(project):
    text = (SAMPLES / "generated/gm_scalar_loop_bad.pto.cpp").read_text()
    result = project.run("audit", project.write("cut.cpp", text.partition('extern "C" void call')[0]))
    assert "cut.cpp:8: the generated source has no launch" in result.errors
    assert "GM scalar accesses     unknown" in result.output


def test_files_without_kernels(project):
    project.write("plain.py", "x = 1\n")
    project.write("plain.cpp", "int main() {}\n")
    assert audit(project, ".") == []
    assert project.run("audit", "absent.py").status == 2


def test_the_ir_of_a_kernel_is_printed(project):
    result = project.run("audit", "--ir", SAMPLES / "cases" / "ub_overflow_good.py")
    lines = result.output.splitlines()
    assert (result.status, lines[2]) == (0, "  toolchain tilelang-ascend, ascendc, A3")
    assert "  buffer x_ub: float32[64, 160] in UB" in lines
    assert "unknown" not in result.output


def test_the_ir_of_a_kernel_that_is_not_there(project):
    result = project.run("audit", "--ir", "--kernel", "other", SAMPLES / "cases" / "ub_overflow_good.py")
    assert (result.status, result.output, "no kernel is named `other`" in result.errors) == (2, "", True)
