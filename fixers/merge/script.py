"""Writes the example's `__main__` block."""

import ast
import copy
import re
from collections.abc import Mapping, Sequence

from tl_lint.base.source import SourceFile
from tl_lint.base.wording import printable
from tl_lint.python.syntax.blocks import blocks_of, statements_in
from tl_lint.python.syntax.names import bound_names, fresh_name, outer_references, read_names

from .choice import Choice
from .dataflow import Dataflow, is_setup
from .inline_check import from_template
from .literals import LIBRARY
from .loop import Loop
from .trees import LEVEL, Block, is_local, load, rename, replace, rewritten, spelling, walk

CONFIGS = "test_configs#own"


def main_block(loop: Loop, setup: Block, operator: str) -> Block:
    """Settings, `test_configs`, the loop and the last line."""
    suite, body = loop.suite, loop.block
    while is_setup(body[0], suite) and not any(map(is_local, read_names(body[:1]))):
        setup, body = [*setup, body[0]], body[1:]
    setup = list({ast.dump(each): each for each in setup}.values())
    if not any("manual_seed" in ast.dump(each) for each in setup):
        setup += from_template("torch.manual_seed(0)", {}, {})

    names = [*loop.columns, LEVEL]
    rows = [ast.Tuple([_cell(row.get(name), loop) for name in names], ast.Load()) for row in loop.rows]
    ready = _ready_at(Dataflow(suite, body), body)
    body = [
        _announcement(operator, loop.columns),
        *body[:ready],
        *_say("Init successful!"),
        *body[ready:],
        *_report(loop.statistics),
    ]
    target = ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())
    configs = ast.Assign([ast.Name(CONFIGS, ast.Store())], ast.List([*rows], ast.Load()), lineno=0)
    return [*setup, configs, ast.For(target, load(CONFIGS), body, [], lineno=0), *_say("Kernel Output Match!")]


def _cell(value: object, loop: Loop) -> ast.expr:
    """A row that is a dict leaves its coverage tags behind, unless something may read them."""
    suite = loop.suite
    if isinstance(value, dict) and "tags" in value and "tags" not in "".join(map(ast.dump, loop.block)):
        is_read = suite.leads_to(loop.block, lambda piece: "tags" in piece.text)
        value = {key: each for key, each in value.items() if key != "tags" or is_read}
    return suite.literal(value) or ast.Constant(None)


def _say(text: str) -> Block:
    return from_template(f"print({text!r})", {}, {})


def _announcement(operator: str, columns: list[str]) -> ast.stmt:
    parts: list[ast.expr] = [ast.Constant(f"Testing {printable(operator)} "), ast.FormattedValue(load(LEVEL), -1)]
    for at, name in enumerate(columns):
        parts += [ast.Constant(f"{', ' if at else ' with '}{spelling(name)}="), ast.FormattedValue(load(name), -1)]
    return from_template("print(TEXT)", {}, {"TEXT": ast.JoinedStr(parts)})[0]


def _ready_at(flow: Dataflow, body: Block) -> int:
    """After the kernel is compiled; or, where a wrapper compiles it, when the inputs are ready."""
    first = flow.launches[0]
    at = next(at for at, each in enumerate(body) if first in statements_in([each]))
    return at + 1 if body[at] is first and bound_names([first]) & flow.kernels else at


def _report(statistics: list[dict[str, str]]) -> Block:
    if not statistics:
        return _say("Test pass!")
    parts: dict[str, ast.expr] = {}
    for name, worst in (("ratio", "min"), ("max_abs", "max")):
        values: list[ast.expr] = [load(each[name]) for each in statistics]
        parts[name] = values[0] if len(values) == 1 else ast.Call(load(LIBRARY + worst), values, [])
    return from_template('print(f"Test pass! matched_ratio={ratio:.4f} max_abs={max_abs:.3e}")', {}, parts)


def name_everything(functions: Block, main: Block, outer: Mapping[str, str], taken: set[str]) -> None:
    """Gives variables their final names. `outer` maps the other names, and `module.member`, to theirs."""
    holder = ast.Module([*functions, *main], [])

    def member(node: ast.AST) -> ast.AST | None:
        path = (
            f"{node.value.id}.{node.attr}"
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
            else ""
        )
        return load(path) if path in outer else None

    replace(holder, member)
    inner = {
        node.arg if isinstance(node, ast.arg) else node.id
        for node in walk([holder])
        if isinstance(node, (ast.arg, ast.Name))
    }
    inner -= {name.id for name in outer_references(holder.body)}  # variables of comprehensions and lambdas
    taken = taken | {name for name in inner if not is_local(name)} - {spelling(name) for name in bound_names(main)}
    used = [LEVEL, CONFIGS, *(name.id for name in outer_references(main)), *sorted(bound_names(holder.body))]
    used += [name.id for name in walk(functions) if isinstance(name, ast.Name)]
    names = {name: fresh_name(spelling(name), taken) for name in dict.fromkeys(used) if is_local(name)}
    rename(holder.body, outer)
    for node in walk([holder]):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
    rename(holder.body, names)


def source_of(block: Block, test: SourceFile, choices: Sequence[Choice] = ()) -> str:
    """The block as text, with the comments that stood above its statements in the test."""
    seen: set[int] = set()

    def commented(statement: ast.stmt) -> Block:
        for inner in blocks_of(statement)[:1]:
            inner[:] = inner or [ast.Pass()]
        line = getattr(statement, "lineno", 0)
        if isinstance(statement, ast.Assign) and line == 0 and isinstance(statement.value, ast.List) and choices:
            rows = zip(statement.value.elts, choices, strict=True)
            lines = "".join(f"{ast.unparse(row)},  # {printable(choice.name)}\n" for row, choice in rows)
            return [ast.Expr(load(f"{ast.unparse(statement.targets[0])} = [\n{lines}]"))]
        if (
            isinstance(statement, ast.Assign)
            and isinstance(statement.value, ast.Tuple)
            and len(statement.value.elts) > 1
        ):
            is_unpacked = isinstance(statement.targets[0], ast.Tuple)  # then it needs no parentheses
            statement.value = load(ast.unparse(statement.value)[1:-1]) if is_unpacked else statement.value
        comments: Block = []
        while line > 1 and line not in seen and test.lines[line - 2].lstrip().startswith("#"):
            seen.add(line)
            line -= 1
            comments.insert(0, ast.Expr(load(test.lines[line - 1].strip())))
        return [*comments, statement]

    text = ast.unparse(ast.fix_missing_locations(ast.Module(rewritten(copy.deepcopy(block), commented), [])))
    text = re.sub(r"(?m)^( *)\((\w+(?:, \w+)+)\) = ", r"\1\2 = ", text)  # Python 3.10 parenthesises these targets
    return re.sub(r"\b2 \*\* \((-\d+)\)", r"2**\1", text)
