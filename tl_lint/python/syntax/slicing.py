"""Which statements of one scope some code needs."""

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from tl_lint.python.syntax.blocks import DEFINITIONS, IMPORTS, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import FUNCTIONS, bound_names, changed_names, read_names, same_scope

_JUMPS = (ast.Try, ast.Break, ast.Continue)


class Code:
    """Nodes that stay or go together. If `wanted`, they stay even if no name leads to them."""

    def __init__(self, nodes: Sequence[ast.AST], wanted: bool = False) -> None:
        self.nodes, self.wanted = nodes, wanted

    @cached_property
    def reads(self) -> set[str]:
        return read_names(self.nodes)

    @cached_property
    def reads_at_once(self) -> set[str]:
        return {node.id for node in same_scope(self.nodes) if isinstance(node, ast.Name)} & self.reads

    @cached_property
    def reads_later(self) -> set[str]:
        """What its functions read when they are called."""
        return read_names(node for node in same_scope(self.nodes) if isinstance(node, (*FUNCTIONS, ast.ClassDef)))

    @cached_property
    def binds(self) -> set[str]:
        return bound_names(self.nodes)

    @cached_property
    def replaces(self) -> set[str]:
        """The names whose earlier values are lost, whatever happens. `import a.b` adds to what `import a.c` gave."""
        return bound_names(node for node in self.nodes if isinstance(node, DEFINITIONS) or _is_evaluation(node))

    @cached_property
    def changes(self) -> set[str]:
        return changed_names(self.nodes)

    @property
    def is_definition(self) -> bool:
        return all(isinstance(node, (*DEFINITIONS, *IMPORTS)) for node in self.nodes)


AnyCode = TypeVar("AnyCode", bound=Code)


def needed(block: Sequence[AnyCode], live: Iterable[str] = (), outer: Iterable[str] = ()) -> list[AnyCode]:
    """What is wanted, and what that and the `live` names, which are read afterwards, depend on.

    Changes count for the objects that the block makes and for those in `outer`: `torch.seed()` is nothing to `torch`.
    """
    made = {name for code in block if not code.is_definition for name in code.binds}
    kept = _Slice(block, {*live}, {*made, *outer}).kept
    return [code for code in block if code in kept]


def pruned(block: Sequence[ast.stmt], is_wanted: Callable[[ast.stmt], bool]) -> list[ast.stmt]:
    """The needed statements. Compound ones are pruned in place, and go if nothing is left of them."""
    opened = [_Statement(each, is_wanted) for each in block]
    return _remains(opened, _Slice(opened, set(), changed_names(block)).kept)


def free_names(block: Sequence[ast.stmt]) -> set[str]:
    """The variables that the block may read before it assigns them."""
    return _Slice([_Statement(each, lambda _: True) for each in block], set(), set()).free


def reached_from(names: Iterable[str], links: Iterable[tuple[set[str], set[str]]]) -> set[str]:
    """For code that runs in any order. A link is the names that some code binds, and those that it then needs."""
    reached, links = {*names}, [*links]
    while more := {name for binds, needs in links if binds & reached for name in needs} - reached:
        reached |= more
    return reached


class _Statement(Code):
    """A statement whose blocks are sliced apart from it."""

    def __init__(self, node: ast.stmt, is_wanted: Callable[[ast.stmt], bool]) -> None:
        super().__init__(heads_of(node), is_wanted(node))
        self.node = node
        self.blocks = [[_Statement(each, is_wanted) for each in block] for block in blocks_of(node)]


class _Slice:
    """Walks backwards. A kept function may be called at any time, so what it reads is needed throughout."""

    def __init__(self, block: Sequence[Code], live: set[str], objects: set[str]) -> None:
        self._objects = objects
        lasting: set[str] = set()
        while True:
            self.kept: set[Code] = set()
            self.free = self._before(block, live, lasting)
            found = set().union(*(code.reads_later for code in self.kept))
            if found <= lasting:
                break
            lasting |= found

    def _before(self, block: Sequence[Code], live: set[str], lasting: set[str]) -> set[str]:
        for code in reversed(block):
            is_needed = code.wanted or bool((code.binds | (code.changes & self._objects)) & (live | lasting))
            if isinstance(code, _Statement) and code.blocks:
                live = self._before_blocks(code, live, lasting)
                is_needed = is_needed or any(each in self.kept for inner in code.blocks for each in inner)
            if is_needed:
                self.kept.add(code)
                live = (live - code.replaces) | code.reads
        return live

    def _before_blocks(self, code: _Statement, live: set[str], lasting: set[str]) -> set[str]:
        node = code.node
        after = live if isinstance(node, (ast.If, ast.With)) else live | read_names([node])
        if not isinstance(node, (ast.If, ast.With)) and any(isinstance(each, _JUMPS) for each in statements_in([node])):
            lasting = lasting | after  # the assignment that follows may be jumped over
        before = set().union(*(self._before(inner, after, lasting) for inner in code.blocks))
        return (before - (code.binds - live)) | (set() if isinstance(node, ast.If) else live)


def _remains(block: list[_Statement], kept: set[Code]) -> list[ast.stmt]:
    for code in block:
        for statements, inner in zip(blocks_of(code.node), code.blocks, strict=True):
            statements[:] = _remains(inner, kept)
    return [code.node for code in block if code in kept]


def _is_evaluation(node: ast.AST) -> bool:
    """A simple statement that works something out, unlike `del a` or `a: int`."""
    return isinstance(node, ast.Assert) or (isinstance(node, ast.stmt) and getattr(node, "value", None) is not None)
