import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import document_of
from tl_lint.base.provenance import Provenance, stamp
from tl_lint.fixers import Refusal
from tl_lint.fixers.common.carry import Carrier
from tl_lint.fixers.common.delivery import guard_overwrite
from tl_lint.fixers.common.finish import finish

MADE = Provenance("merge", ("a.py",), ("--l0", "2"))


def bundled(tmp_path, wanted, reserved=(), **files):
    for name, text in files.items():
        (tmp_path / f"{name}.py").write_text(text)
    document = document_of(tmp_path / "main.py")
    carrier = Carrier(document)
    carrier.need(document.source, [wanted])
    bundle = carrier.bundle(reserved)
    return "\n".join([*bundle.imports, *(each.text for each in bundle.definitions)])


def result_of(text):
    names = {}
    exec(text, names)
    return names["f"]()


def test_importing_the_package_does_not_load_libcst():
    code = "import sys; from tl_lint.fixers import Refusal; sys.exit('libcst' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_closure_has_comments_changes_and_only_the_needed_imports(tmp_path):
    main = (
        "import os, math\n# Sizes\nA = {}  # filled below\nA['n'] = 4\nB = 1\n"
        "def f():\n    return math.sqrt(A['n'])\nif __name__ == '__main__':\n    A = None\n"
    )
    text = bundled(tmp_path, "f", main=main)
    assert result_of(text) == 2
    assert "# Sizes\nA = {}  # filled below" in text
    assert "os" not in text
    assert "B" not in text


@pytest.mark.parametrize(
    "main",
    [
        "from op import g\nN = 1\ndef f():\n    return g() + N\n",
        "from op import *\nN = 1\ndef f():\n    return g() + N\n",
        "import op as m\nN = 1\ndef f():\n    g = m.g()\n    return g + N\n",
        "N = 1\ndef f():\n    from op import g as h\n    return h() + N\n",
        "from op import g\nimport os as m\ndef f():\n    return g() + len(f'{m.sep}')\n",
        "from op import g\ndef f():\n    return g() + abs(-1)\n",
    ],
)
def test_names_keep_their_meaning_in_one_file(tmp_path, main):
    op = "import math as m\nN = 100\ndef abs(N):\n    return N\ndef g():\n    return abs(m.sqrt(N))\n"
    text = bundled(tmp_path, "f", main=main, op=op)
    assert "from op" not in text
    assert "import op" not in text
    assert result_of(text) == 11


def test_a_reserved_name_is_left_free(tmp_path):
    text = bundled(tmp_path, "f", ["n"], main="n = 1\ndef f():\n    global n\n    n += 1\n    return dict(n=n)\n")
    assert result_of(text + "\nn = 7") == {"n": 2}


@pytest.mark.parametrize(
    ("binding", "use"),
    [
        ("try:\n    import n\nexcept ImportError:\n    n = None", "4 if n is None else 0"),
        ("try:\n    import math as n\nexcept ImportError:\n    n = None", "n.sqrt(16)"),
        ("try:\n    from math import (\n        pi,  # kept\n        sqrt as n,\n    )\nfinally:\n    pass", "n(16)"),
        ("if True:\n    from math import sqrt", "sqrt(16)"),
        ("if True: import os, math", "math.sqrt(16)"),
        ("if True:\n    import os, xml.dom", "xml.dom.Node.CDATA_SECTION_NODE"),
        ("import xml.dom", "xml.dom.Node.CDATA_SECTION_NODE"),
        ("def load():\n    global n\n    import math as n\nn = None", "load() or n.sqrt(16)"),
        ("from math import sqrt\nsqrt = staticmethod(sqrt)", "sqrt(16)"),
        ("sqrt = None\nfrom math import pi, sqrt", "sqrt(16)"),
        ("import xml\ntry:\n    import xml.dom\nexcept ImportError:\n    pass", "xml.dom.Node.CDATA_SECTION_NODE"),
    ],
)
@pytest.mark.parametrize("reserved", [(), ("n", "sqrt", "math", "xml")], ids=["free", "reserved"])
def test_an_import_is_renamed_with_its_uses(tmp_path, binding, use, reserved):
    text = bundled(tmp_path, "f", reserved, main=f"{binding}\ndef f():\n    return {use}\n")
    assert ("# kept" in text) == ("# kept" in binding)
    check = f"assert f() == 4\nassert not globals().keys() & {set(reserved)}"
    assert subprocess.run([sys.executable, "-S", "-c", f"{text}\n{check}"], cwd=tmp_path).returncode == 0


def test_an_import_inside_a_function_keeps_its_name(tmp_path):
    main = "math = 3\ndef g():\n    import math\n    return math.sqrt(1)\ndef f():\n    return g() + math\n"
    assert result_of(bundled(tmp_path, "f", ["math"], main=main)) == 4


def test_a_library_that_is_imported_beside_a_project_file_stays(tmp_path):
    main = "def f():\n    import math, op\n    return math.sqrt(op.N)\n"
    assert result_of(bundled(tmp_path, "f", main=main, op="N = 16\n")) == 4


def test_finish_passes_ruff_without_changing_copied_code(tmp_path):
    (tmp_path / "ruff.toml").write_text("line-length = 140\n[lint]\nselect = ['E', 'F', 'I']\n")
    (tmp_path / "below").mkdir()
    path = tmp_path / "below" / "out.py"
    path.write_text(finish(f"import sys\nimport os\ndef f():\n\tl = os.sep\nx = {[*range(30)]}\n", MADE, path)[0])
    assert "    l = os.sep" in path.read_text()
    assert "sys" not in path.read_text()
    for command in (["check"], ["format", "--check"]):
        assert subprocess.run([sys.executable, "-m", "ruff", *command, "--no-cache", path]).returncode == 0


@pytest.mark.parametrize("body", ["print(missing)\n", "def f(:\n"])
def test_finish_refuses_what_cannot_run(tmp_path, body):
    with pytest.raises(Refusal, match="would not run"):
        finish(body, MADE, tmp_path / "out.py")


@pytest.mark.parametrize(
    ("existing", "reason"),
    [
        (stamp("x = 1\n", MADE), None),
        (stamp("x = 1\n", MADE).replace("\n", "\r\n"), None),
        ("x = 1\n", "did not write it"),
        (stamp("x = 1\n", MADE) + "y = 2\n", "was edited"),
        (stamp("x = 1\n", Provenance("merge", ("b.py",))), "generated from b.py"),
    ],
)
def test_only_an_unedited_output_of_the_same_input_is_replaced(tmp_path, existing, reason):
    (tmp_path / "a.py").write_text("")
    (path := tmp_path / "out.py").write_bytes(existing.encode())
    document = document_of(tmp_path / "a.py")
    guard_overwrite(document, path, "merge", force=True)
    if reason:
        with pytest.raises(Refusal, match=reason):
            guard_overwrite(document, path, "merge")
    else:
        guard_overwrite(document, path, "merge")


def test_not_even_force_replaces_an_input(tmp_path):
    (tmp_path / "a.py").write_text("")
    Path(tmp_path, "link.py").symlink_to("a.py")
    with pytest.raises(Refusal, match="is an input"):
        guard_overwrite(document_of(tmp_path / "a.py"), tmp_path / "link.py", "merge", force=True)


@pytest.mark.parametrize(
    "otherwise", ["else:\n    N = 2", "elif N:\n    N += 1", "else:\n    from math import e\n    N = int(e)"]
)
def test_the_else_of_a_main_block_counts_only_in_a_file_that_is_imported(tmp_path, otherwise):
    module = f"N = 1\ndef f():\n    return N\nif __name__ == '__main__':\n    print(N)\n{otherwise}\n"
    assert result_of(bundled(tmp_path, "f", main="from other import f\n", other=module)) == 2
    assert result_of(bundled(tmp_path, "f", main=module)) == 1
