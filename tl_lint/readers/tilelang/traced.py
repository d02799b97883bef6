"""A kernel, with what the reader saw of the Python that it was written in."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Context, Kernel
from tl_lint.ir.symbolic import Var
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.targets.toolchain import Toolchain


class Binding(NamedTuple):
    """`name = value` in device code. A block is a scope there: a name from outside is hidden, never changed."""

    name: str
    value: object
    site: Site  # the statement
    context: Context
    hidden: object  # the value that the name had in an outer scope, or None
    crossed: tuple[ast.stmt, ...]  # the blocks entered since that value was bound, outermost first


class Note(NamedTuple):
    """A construct that the parser rejects or mistreats.

    `kind` is "test" (the truth of a symbolic value is needed), "python test" (the same in a plain function),
    "undefined" (a name), "iterable" (a `for` over something else than a DSL loop) or "statement" (any other).
    """

    kind: str
    site: Site
    context: Context
    value: object = None


class TracedKernel(Kernel):
    def __init__(self, specialisation: Specialisation, document: Document, toolchain: Toolchain) -> None:
        prim_func, options = specialisation.prim_func, specialisation.options
        super().__init__(specialisation.name, prim_func.function.site, toolchain, prim_func.parameters)
        self.specialisation, self.options = specialisation, options
        self.document, self.source, self.settings = document, document.source, document.settings
        self.arguments, self.call_site = specialisation.known_arguments, specialisation.call_site
        self.outputs, self.workspaces = specialisation.positions("out_idx"), specialisation.positions("workspace_idx")
        configs = options.pass_configs
        self.passes = None if configs is None else {key: options.is_on(key) for key in configs}

        self.launch_target: Site | None = None  # what follows `as` in `with T.Kernel(...)`
        self.launch_sizes: list[dict[Var, int]] = []  # what the certain launches give to the symbolic sizes
        self.is_fixture = False  # of a test of the compiler: a test module defines it, and nothing launches it
        self.calls: list[Call] = []  # of every `T.` function
        self.bindings: list[Binding] = []
        self.notes: list[Note] = []
        self.arms_taken: set[tuple[ast.If, bool]] = set()
        self.arms_skipped: set[tuple[ast.If, bool]] = set()
        self.trace_unspecialised: Callable[[], TracedKernel | None] = lambda: None

    @property
    def call_names(self) -> set[str]:
        return {call.name for call in self.calls}
