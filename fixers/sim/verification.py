"""Turns each of the script's checks into a call of the scaffold, which must hold."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from tl_lint.base.source import Positioned, Site, SourceFile
from tl_lint.python.objects import Function
from tl_lint.python.syntax.blocks import bare_call, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import fresh_name, read_names, same_scope
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.tensor import known_tensor
from tl_lint.targets.dtypes import HALF_FLOATS

from ..common.effects import exits
from ..common.verdicts import is_report, unclear
from .checks import Check
from .sources import Sources
from .syntax import announces_success, body_of, contains, denied_by, innermost_statement, written_arguments


def rewrite_checks(checks: Sequence[Check], sources: Sources) -> None:
    statements: dict[tuple[SourceFile, ast.stmt | None], list[Check]] = defaultdict(list)
    for check in checks:
        statements[
            check.step.site.source, innermost_statement(body_of(check.step.activation), check.step.site.node)
        ].append(check)
    for (source, statement), own in statements.items():
        others = [each.step.site.node for each in checks if each not in own and each.step.site.source is source]
        if statement and _is_spent(statement, own, others, source):
            sources[source].replace(statement, partial(_in_turn, own, sources))
            continue
        for check in own:
            if statement and _in_formatted_text(check.step.site.node, statement):
                raise unclear(check.step.site, "it stands inside an f-string")
            if isinstance(statement, (ast.For, ast.While)) and check.verdict:
                raise unclear(check.step.site, "it controls a loop")
            sources[source].replace(check.step.site.node, partial(_in_place, check, sources))


def _is_spent(statement: ast.stmt, own: Sequence[Check], others: Sequence[Positioned], source: SourceFile) -> bool:
    """Whether the statement does nothing but deliver these verdicts."""
    nodes = [each.step.site.node for each in own]
    if any(each.kind == "difference" for each in own):
        return not others
    if isinstance(statement, (ast.Assert, ast.If)):
        is_all_of_it = len(own) == 1 and nodes[0] in (statement.test, denied_by(statement.test))
        return (
            is_all_of_it and not any(contains(statement, each) for each in others) and not _goes_on(statement, others)
        )
    call = bare_call(statement)
    is_lost = announces_success(Site(source, statement)) or any(_in_formatted_text(each, statement) for each in nodes)
    return bool(call and is_report(call) and is_lost) or (exits(statement) and all(each.verdict for each in own))


def _goes_on(statement: ast.stmt, others: Sequence[Positioned]) -> bool:
    """Whether a branch sets or returns something that later checks may rest on."""
    inner = (each for block in blocks_of(statement) for each in statements_in(block))
    return bool(others) and any(isinstance(each, (ast.Return, ast.Assign)) for each in inner)


def _in_formatted_text(node: Positioned, statement: ast.stmt) -> bool:
    texts = (each for each in same_scope(heads_of(statement)) if isinstance(each, ast.JoinedStr))
    return any(node in ast.walk(each) for each in texts)


def _in_turn(checks: Sequence[Check], sources: Sources) -> str:
    return "; ".join(_verification(each, sources) for each in checks)


def _in_place(check: Check, sources: Sources) -> str:
    """An expression with the value that the check's own has when it passes."""
    text = _verification(check, sources)
    if check.kind == "difference":
        return f"({text} and {sources[check.step.site.source].text(check.step.site.node)})"
    return f"(not {text})" if check.verdict and not check.verdict.holds and check.verdict.key is None else text


def _verification(check: Check, sources: Sources) -> str:
    source, node = check.step.site
    rewriter, verdict = sources[source], check.verdict
    statement = innermost_statement(body_of(check.step.activation), node)

    def call(function: str, *arguments: str) -> str:
        return f"{sources.runtime_name(source, function)}({', '.join(arguments)})"

    def text(part: Positioned) -> str:
        return ast.unparse(part) if statement and _in_formatted_text(part, statement) else rewriter.text(part)

    if verdict:
        written, wrapped = ast.unparse(node), "{}" if verdict.holds else "not ({})"
        evidence = [] if verdict.compares else ["compares=False"]
        if verdict.is_call:
            return call("verify_call", f"lambda: {text(node)}", repr(written), *evidence)
        if verdict.key is not None:
            return call("verify_item", text(node), repr(verdict.key), repr(verdict.holds), repr(written), *evidence)
        bracketed = f"({text(node)})" if isinstance(node, (ast.NamedExpr, ast.Tuple)) else text(node)
        return call("verify_true", wrapped.format(bracketed), repr(wrapped.format(written)), *evidence)
    assert check.actual
    sides = [text(each) for each in (check.actual, check.expected) if each]
    if check.kind != "checker":
        return call("verify_close", *sides, *_tolerances(check, sources))
    taken = read_names([node])
    roles = ((check.actual, "output"), (check.expected, "reference"))
    names = {each: fresh_name(name, taken) for each, name in roles if each}
    return call("verify_with", f"lambda {', '.join(names.values())}: {rewriter.text_with(node, names)}", *sides)


def _tolerances(check: Check, sources: Sources) -> list[str]:
    source, node = check.step.site
    comparer = COMPARERS.get(check.name)
    if comparer and comparer.is_exact:
        return ["rtol=0", "atol=0"]
    given: dict[str, str] = {}
    if comparer and isinstance(node, ast.Call):
        extra = node.args[2 - (len(check.step.args) - len(node.args)) :]
        written = written_arguments(comparer.positional, extra, node)
        given = {name: sources[source].text(written[name]) for name in ("rtol", "atol") if name in written}
        spread = {name: check.step.keywords[name] for name in ("rtol", "atol") if name in check.step.keywords}
        given = {name: repr(value) for name, value in spread.items() if isinstance(value, (int, float))} | given
    if comparer and given:
        defaults = dict(zip(("rtol", "atol"), map(repr, comparer.defaults or ()), strict=False))
        return [f"{name}={value}" for name, value in sorted((defaults | given).items(), reverse=True)]
    narrowest = _narrowest_float(check)
    return [f"row={sources.module_name(source, 'torch')}.{narrowest}"] if narrowest else []


def _narrowest_float(check: Check) -> str | None:
    """The 16-bit dtype that the output had before the script widened it."""
    tensor = output = known_tensor(check.actual_value)
    while tensor and tensor.origin and tensor.origin.inputs and tensor.origin.effect is not Effect.LAUNCH:
        tensor = tensor.origin.inputs[0]
        if output and tensor.dtype != output.dtype and tensor.dtype in HALF_FLOATS:
            return tensor.dtype
    return None


def describe(check: Check) -> str:
    site = check.step.site
    if check.kind == "checker" and isinstance(check.step.callee, Function):
        return f"the original's `{check.step.callee.name}`"
    if check.kind == "condition":
        return "the original's own assertion"
    has_own = re.search(r"[ra]tol", site.text) or len(check.step.args) > 2
    is_original = check.kind == "library" and (has_own or COMPARERS[check.name].is_exact)
    return "the original's tolerance" if is_original else "the precision table"
