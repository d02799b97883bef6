"""A kernel whose size comes from the file beside it."""

import os

import pytest

OPERATOR = """\
import tilelang
import tilelang.language as T

from sizes import WIDTH


@tilelang.jit(out_idx=[1], pass_configs={"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True})
def copy_rows(width):
    @T.prim_func
    def main(X: T.Tensor((2, width), "float32"), Y: T.Tensor((2, width), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            line = T.alloc_ub((width,), "float32")
            T.copy(X[vid, 0], line)
            T.copy(line, Y[vid, 0])

    return main


copy_rows(WIDTH)
"""
ACCEPTED = OPERATOR.replace('(width,), "float32")', '(width,), "float32")  # tl-lint: ignore[TL401]')
TOO_WIDE, NARROW = "WIDTH = 65536\n", "WIDTH = 256\n"


def found(project, *paths):
    return [(each["path"], each["code"], each["line"]) for each in project.findings(*paths)]


def test_a_linked_script_imports_from_beside_its_target(project):
    for folder, sizes in (("real", TOO_WIDE), ("other", NARROW), ("links", NARROW)):
        project.write(f"{folder}/sizes.py", sizes)
    project.write("real/op.py", OPERATOR)
    os.symlink("../real/op.py", "links/op.py")
    assert found(project, "links", "real") == [("real/op.py", "TL401", 12)]
    assert found(project, "links") == [("links/op.py", "TL401", 12)]
    os.remove("links/op.py")
    os.symlink(project.write("other/op.py", OPERATOR), "links/op.py")
    assert found(project, "links") == []


@pytest.mark.parametrize(("sizes", "expected"), [(TOO_WIDE, []), (NARROW, [("op.py", "TL003", 12)])])
def test_a_suppression_is_judged_when_all_is_known(project, sizes, expected):
    project.write("op.py", ACCEPTED)
    project.write("sizes.py", sizes)
    assert found(project, "op.py") == expected


@pytest.mark.parametrize(
    "files",
    [
        {"sizes.py": TOO_WIDE + "def f(:\n"},
        {"sizes.py": f"{TOO_WIDE}# 中文\n".encode("gbk")},
        {"sizes.py": "WIDTH = int(input())\n"},
        {},
        {"sizes.py": NARROW, "test_op.py": "from op import copy_rows\ncopy_rows(65536\n"},
        {"sizes.py": NARROW, "op.py": ACCEPTED.replace("copy_rows(WIDTH)\n", "")},
        {"sizes.py": NARROW, "op.py": ACCEPTED.replace("T.copy(X[vid, 0], line)", "tilelang.elsewhere(X, line)")},
    ],
    ids=["syntax", "encoding", "outside", "missing", "broken test", "no call", "unknown operation"],
)
def test_a_suppression_stays_when_something_went_unchecked(project, files):
    for name, text in {"op.py": ACCEPTED, **files}.items():
        project.write(name, text)
    assert "TL003" not in project.codes("op.py")
