"""Ways in which a test delivers its verdict.

Each script also asserts a loose bound that the wrong kernel meets, so a conversion that drops the verdict passes.
"""

from textwrap import indent

KERNEL = """\
import tilelang
import tilelang.language as T

AMOUNT = 1.0


@tilelang.jit(out_idx=[1], pass_configs={tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True})
def add_one(rows):
    @T.prim_func
    def main(X: T.Tensor((rows, 64), "float32"), Y: T.Tensor((rows, 64), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            tile = T.alloc_ub((rows // 2, 64), "float32")
            with T.Scope("V"):
                T.copy(X[vid * (rows // 2), 0], tile)
                T.tile.add(tile, tile, AMOUNT)
                T.copy(tile, Y[vid * (rows // 2), 0])

    return main
"""
HEAD = """\
import contextlib
import logging
import sys
import warnings

import numpy as np
import torch
from add_one import add_one

log = logging.getLogger("test")
"""
CASE = """\
x = torch.randn(rows, 64)
y = add_one(rows)(x.npu()).cpu()
ref = x + 1
assert (y - ref).abs().max() < 0.5
err = (y - ref).abs().max().item()
"""
CLOSE = "torch.allclose(y, ref, atol=1e-3, rtol=1e-3)"
ASSERT_CLOSE = "torch.testing.assert_close(y, ref, atol=1e-3, rtol=1e-3)"
EACH = "for rows in ROWS:\n    run(rows)"


def wrong(text):
    assert "AMOUNT = 1.0\n" in text
    return text.replace("AMOUNT = 1.0\n", "AMOUNT = 1.25\n")


def form(verdict, main=EACH, before=""):
    """`verdict` ends `run(rows)`. `main` calls that, and `before` stands above both."""
    run = indent(f"{CASE}{verdict}", "    ")
    return (
        f'{HEAD}{before}\nROWS = (8, 16)\ndef run(rows):\n{run}\nif __name__ == "__main__":\n{indent(main, "    ")}\n'
    )


def inline(verdict, before="", after=""):
    """The cases are a loop in `main`, between `before` and `after`."""
    body = f"{before}\nfor rows in (8, 16):\n{indent(CASE + verdict, '    ')}\n{after}"
    return f"{HEAD}def main():\n{indent(body, '    ')}\nmain()\n"


def helper(body, use="report(y, ref)"):
    return form(
        use, before="def report(got, want):\n" + indent(f"gap = (got - want).abs().max().item()\n{body}", "    ")
    )


CARRIED = {
    "printed_branch": form(
        "ratio = torch.isclose(y, ref, rtol=1e-3, atol=1e-3).float().mean().item()\n"
        "if ratio > 0.99:\n    print('[PRECISION_PASS]')\nelse:\n    print('[PRECISION_FAIL]')"
    ),
    "printed_failure": form("if err > 1e-3:\n    print('FAILED', err)"),
    "printed_success": form("if err < 1e-3:\n    print('PASSED')"),
    "printed_in_chinese": form("print('精度通过' if err < 1e-3 else '精度不达标')"),
    "printed_symbols": form(f"print(f\"{{'✓' if {CLOSE} else '✗'}} {{rows}}\")"),
    "printed_mismatch": form(f"if {CLOSE}:\n    print('Match')\nelse:\n    print('Mismatch')"),
    "printed_flag": form("passed = err < 1e-3\nprint(rows, passed)"),
    "printed_status": form("status = 'PASS' if err < 1e-3 else 'FAIL'\nprint(f'{rows}: {status}')"),
    "status_from_table": form("print(['FAIL', 'PASS'][err < 1e-3])"),
    "status_by_branch": form("status = 'ok'\nif err > 1e-3:\n    status = 'failed'\nprint(status)"),
    "three_ways": form(
        "if err == 0:\n    print('exact')\nelif err < 1e-3:\n    print('PASS')\nelse:\n    print('FAIL')"
    ),
    "early_return": form("if err > 1e-3:\n    return\nprint('PASS')"),
    "logged": form("if err > 1e-3:\n    log.error('off by %s', err)"),
    "logged_flag": form("log.info('passed=%s', err < 1e-3)"),
    "warned": form("if err > 1e-3:\n    warnings.warn('wrong result')"),
    "written_to_stderr": form("if not err < 1e-3:\n    sys.stderr.write('FAIL\\n')"),
    "raised": form("if err > 1e-3:\n    raise ValueError(err)"),
    "exit_status": form("sys.exit(0 if err < 1e-3 else 1)"),
    "exit_with_count": form("sys.exit(int(((y - ref).abs() > 1e-3).sum()))"),
    "short_circuit": form("err < 1e-3 or sys.exit(1)"),
    "caught": form(f"try:\n    {ASSERT_CLOSE}\n    print('PASS')\nexcept AssertionError as e:\n    print('FAIL', e)"),
    "caught_in_silence": form("try:\n    assert err < 1e-3\nexcept AssertionError:\n    pass"),
    "caught_by_caller": form(
        "assert err < 1e-3",
        "for rows in ROWS:\n    try:\n        run(rows)\n    except Exception:\n        print('no')",
    ),
    "suppressed": form("with contextlib.suppress(AssertionError):\n    assert err < 1e-3"),
    "returned_flag": form("return err < 1e-3", "sys.exit(not all([run(rows) for rows in ROWS]))"),
    "returned_alarm": form("return err > 1e-3", "sys.exit(any([run(rows) for rows in ROWS]))"),
    "returned_status": form("return 'PASS' if err < 1e-3 else 'FAIL'", "for rows in ROWS:\n    print(run(rows))"),
    "returned_record": form("return {'err': err, 'ok': err < 1e-3}", "print([run(rows) for rows in ROWS])"),
    "returned_number": form("return err", "for rows in ROWS:\n    if run(rows) > 1e-3:\n        print('FAIL')"),
    "global_counter": form("global misses\nif err > 1e-3:\n    misses += 1", f"{EACH}\nsys.exit(misses)", "misses = 0"),
    "global_list": form("if err > 1e-3:\n    SEEN.append(rows)", f"{EACH}\nprint(SEEN)", "SEEN = []"),
    "counter": inline("if err > 1e-3:\n    n += 1", "n = 0", "print(n, 'failed')"),
    "added_flag": inline("n += int(err > 1e-3)", "n = 0", "sys.exit(n)"),
    "tally_by_word": inline(
        "tally['good' if err < 1e-3 else 'poor'] += 1", "tally = {'good': 0, 'poor': 0}", "print(tally)"
    ),
    "collected_flags": inline(
        "seen.append((rows, err < 1e-3))", "seen = []", "for rows, fine in seen:\n    print(rows, fine)"
    ),
    "loop_else": inline("if err > 1e-3:\n    break", "", "else:\n    print('PASS')"),
    "own_problems": form(
        "problems = []\nif err > 1e-3:\n    problems.append('far')\nprint('FAIL' if problems else 'PASS')"
    ),
    "nested_checker": form("def judge():\n    assert err < 1e-3\njudge()"),
    "printing_helper": helper("if gap < 1e-3:\n    print('PASS')\nelse:\n    print('FAIL')"),
    "catching_helper": helper("try:\n    assert gap < 1e-3\nexcept AssertionError:\n    print('FAIL')"),
    "half_told_helper": helper("if gap > 1e-3:\n    print('FAIL')\nreturn gap < 0.5", "assert report(y, ref)"),
    "alarm_helper": helper("return gap > 1e-3", "if report(y, ref):\n    print('FAIL')"),
    "message_helper": helper("if gap > 1e-3:\n    return 'far off'\nreturn None", "assert report(y, ref) is None"),
    "pair_helper": helper("return gap, gap < 1e-3", "gap, fine = report(y, ref)\nprint('PASS' if fine else 'FAIL')"),
    "nested_bounds": form(f"if {CLOSE.replace('1e-3', '0.5')}:\n    assert err < 1e-3\nelse:\n    sys.exit(1)"),
    "numpy": form("if not np.allclose(y.numpy(), ref.numpy(), atol=1e-3):\n    print('FAIL')"),
    "cosine": form("similar = torch.cosine_similarity(y, ref).min()\nprint('PASS' if similar > 0.9999 else 'FAIL')"),
    "wrong_places": form("places = ((y - ref).abs() > 1e-3).nonzero()\nif len(places):\n    print('FAIL', places[:3])"),
    "and_or": form("print(err < 1e-3 and 'PASS' or 'FAIL')"),
    "returned_code": form("if err > 1e-3:\n    return 1\nreturn 0", "sys.exit(max(run(rows) for rows in ROWS))"),
    "within_budget": form("n = 0\nif err > 1e-3:\n    n += 1\nassert n < 2\nprint('FAIL' if n else 'PASS')"),
    "half_of_either": form("tight = err < 1e-3\nassert tight or err < 0.4\nif not tight:\n    print('FAIL')"),
    "second_launch": form("z = add_one(rows)(x.npu()).cpu()\nif (z - ref).abs().max() > 1e-3:\n    print('FAIL')"),
    "asserted_on_request": form(
        "ok = err < 1e-3\nif STRICT:\n    assert ok\nprint('PASS' if ok else 'FAIL')", before="STRICT = False"
    ),
    "borrowed_list": form("mine = SEEN\nif err > 1e-3:\n    mine.append(rows)", f"{EACH}\nprint(SEEN)", "SEEN = []"),
    "remark_before_assertion": form(f"ok = {CLOSE}\nif not ok:\n    print((y - ref)[0])\nassert ok"),
}
# A verdict on all cases together: `merge` keeps them in one, and `sim` cannot, as it builds one kernel.
SHARED = {
    "worst_of_all": inline("worst = max(worst, err)", "worst = 0.0", "assert worst < 1e-3"),
    "mean_of_all": inline("errors.append(err)", "errors = []", "print('PASS' if sum(errors) / 2 < 1e-3 else 'FAIL')"),
    "read_after_loop": inline("ok = err < 1e-3", "", "print('PASS' if ok else 'FAIL')"),
    "largest_returned": form("return err", "assert max(run(rows) for rows in ROWS) < 1e-3"),
}
# The line to be named is marked.
REFUSED = {
    "unworded_remark": form("if err > 1e-3:  # HERE\n    print('hm', err)"),
    "unknown_measure": form(
        "if torch.linalg.det((y - ref)[:8, :8]) > 1e-3:  # HERE\n    print('a')\nelse:\n    print('b')"
    ),
    "words_against_numbers": form("if err < 1e-3:  # HERE\n    print('FAIL')"),
    "bare_flag": form("print(err < 1e-3)  # HERE"),
    "flag_in_helper": helper("print(gap < 1e-3)  # HERE"),
}
