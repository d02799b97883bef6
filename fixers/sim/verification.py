"""Turns each of the script's checks into a call of the scaffold, which must hold."""

import ast
import re

from tl_lint.python.objects import Function
from tl_lint.python.syntax.names import fresh_name, read_names
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.tensor import known_tensor
from tl_lint.targets.dtypes import HALF_FLOATS

from .checks import Check
from .sources import Sources
from .syntax import body_of, denied_by, innermost_statement, written_arguments


def rewrite_check(check: Check, sources: Sources) -> None:
    source, node = check.step.site
    rewriter = sources[source]

    def call(function: str, *arguments: str) -> str:
        return f"{sources.runtime_name(source, function)}({', '.join(arguments)})"

    def text() -> str:
        if check.kind == "condition":
            test = rewriter.text(node) if check.holds else f"not ({rewriter.text(node)})"
            return call("verify_true", test, repr(ast.unparse(node) if check.holds else f"not ({ast.unparse(node)})"))
        assert check.actual
        sides = [rewriter.text(each) for each in (check.actual, check.expected) if each]
        if check.kind != "checker":
            return call("verify_close", *sides, *_tolerances(check, sources))
        taken = read_names([node])
        names = {
            each: fresh_name(name, taken)
            for each, name in ((check.actual, "output"), (check.expected, "reference"))
            if each
        }
        checker = f"lambda {', '.join(names.values())}: {rewriter.text_with(node, names)}"
        return call("verify_with", checker, *sides)

    statement = innermost_statement(body_of(check.step.activation), node)
    test = statement.test if isinstance(statement, (ast.Assert, ast.If)) else None
    is_all_of_it = test is not None and node in (test, denied_by(test))
    rewriter.replace(statement if statement and (is_all_of_it or check.kind == "difference") else node, text)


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
