"""What code says about a result, in its messages and its names."""

import ast
import re
from collections.abc import Iterable, Iterator

from tl_lint.python.syntax.blocks import blocks_of

_FAILS = re.compile(
    r"(?i:fail|wrong|incorrect|broken|\bbad\b|\bnot (?:ok|pass|correct|match|close))|\b(?:ERROR|NG|MISMATCH)\b|"
    r"(?i:^\W*error[:!\]])|失败|错误|[不未]通过|不正确|不匹配|不一致|不达标|[✗✘❌]"
)
_DOUBTS = re.compile(r"(?i)mismatch|differ|error|exceed|too (?:large|big|high|low)")
_PASSES = re.compile(r"(?i)pass|\bok\b|succe|\bcorrect|output match|通过|正确|成功|[✓✔✅]")
_BAD_NAME = re.compile(r"(?i)fail|bad|err|mismatch|wrong|broken|problem|differs")
_GOOD_NAME = re.compile(r"(?i)(?:^|_)ok|pass|good|success|match|correct|close|valid|check|verify|compare")
_LOG_LEVELS = frozenset({"debug", "info", "warn", "warning", "error", "exception", "critical", "log"})


def is_report(call: ast.Call) -> bool:
    """A `print`, or a call of a logger or a stream."""
    if not isinstance(call.func, ast.Attribute):
        return getattr(call.func, "id", "") in ("print", "pprint", "warn")
    is_logger = re.search("log|warnings", ast.unparse(call.func.value), re.IGNORECASE)
    return call.func.attr in ("write", "pprint") or (bool(is_logger) and call.func.attr in _LOG_LEVELS)


def named_truth(name: str) -> bool | None:
    """What a flag of this name is when all is well."""
    return False if _BAD_NAME.search(name) else True if _GOOD_NAME.search(name) else None


def says(nodes: Iterable[ast.AST]) -> bool | None:
    """True if this code announces a pass, and False a failure. What it says only on a condition does not count."""
    texts = list(_texts(nodes))
    return False if any(map(_FAILS.search, texts)) else True if any(map(_PASSES.search, texts)) else None


def hints(nodes: Iterable[ast.AST]) -> bool | None:
    """As `says`, from words that a remark might use too, and from what is returned."""
    nodes = list(nodes)
    returned = (each.value for each in nodes if isinstance(each, ast.Return) and each.value)
    firsts = (getattr(next(iter(getattr(each, "elts", ())), each), "value", None) for each in returned)
    flags = [each for each in firsts if isinstance(each, bool)]
    return False if any(map(_DOUBTS.search, _texts(nodes))) else next(iter(flags), None)


def _texts(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.Call) and not is_report(node):
            yield from _texts([node.func, *node.args] if isinstance(node.func, ast.Attribute) else node.args)
            yield "fail" * ("fail" in ast.unparse(node.func).lower())
        elif isinstance(node, ast.Attribute) and node.attr in ("error", "critical", "exception"):
            yield "fail"
        elif isinstance(node, ast.AugAssign):
            yield ast.unparse(node.target)
        elif isinstance(node, ast.stmt) and blocks_of(node):
            yield from _texts([] if isinstance(node, ast.If) else blocks_of(node)[0])
        elif not isinstance(node, (ast.IfExp, ast.FormattedValue, ast.Assert, ast.FunctionDef, ast.Dict)):
            yield from _texts(ast.iter_child_nodes(node))
