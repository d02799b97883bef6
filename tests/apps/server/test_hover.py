import pytest

TEXT = """\
import tilelang
import tilelang.language as T


@T.macro
def double(tile):
    T.tile.add(tile, tile, tile)


@tilelang.jit(out_idx=[-1])
def twice(rows, dtype="float32"):
    N = T.symbolic("N")

    @T.prim_func
    def main(X: T.Tensor((N, 128), dtype), Y: T.Tensor((rows, 128), dtype)):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            x_ub = T.alloc_ub((rows, 128), dtype)  # x_ub holds a tile
            _ = "😀😀😀😀"; T.copy(X[0, 0], x_ub)
            double(x_ub)
            T.copy(x_ub, Y)

    return main


twice(64)
twice(128, "float16")
x_ub = 1
"""
FIRST = "x_ub: UB, [64, 128], float32, 32,768 of 196,352 bytes (16.7% of UB on A3)\n    in twice with rows=64"
SECOND = "x_ub: UB, [128, 128], float16, 32,768 of 196,352 bytes (16.7% of UB on A3)\n    in twice with rows=128"


@pytest.fixture
def hover(project, editor):
    path = project.write("a.py", TEXT)
    editor.show(path)

    def at(words):
        before = TEXT[: TEXT.index(words)]
        return editor.hover(path, before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le")) // 2)

    return at


@pytest.mark.parametrize(
    "words", ["x_ub = T.alloc", "x_ub)\n            double", "x_ub)\n            T.copy", "tile, tile, tile"]
)
def test_an_on_chip_buffer_in_each_specialisation(hover, words):
    text = hover(words)
    assert FIRST in text
    assert SECOND in text


def test_tensor_parameters(hover):
    assert "X: GM, [N, 128], float32\n" in hover("X[0, 0]")
    assert "Y: GM, [64, 128], float32, 32,768 bytes\n" in hover("Y: T.Tensor")


@pytest.mark.parametrize("words", ["x_ub = 1", "x_ub holds", "cid, vid", "tile.add", "😀"])
def test_other_words_have_none(hover, words):
    assert hover(words) is None
