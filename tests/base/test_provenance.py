import pytest

from tl_lint.base.provenance import Provenance, read_provenance, stamp

MADE = Provenance("merge", ("a.py",), ("--l0", "2"))


def test_a_header_is_read_back_and_shows_edits():
    text = stamp("x = 1\n", MADE)
    assert read_provenance(text) == (*MADE, False, 1)
    assert read_provenance(text.replace("x = 1", "x = 2")).edited
    assert read_provenance("# Licence\n" + text)[3:] == (True, 2)
    assert read_provenance("x = 1\n") is None


@pytest.mark.parametrize("name", ['a"b.py', "a\nraise SystemExit\n.py", "coding=gbk.py", "算子\u2028.py", "\udcff.py"])
def test_a_path_stays_text_in_the_header(name):
    text = stamp("x = '算'\n", Provenance("sim", (name,)))
    names = {}
    exec(text.encode(), names)
    assert names["x"] == "算"
    assert read_provenance(text).sources == (name,)
