"""The test file, evaluated, and what its names have to do with the operator."""

import ast
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count

from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python import limits
from tl_lint.python.imports import Importer
from tl_lint.python.literals import Speller
from tl_lint.python.objects import Module
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.blocks import blocks_of
from tl_lint.python.syntax.names import read_names
from tl_lint.python.trace import Activation, Raised
from tl_lint.python.values import External, Unknown
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.torch.comparisons import COMPARERS

from ..common.carry import Carrier
from ..common.namespace import Defined
from ..common.pieces import Piece
from ..common.results import Refusal
from ..common.verdicts import raises_by_name
from .literals import LIBRARY
from .probe import Probe
from .trees import assigned_name, binding_counts, calls_in, last_name

_KERNEL_MAKERS = ("prim_func", "jit")
_LOADERS = ("module_from_spec", "import_module", "importorskip")
_TEST_CODE = re.compile("|".join([r"print|rand\w*|assert\w*", *COMPARERS]))


class Suite:
    def __init__(self, document: Document, source: SourceFile) -> None:
        self.source = source
        self.carrier = Carrier(document, source, skip=is_test_code)
        self.namespace = self.carrier.namespace(source)
        self.machine = new_machine(document)
        self.probe = Probe(self.machine)
        self.module = Module(source, source.path.stem)
        Importer.of(self.machine).run(self.module)
        self.literal = Speller(self.module, rename=lambda name: LIBRARY + name).expression
        self.functions = {node.name: node for node in source.tree.body if isinstance(node, ast.FunctionDef)}
        self.judging: set[tuple[object, ...]] = set()  # the positions of the calls that raise on a wrong output
        self._serials = count(1)
        self._operator_pieces: dict[Piece, bool] = {}
        self._hoist_imports()
        self._hoist_constants()

    def refusal(self, node: ast.stmt | ast.expr, reason: str) -> Refusal:
        return Refusal.at(Site(self.source, node), reason)

    def local(self, name: str) -> str:
        return f"{name}#{next(self._serials)}"

    # Evaluation

    def scope(self, names: dict[str, object] | None = None) -> Scope:
        return Scope(self.module.scope, dict(names or {}), self.machine.now())

    def evaluate(self, node: ast.expr, scope: Scope | None = None) -> object:
        self._begin()
        try:
            return self.machine.evaluate(node, scope or self.module.scope)
        except (Raised, RecursionError):
            return Unknown()

    def execute(self, statement: ast.stmt, scope: Scope) -> bool:
        """False if the statement certainly raises."""
        self._begin()
        try:
            self.machine.execute([statement], scope)
        except Raised:
            return False
        return True

    def _begin(self) -> None:
        self.machine.activation = Activation(self.source)
        self.machine.allow(limits.STEPS_PER_ENTRY)

    def library_path(self, node: ast.expr) -> str:
        """The `torch.manual_seed` that a dotted name stands for, however it was imported."""
        is_dotted = all(isinstance(each, (ast.Name, ast.Attribute, ast.Load)) for each in ast.walk(node))
        value = self.evaluate(node) if is_dotted else None
        return value.path if isinstance(value, External) else ""

    # What code leads to

    def symbols(self, source: SourceFile, nodes: Iterable[ast.AST]) -> list[Defined]:
        return self.carrier.named_by(source, [*nodes])

    def leads_to(self, nodes: Iterable[ast.AST], wanted: Callable[[Piece], bool]) -> bool:
        return any(any(map(wanted, self.carrier.closure(symbol))) for symbol in self.symbols(self.source, nodes))

    def reaches_kernel(self, *nodes: ast.AST) -> bool:
        return self.leads_to(nodes, self._is_operator)

    def _is_operator(self, piece: Piece) -> bool:
        if piece not in self._operator_pieces:
            self._operator_pieces[piece] = is_kernel(piece) or loads_module(piece.node)
        return self._operator_pieces[piece]

    def can_raise(self, call: ast.Call) -> bool:
        """Whether it is an assertion of a library, or a checker that raises by itself."""
        if raises_by_name(call, self.library_path(call.func)):
            return True
        return not self.reaches_kernel(call.func) and self.leads_to([call.func], _raises)

    @cached_property
    def methods(self) -> dict[str, tuple[ast.FunctionDef, SourceFile]]:
        """By name, those of the classes that the test uses, apart from the operator's."""
        used = (
            piece
            for symbol in self.symbols(self.source, self.source.tree.body)
            for piece in self.carrier.closure(symbol)
        )
        classes = [piece for piece in (*used, *self.namespace.pieces) if isinstance(piece.node, ast.ClassDef)]
        return {
            member.name: (member, piece.source)
            for piece in classes
            if piece.source is self.source or not any(map(is_kernel, self.carrier.namespace(piece.source).pieces))
            for member in ast.iter_child_nodes(piece.node)
            if isinstance(member, ast.FunctionDef)
        }

    # Names that become module-level

    def _hoist_imports(self) -> None:
        """An import inside a function counts as module-level, since the case that it served will be."""
        for node in ast.walk(self.source.tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)) and node not in self.source.tree.body:
                self.namespace.hoist(node)
                scope = self.scope()
                self.execute(node, scope)
                self.module.scope.names = scope.names | self.module.scope.names

    def _hoist_constants(self) -> None:
        """A variable that the `__main__` block sets once, and that functions read, counts as module-level."""
        pieces = self.namespace.pieces
        read = {name for piece in pieces if not is_test_code(piece) for name in piece.reads}
        for guard in [piece for piece in pieces if piece.is_main_guard]:
            counts = binding_counts([guard.node])
            for node in blocks_of(guard.node)[0]:
                name = assigned_name(node) or ""
                is_free = name in read and counts[name] == 1 and name not in self.namespace.binders
                if is_free and not read_names([node]) & counts.keys() - self.namespace.binders.keys():
                    piece = Piece.lifted(self.source, node)
                    pieces.insert(pieces.index(guard), piece)
                    self.namespace.binders[name].append(piece)
                    self.execute(node, self.module.scope)


def is_kernel(piece: Piece) -> bool:
    return (
        not piece.is_import
        and any(word in piece.text for word in _KERNEL_MAKERS)
        and any(isinstance(node, ast.expr) and last_name(node) in _KERNEL_MAKERS for node in ast.walk(piece.node))
    )


def is_test_code(piece: Piece) -> bool:
    """The `__main__` block, or a loop of cases with no guard around it."""
    if not isinstance(piece.node, (ast.For, ast.While, ast.With)):
        return piece.is_main_guard
    asserts = any(isinstance(node, ast.Assert) for node in ast.walk(piece.node))
    return asserts or any(_TEST_CODE.fullmatch(last_name(call.func)) for call in calls_in(piece.node))


def _raises(piece: Piece) -> bool:
    return any(isinstance(node, (ast.Assert, ast.Raise)) for node in ast.walk(piece.node)) or any(
        raises_by_name(call, "") for call in calls_in(piece.node)
    )


def loads_module(node: ast.AST) -> bool:
    return any(last_name(call.func) in _LOADERS for call in calls_in(node))
