import pytest

from tests.harness import SAMPLES, findings

FAULTS = {
    "atomic_into_empty_output": "TL541",
    "gemm_l0_overflow": "TL404",
    "gm_column_copy": "TL431",
    "silu_inplace": "TL451",
    "symbolic_alloc": "TL405",
    "tile_column_slice": "TL430",
    "tile_scalar_multi_index": "TL450",
    "ub_overflow": "TL401",
    "ub_row_unaligned": "TL410",
}


@pytest.mark.parametrize("path", sorted((SAMPLES / "cases").glob("*.py")), ids=lambda path: path.stem)
def test_only_the_marked_line_of_a_bad_file_is_reported(path):
    code = FAULTS.get(path.stem.removesuffix("_bad"))
    marked = [at for at, line in enumerate(path.read_text("utf-8").splitlines(), 1) if code and "# FAULT" in line]
    found = findings("TL4", path) + findings("TL54", path)
    assert [(each.code, each.span.line) for each in found] == [(code, line) for line in marked]
