"""Small mistakes that a kernel's author might make. Each keeps every line at its number."""

import ast
import re
from typing import NamedTuple

KINDS = (
    "dropped statement",
    "wrong buffer",
    "swapped operands",
    "loop bound",
    "dropped index term",
    "// for %",
    "wrong size name",
)
_COMPUTES = re.compile(r"copy|gemm_v0|mma|reduce_\w+|tile\.\w+")
_ORDERED = {"copy": (0, 1), "gemm_v0": (0, 1), "mma": (0, 1), "tile.sub": (1, 2), "tile.div": (1, 2)}
_UNARY = re.compile(r"tile\.(exp|ln|abs|sqrt|rsqrt|relu|reciprocal|sigmoid|cast|broadcast)|reduce_\w+")
_LOOPS = ("range", "serial", "Parallel", "Pipelined", "unroll", "grid", "Kernel")


class Slip(NamedTuple):
    kind: str
    line: int
    text: str  # the whole script


def slips_in(text):
    """Every slip that the script's kernels allow."""
    tree, found = ast.parse(text), {}
    for kernel in _kernels(tree):
        for kind, edits in _Kernel(kernel).slips():
            slipped = _edited(text, edits)
            if slipped != text:
                found[slipped] = Slip(kind, edits[0][0].lineno, slipped)
    return list(found.values())


def _kernels(tree):
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    return [
        each
        for each in functions
        if {"prim_func", "macro"} & set(map(_dsl_name, each.decorator_list)) or _is_eager(each)
    ]


def _is_eager(function):
    opened = [item.context_expr for each in function.body if isinstance(each, ast.With) for item in each.items]
    return any(_dsl_name(each).endswith("Kernel") for each in opened)


def _dsl_name(node):
    """`tile.add` for `T.tile.add(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return ast.unparse(node).split(".", 1)[-1] if isinstance(node, (ast.Name, ast.Attribute)) else ""


def _edited(text, edits):
    lines = text.encode().split(b"\n")
    for node, new in sorted(edits, key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
        first, last = node.lineno - 1, node.end_lineno - 1
        joined = lines[first][: node.col_offset] + new.encode() + lines[last][node.end_col_offset :]
        lines[first : last + 1] = [joined, *[b""] * (last - first)]
    return b"\n".join(lines).decode()


def _names(node):
    return [each for each in ast.walk(node) if isinstance(each, ast.Name)]


def _source(node):
    return f"({ast.unparse(node)})" if isinstance(node, (ast.BinOp, ast.IfExp)) else ast.unparse(node)


def _terms(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [*_terms(node.left), *_terms(node.right)]
    return [node]


class _Kernel:
    def __init__(self, function):
        self.function, self.nodes = function, [node for each in function.body for node in ast.walk(each)]
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self.assignments = [node for node in self.nodes if isinstance(node, ast.Assign)]
        self.stores = [each for each in self.assignments if isinstance(each.targets[0], ast.Subscript)]
        self.buffers = {each.arg: ast.unparse(each.annotation or each) for each in function.args.args}
        for each in self.assignments:
            if _dsl_name(each.value).startswith("alloc_") and _dsl_name(each.value) != "alloc_var":
                self.buffers[ast.unparse(each.targets[0])] = ast.unparse(each.value)
        targets = [node.target for node in self.nodes if isinstance(node, ast.For)]
        targets += [node.optional_vars for node in self.nodes if isinstance(node, ast.withitem) and node.optional_vars]
        self.counters = {name.id for target in targets for name in _names(target)}
        self.indexes = []  # assignments of values that depend on a counter
        for each in self.assignments:
            if each not in self.stores and self._varies(each.value):
                self.counters.update(name.id for name in _names(each.targets[0]))
                self.indexes.append(each.value)
        self.subscripts = [node.slice for node in self.nodes if isinstance(node, ast.Subscript)]
        self.bounds = [each for call in self.calls if _dsl_name(call) in _LOOPS for each in call.args]

    def _varies(self, node):
        return any(name.id in self.counters for name in _names(node))

    def slips(self):
        makers = (self._drops, self._buffers, self._swaps, self._bounds, self._lost_terms, self._divisions, self._sizes)
        return [(kind, edits) for kind, make in zip(KINDS, makers, strict=True) for edits in make()]

    def _drops(self):
        nodes = (self.function, *self.nodes)
        for block in [getattr(node, part, None) for node in nodes for part in ("body", "orelse")]:
            for each in block if isinstance(block, list) and len(block) > 1 else ():
                if each in self.stores or (isinstance(each, ast.Expr) and _COMPUTES.fullmatch(_dsl_name(each.value))):
                    yield [(each, "")]

    def _buffers(self):
        """Another that is declared alike, since any other rarely gets past the compiler."""
        uses = [*self.stores, *[call for call in self.calls if _COMPUTES.fullmatch(_dsl_name(call))]]
        for name in [name for use in uses for name in _names(use) if name.id in self.buffers]:
            for other, declaration in self.buffers.items():
                if declaration == self.buffers[name.id]:
                    yield [(name, other)]

    def _swaps(self):
        pairs = []
        for call in self.calls:
            name = _dsl_name(call)
            places = (0, 1) if _UNARY.fullmatch(name) else _ORDERED.get(name)
            if places and len(call.args) > places[1]:
                pairs.append([call.args[place] for place in places])
        for node in [node for store in self.stores for node in ast.walk(store.value)]:
            if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Sub, ast.Div)):
                pairs.append([node.left, node.right])
        return [[(first, _source(second)), (second, _source(first))] for first, second in pairs]

    def _bounds(self):
        for bound in self.bounds:
            for change in ("- 1", "// 2", "+ 1"):
                yield [(bound, f"{_source(bound)} {change}")]

    def _lost_terms(self):
        """From both ends of a slice, where both have it."""
        for place in (*self.subscripts, *self.indexes):
            for axis in place.elts if isinstance(place, ast.Tuple) else [place]:
                ends = [axis.lower, axis.upper] if isinstance(axis, ast.Slice) else [axis]
                for term in filter(self._varies, _terms(ends[0]) if all(ends) else ()):
                    edits = [self._without(end, term) for end in ends]
                    if all(edits):
                        yield edits

    def _without(self, node, term):
        kept = [each for each in _terms(node) if ast.dump(each) != ast.dump(term)]
        return (node, " + ".join(map(_source, kept)) or "0") if len(kept) < len(_terms(node)) else None

    def _divisions(self):
        for node in [node for place in (*self.subscripts, *self.indexes) for node in ast.walk(place)]:
            other = {ast.FloorDiv: "%", ast.Mod: "//"}.get(type(node.op)) if isinstance(node, ast.BinOp) else None
            if other and self._varies(node.left):
                yield [(node, f"({_source(node.left)} {other} {_source(node.right)})")]

    def _sizes(self):
        """A size in an index or a bound, for another that is used in one."""
        places = (*self.subscripts, *self.indexes, *self.bounds)
        bases = {node.value for place in places for node in ast.walk(place) if isinstance(node, ast.Attribute)}
        bases |= {call.func for call in self.calls}
        taken = self.counters | self.buffers.keys()
        sizes = [name for place in places for name in _names(place) if name not in bases and name.id not in taken]
        local = {name.id for each in self.assignments for name in _names(each.targets[0])}
        for name in sizes:
            for other in sorted({each.id for each in sizes} - local):
                yield [(name, other)]
