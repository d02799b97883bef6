"""Rewrites of a kernel script: some keep its meaning, and some damage it at random."""

import ast
import copy
import re


def renamed(text):
    """Every local variable gets a suffix. Parameters stay: calls name them, and `workspace` has a meaning."""
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    kept = {node.arg for node in nodes if isinstance(node, ast.arg)} | {"_"}
    kept |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in assigned - kept:
            node.id += "_2"
    return ast.unparse(tree)


def aliased(text):
    text = re.sub(r"^import tilelang$", "import tilelang as tile_lang", text, flags=re.M)
    text = re.sub(r"^import torch$", "import torch as th", text, flags=re.M)
    text = re.sub(
        r"^(import tilelang.language|from tilelang import language) as T$",
        "from tilelang import language as L",
        text,
        flags=re.M,
    )
    for old, new in (("T", "L"), ("torch", "th"), ("tilelang", "tile_lang")):
        text = re.sub(rf"(?<![\w.\"]){old}\.", f"{new}.", text)
    return text


def with_tabs(text):
    return re.sub(r"^( {4})+", lambda found: "\t" * (len(found[0]) // 4), text, flags=re.M)


# Each gives the bytes of a file that must get the same findings.
SAME_MEANING = {
    "reformatted": lambda text: ast.unparse(ast.parse(text)).encode(),
    "renamed": lambda text: renamed(text).encode(),
    "aliased": lambda text: aliased(text).encode(),
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": lambda text: with_tabs(text).encode(),
    "gbk": lambda text: f"# coding: gbk\n# 向量核\n{text}".encode("gbk"),
}

_ODD_VALUES = (
    *("0", "-1", "1", "3", "7", "33", "2 ** 70", "-(2 ** 200)", "0.5", "1e999", "None", "True", "...", "b'x'"),
    *("''", "'int8'", "'bool'", "'V'", "()", "[]", "{}", "[[]]", "(1, None)", "{1}", "lambda: 0", "unseen", "unseen()"),
    *("cid", "vid", "T", "T.tile", "T.symbolic('n')", "T.serial(4)", "T.alloc_var('int32')", "torch.randn(3)"),
)


def damaged(text, random):
    """A program that still parses, with a few expressions or statements replaced, moved, repeated or removed."""
    tree = ast.parse(text)
    for _ in range(random.randint(1, 4)):
        random.choice([_replace_expression, _replace_expression, _change_call, _change_block])(tree, random)
    return ast.unparse(ast.fix_missing_locations(tree))


def _loads(tree):
    """Each expression that is read, with the list or node that holds it and its key there."""
    for parent in ast.walk(tree):
        if isinstance(parent, (ast.JoinedStr, ast.FormattedValue, ast.pattern)):
            continue
        for field, value in ast.iter_fields(parent):
            slots = [(value, at) for at in range(len(value))] if isinstance(value, list) else [(vars(parent), field)]
            for holder, key in slots:
                node = holder[key]
                is_plain = isinstance(node, ast.expr) and not isinstance(node, (ast.Slice, ast.Starred))
                if is_plain and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                    yield holder, key


def _replace_expression(tree, random):
    slots = list(_loads(tree))
    holder, key = random.choice(slots)
    other_holder, other_key = random.choice(slots)
    borrowed = other_holder[other_key]
    if random.random() < 0.5 or isinstance(borrowed, ast.Tuple):
        borrowed = ast.parse(random.choice(_ODD_VALUES), mode="eval").body
    holder[key] = copy.deepcopy(borrowed)


def _change_call(tree, random):
    call = random.choice([node for node in ast.walk(tree) if isinstance(node, ast.Call)])
    random.shuffle(call.args)
    call.args = random.choice([call.args, call.args[1:], call.args + call.args[:1], []])


def _change_block(tree, random):
    blocks = [node.body for node in ast.walk(tree) if isinstance(getattr(node, "body", None), list)]
    block = random.choice(blocks)
    at = random.randrange(len(block))
    borrowed = copy.deepcopy(random.choice(random.choice(blocks)))
    block[at : at + 1] = random.choice([[ast.Pass()], [block[at], borrowed], [borrowed]])
