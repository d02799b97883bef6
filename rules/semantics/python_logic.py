import ast
from collections.abc import Iterator

from tl_lint.analysis.certainty import is_run_time
from tl_lint.base.source import Site
from tl_lint.readers.tilelang.spelling import ancestors, dsl_prefix, in_own_file
from tl_lint.readers.tilelang.traced import Note

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Edit, Example, Fix, Report, Rule, Safety, Severity

_ADVICE = {
    ast.BoolOp: "Write `T.And(a, b)` or `T.Or(a, b)`.",
    ast.UnaryOp: "Write `T.Not(a)`.",
    ast.IfExp: "Write `T.if_then_else(test, a, b)`.",
    ast.Compare: "Compare one pair at a time, and join the results with `T.And` or `T.Or`.",
    ast.If: "Make the function a `@T.macro`, or use `T.if_then_else`.",
}


def check(kernel: TracedKernel) -> Iterator[Report]:
    seen = set()
    for note in kernel.notes:
        if note.kind not in ("test", "python test") or note.site.node in seen:
            continue
        if not _may_be_misread(note) or not is_run_time(note.value):
            continue
        seen.add(note.site.node)
        where = _why_python_decides(note)
        if where is not None:
            site = in_own_file(kernel, note.site, note.context.macro_calls)
            fix = _fix(kernel, note.site) if site is note.site and note.kind == "test" else None
            yield Report(site.header if isinstance(site.node, ast.If) else site, _message(note.site.node, where), fix)


def _is_membership(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn))


def _is_overloaded(node: ast.AST) -> bool:
    """Whether the parser turns it into TIR when it meets it."""
    return isinstance(node, (ast.BoolOp, ast.UnaryOp, ast.Compare)) and not _is_membership(node)


def _may_be_misread(note: Note) -> bool:
    """Spares the search for the usual case, a condition that opens its line with `if`."""
    node = note.site.node
    before = note.site.source.lines[node.lineno - 1].encode()[: node.col_offset].strip(b" \t(")
    return note.kind == "python test" or not _is_overloaded(node) or before not in (b"if", b"elif", b"while")


def _why_python_decides(note: Note) -> str | None:
    if not _is_overloaded(note.site.node):
        return "" if note.kind == "test" or not isinstance(note.site.node, ast.If) else " in a plain function"
    if note.kind == "python test":
        return " in a plain function"
    is_keyword = any(isinstance(node, ast.keyword) for node in ancestors(note.site))
    return " in a keyword argument" if is_keyword else None


def _message(node: ast.AST, where: str) -> str:
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func)
        return f"Python's `{name}` cannot compare values that the kernel computes, and raises. Use `T.{name}`."
    words = {ast.BoolOp: "`and`" if isinstance(getattr(node, "op", None), ast.And) else "`or`", ast.UnaryOp: "`not`"}
    words |= {ast.IfExp: "`a if test else b`", ast.If: "`if`"}
    construct = words.get(type(node), "`in`" if _is_membership(node) else "a chained comparison")
    effect = "drops a condition" if isinstance(node, ast.BoolOp) else "gives one fixed answer"
    advice = _ADVICE.get(type(node), "")
    problem = f"Python decides {construct}{where} while the kernel is parsed"
    return f"{problem}, so on run-time values it {effect}, or raises. {advice}"


def _fix(kernel: TracedKernel, site: Site) -> Fix | None:
    prefix = dsl_prefix(kernel, site)
    if prefix is None or "#" in site.text or not _is_condition(kernel, site.node):
        return None
    outer = next((node for node in ancestors(site) if isinstance(node, (ast.BoolOp, ast.UnaryOp))), site.node)
    whole = site.at(outer) if _is_condition(kernel, outer) and "#" not in site.at(outer).text else site
    text = _rewritten(whole, prefix)
    return Fix(f"Use `{text.partition('(')[0]}`", Safety.SAFE, (Edit(whole.span, text),))


def _is_condition(kernel: TracedKernel, node: ast.AST) -> bool:
    """Logic over single comparisons of run-time values. `T.And` refuses an int, and a Python bool."""
    if isinstance(node, ast.BoolOp):
        return all(_is_operand(kernel, each) for each in node.values)
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not) and _is_operand(kernel, node.operand)


def _is_operand(kernel: TracedKernel, node: ast.expr) -> bool:
    if not isinstance(node, ast.Compare):
        return _is_condition(kernel, node)
    computed = {var.name for loop in kernel.loops for var in loop.variables} | {each.name for each in kernel.bindings}
    computed |= {var.name for var in (kernel.block_id, kernel.vector_id) if var}
    computed |= {each.name for each in kernel.parameters}
    is_simple = len(node.ops) == 1 and not isinstance(node.ops[0], (ast.In, ast.NotIn, ast.Is, ast.IsNot))
    return is_simple and any(isinstance(each, ast.Name) and each.id in computed for each in ast.walk(node))


def _rewritten(site: Site, prefix: str) -> str:
    node = site.node
    if isinstance(node, ast.UnaryOp):
        return f"{prefix}Not({_rewritten(site.at(node.operand), prefix)})"
    if not isinstance(node, ast.BoolOp):
        return site.text
    text, *others = [_rewritten(site.at(each), prefix) for each in node.values]
    for other in others:
        text = f"{prefix}{'And' if isinstance(node.op, ast.And) else 'Or'}({text}, {other})"
    return text


def _example(init: str) -> Example:
    body = f"""
        a_l1 = T.alloc_L1((64, 64), "float16")
        acc = T.alloc_L0C((64, 64), "float32")
        for g in T.serial(2):
            for k in T.serial(2):
                T.copy(X[g * 64, k * 64], a_l1)
                T.gemm_v0(a_l1, a_l1, acc, init={init})
        T.copy(acc, Y)
    """
    return in_kernel(body, parameters='X: T.Tensor((128, 128), "float16"), Y: T.Tensor((64, 64), "float32")')


RULE = Rule(
    code="TL501",
    name="python-logic-on-run-time-value",
    severity=Severity.ERROR,
    summary="Python, not the kernel, decides an `and`, `or`, `not`, `in` or conditional expression",
    reason="""
        The parser turns `and`, `or` and `not` into device code in a condition or a positional argument, but hands a
        keyword argument, and the body of a plain function, to Python. Python takes `k == 0` to be false and `k != 0`
        to be true, whatever `k` is, and raises on `k < 1`. So `init=(g == 0 and k == 0)` becomes `init=(g == 0)`.

        `k in (0, 1)`, `a if k == 0 else b` and the built-in `min` and `max` are Python's to decide everywhere.
    """,
    evidence="""
        Confirmed on tilelang-ascend 0.1.4: the generated source has only `(g == 0)`, and the result is wrong on
        pto-isa's CPU back end. `ExprEvaluator._visit` in its TVM skips keyword nodes.
    """,
    bad=_example("(g == 0 and k == 0)"),
    good=_example("T.And(g == 0, k == 0)"),
    subjects=kernels,
    check=check,
    fix=Safety.SAFE,
)
