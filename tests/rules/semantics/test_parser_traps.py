"""Python that means something else in a kernel."""

import pytest

from tests.rules.dtypes.programs import MATRICES, assert_marked, fixed, only, program
from tl_lint.base.findings import Severity
from tl_lint.rules import Example

TILE = 'u = T.alloc_ub((64, 128), "float32")'


def with_init(arguments, **options):
    body = f"""
        a = T.alloc_L1((64, 64), "float16")
        acc = T.alloc_L0C((64, 64), "float32")
        for g, k in T.grid(2, 4):
            T.gemm_v0(a, a, acc, {arguments}
    """
    return program(body, parameters=MATRICES, **options)


def in_loop(lines, **options):
    return program([TILE, "for i in T.serial(8):\n    " + lines.replace("\n", "\n    ")], **options)


FIRST = "def first(g, k):\n    return g == 0 and k == 0"
LOGIC = {
    "and": with_init("init=g == 0 and k == 0)  #! TL501"),
    "or": with_init("init=(g < 1 or k == 0))  #! TL501"),
    "not": with_init("init=not k != 0)  #! TL501"),
    "chain": with_init("init=g == k == 0)  #! TL501"),
    "nested": with_init("init=T.if_then_else(g == 0 and k == 0, True, False))  #! TL501"),
    "or a static false": with_init("init=k == 0 or flag)  #! TL501", signature="flag=False"),
    "helper": with_init("init=first(g, k))", before=FIRST + "  #! TL501"),
    "helper's if": in_loop(
        "u[0, f(i)] = 1.0", before="def f(i):\n    if i == 0:  #! TL501\n        return 1\n    return 0"
    ),
    "macro keyword": in_loop("m(on=i > 0 and cid == 0)  #! TL501", before="@T.macro\ndef m(on):\n    pass"),
    "conditional": in_loop("u[0, i] = 1.0 if i < 2 else 2.0  #! TL501"),
    "in": in_loop("if i in (0, 1):  #! TL501\n    u[0, i] = 1.0"),
    "min": in_loop("u[0, min(i, 2)] = 1.0  #! TL501"),
    "positional": with_init("False, False, g == 0 and k == 0)"),
    "T.And": with_init("init=T.And(g == 0, k == 0))"),
    "ampersand": with_init("init=(g == 0) & (k == 0))"),
    "static first": with_init("init=flag and k == 0)", signature="flag=True"),
    "unknown arguments": with_init("init=n > 1 and m > 1)", signature="n, m", after=""),
    "helper on constants": with_init("init=first(0, 0))", before=FIRST),
    "condition": in_loop("if i > 0 and not cid == 1:\n    u[0, i] = 1.0"),
    "assigned": in_loop("both = i > 0 and cid == 1\nu[0, i] = T.Select(both, 1.0, 0.0)"),
    "in a macro's condition": in_loop("m(i=i)", before="@T.macro\ndef m(i):\n    if i > 0 or i < 5:\n        pass"),
    "static conditional": in_loop("u[0, i] = 1.0 if n > 2 else 2.0", signature="n", after=""),
    "static min": in_loop("u[0, min(n, 2)] = 1.0", signature="n", after=""),
    "T.min": in_loop("u[0, T.min(i, 2)] = 1.0"),
}


@pytest.mark.parametrize("text", LOGIC.values(), ids=LOGIC)
def test_logic(text):
    assert_marked(text, "TL5")


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("g == 0 and k == 0", "T.And(g == 0, k == 0)"),
        ("g == 0 and k == 0 and cid < 1", "T.And(T.And(g == 0, k == 0), cid < 1)"),
        ("(g == 0 or not k > 0) and cid == 0", "T.And(T.Or(g == 0, T.Not(k > 0)), cid == 0)"),
    ],
)
@pytest.mark.parametrize("alias", ["T", "tl.language"])
def test_logic_fix_uses_the_files_alias(written, wanted, alias):
    def text(init):
        plain = with_init(f"init={init})")
        return plain if alias == "T" else plain.replace(".language as T", " as tl").replace("T.", f"{alias}.")

    assert fixed("TL501", text(written)) == text(wanted)


@pytest.mark.parametrize("written", ["g and k == 0", "k == 0 and n > 1 and g == 0"])
def test_no_logic_fix_for_operands_that_t_and_refuses(written):
    assert only("TL501", with_init(f"init={written})", signature="n=2")).fix is None


def body(lines, **options):
    return program([TILE, lines], **options)


REBINDING = {
    "counter": body("z = 0\nfor i in range(8):\n    u[0, z] = 1.0\n    z += 2  #! TL502"),
    "stepped first": body("z = 0\nfor i in range(8):\n    z = z + 2  #! TL502\n    u[0, z] = 1.0"),
    "sum": body("s = 0.0\nfor i in range(8):\n    s += u[0, i]  #! TL502\nu[1, 0] = s"),
    "while": body("z = cid\nwhile z < 8:\n    z += 1  #! TL502"),
    "branch": body("n = 64\nif cid == 1:\n    n = 8  #! TL502\nu[0, n] = 1.0"),
    "static branch": body("n = 64\nif on:\n    n = 8  #! TL502\nu[0, n] = 1.0", signature="on=True"),
    "branch in a loop": body("n = 0\nfor i in range(8):\n    u[0, n] = 1.0\n    if i > 2:\n        n = i  #! TL502"),
    "swap": body(f"v = {TILE[4:]}\nfor i in range(8):\n    T.tile.exp(v, u)\n    u, v = v, u  #! TL502"),
    "macro": body("m(u, 0)", before="@T.macro\ndef m(u, z):\n    for i in T.serial(4):\n        z += 1  #! TL502"),
    "variable": body('z = T.alloc_var("int32")\nfor i in range(8):\n    u[0, z] = 1.0\n    z += 2'),
    "same block": body("z = 0\nz = z + cid\nu[0, z] = 1.0"),
    "fresh each trip": body("z = 0\nu[0, z] = 1.0\nfor i in range(8):\n    z = i * 2\n    u[0, z] = 1.0"),
    "base plus counter": body("z = cid * 8\nfor i in range(8):\n    z = z + i\n    u[0, z] = 1.0"),
    "replaced before use": body("z = 0\nif cid == 1:\n    z = 1\n    u[0, z] = 1.0\nz = 2\nu[0, z] = 1.0"),
    "later loop variable": body("z = 0\nif cid == 1:\n    z = 1\nfor z in range(4):\n    u[0, z] = 1.0"),
    "same value": body("z = cid\nif vid == 1:\n    z = cid\nu[0, z] = 1.0"),
    "dead branch": body("n = 64\nif False:\n    n = 8\nu[0, n] = 1.0"),
    "sibling loops": body("for i in range(8):\n    z = i\nfor i in range(8):\n    z = i + 1\n    u[0, z] = 1.0"),
    "scope": body('z = 0\nwith T.Scope("V"):\n    z = 1\n    u[0, z] = 1.0\nu[1, z] = 1.0'),
}


@pytest.mark.parametrize("text", REBINDING.values(), ids=REBINDING)
def test_rebinding(text):
    assert_marked(text)


def test_hiding_that_may_be_meant_is_a_warning():
    text = body("n = 64\nif cid == 1:\n    n = 8\n    u[0, n] = 1.0\nu[1, n] = 1.0")
    assert only("TL502", text).severity is Severity.WARNING


ROWS = "@T.macro{}\ndef m(u):\n    for i in {}\n        u[0, i] = 1.0"
STATEMENTS = {
    "break": in_loop("if i == 2:\n    break  #! TL503"),
    "continue": in_loop("if i == 2:\n    continue  #! TL503"),
    "return": body("if cid == 1:\n    return  #! TL503"),
    "def": body("def f():  #! TL503\n    pass"),
    "break in a dead arm": in_loop("if False:\n    break"),
    "loop_break": in_loop("if i == 2:\n    T.loop_break()"),
    "break in a helper": body(
        "u[0, f()] = 1.0", before="def f():\n    for i in range(3):\n        break\n    return i"
    ),
    "assert and pass": body("assert cid < 2\npass"),
    "range in a macro": body("m(u)", before=ROWS.format("", "range(4):  #! TL504")),
    "serial in a macro": body("m(u)", before=ROWS.format("", "T.serial(4):")),
    "unhygienic macro": body("m(u)", before=ROWS.format("(hygienic=False)", "range(4):")),
    "list": body("for i in [0, 1]:  #! TL505\n    u[0, i] = 1.0"),
    "enumerate": body("for i, x in enumerate(xs):  #! TL505\n    u[0, i] = x", signature="xs", after=""),
    "unknown loop": body("for i in loop(4):\n    u[0, i] = 1.0", before="from elsewhere import loop"),
    "loop from a helper": body("for i in f(4):\n    u[0, i] = 1.0", before="def f(n):\n    return T.serial(n)"),
    "after both arms": body("if cid == 0:\n    z = 1\nelse:\n    z = 2\nu[0, z] = 1.0  #! TL506"),
    "after a static arm": body(f"if on:\n    v = {TILE[4:]}\nif on:\n    T.copy(X, v)  #! TL506", signature="on=True"),
    "loop variable": body("for i in range(4):\n    pass\nu[0, i] = 1.0  #! TL506"),
    "nested use": body("if cid == 0:\n    z = 1\n    for i in range(2):\n        u[i, z] = 1.0"),
    "never defined": body("u[0, elsewhere] = 1.0"),
    "plain helper": body("f(u)", before="def f(u):\n    T.tile.exp(u, u)  #! TL507"),
    "plain flag helper": body("f()", before='def f():\n    T.set_flag("v", "mte3", 0)  #! TL507'),
    "returned": body("f(u)", before="def f(u):\n    return T.tile.exp(u, u)"),
    "evaluated": body("f(u)", before="def f(u):\n    T.evaluate(T.tile.exp(u, u))"),
    "helper that calls a macro": body("f(u)", before=ROWS.format("", "T.serial(4):") + "\ndef f(u):\n    m(u)"),
    "annotating helper": body("f(u)", before="def f(u):\n    T.annotate_address({u: 0})"),
}


@pytest.mark.parametrize("text", STATEMENTS.values(), ids=STATEMENTS)
def test_statements(text):
    assert_marked(text)


def test_range_fix():
    assert "in T.serial(1, 4):" in fixed("TL504", body("m(u)", before=ROWS.format("", "range(1, 4):")))


def test_a_macro_from_another_file_is_reported_at_its_call():
    library = "import tilelang.language as T\n" + ROWS.format("", "range(4):")
    finding = only("TL504", Example(body("m(u)", before="from library import m"), beside={"library.py": library}))
    assert (finding.span.line, finding.fix) == (11, None)


def used(name, dtype="float32", mark=""):
    return f'{name} = T.alloc_ub((64, 128), "{dtype}")  {mark}\nT.copy(u, {name})'


def with_parameter(parameter, mark="", **options):
    return body("pass", parameters=f"{parameter}  {mark}\n", **options)


HALVES = used("h", "float16")
ALLOCATING = "@T.macro\ndef m(u):\n    " + used("v").replace("\n", "\n    ")
NAMES = {
    "keyword": body(used("new", mark="#! TL508")),
    "half": body(used("half", "float16", "#! TL508")),
    "pipe": body(used("pipe", mark="#! TL508")),
    "loop variable": body("for this in range(4):  #! TL508\n    u[0, this] = 1.0"),
    "loop named half": body(f"{HALVES}\nfor half in range(2):  #! TL508\n    T.copy(u, h)"),
    "loaded scalar": body("signed = u[0, 0]  #! TL508\nu[0, 1] = signed"),
    "stream": with_parameter("stream: T.int32", "#! TL508"),
    "default": with_parameter("default: T.float32", "#! TL508"),
    "tensor": with_parameter('new: T.Tensor((8,), "float32")', "#! TL508"),
    "tensor on pto": with_parameter('new: T.Tensor((8,), "float32")', options='target="pto"'),
    "pipe on pto": body(used("pipe"), options='target="pto"'),
    "half with no float16": body(used("half")),
    "index named half": body(f"half = cid // 2\n{HALVES}\nu[half, 0] = 1.0"),
    "renamed by TVM": body(used("double")),
    "unused buffer": body('new = T.alloc_ub((8,), "float32")'),
    "twice": body(f"{used('v')}\n{used('v', mark='#! TL509')}"),
    "in both arms": body(
        "if cid == 0:\n    {}\nelse:\n    {}".format(
            *(used("v", mark=m).replace("\n", "\n    ") for m in ("", "#! TL509"))
        )
    ),
    "in static arms": body(
        "if on:\n    {0}\nelse:\n    {0}".format(used("v").replace("\n", "\n    ")), signature="on", after=""
    ),
    "macro called twice": body("m(u)\nm(u)  #! TL509", before=ALLOCATING),
    "macro called in a loop": in_loop("m(u)", before=ALLOCATING),
    "first one unused": body(f"v = {TILE[4:]}\n{used('v')}"),
}


@pytest.mark.parametrize("text", NAMES.values(), ids=NAMES)
def test_names(text):
    assert_marked(text)


def test_renaming_fix():
    assert fixed("TL508", body(used("new"))) == body(used("new_"))
