"""Whether the kernel in a generated file is still the one in its source. Nothing is regenerated to find out."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tl_lint.base.provenance import Stamp, read_provenance
from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python.values import is_known
from tl_lint.readers.converted_scripts.fingerprint import defined_by, fingerprint
from tl_lint.readers.converted_scripts.likeness import Likeness, is_prim_func, statements_of, unnumbered
from tl_lint.readers.converted_scripts.neighbours import neighbouring
from tl_lint.readers.operator_folders.outline import run_on_import
from tl_lint.readers.program import Program
from tl_lint.readers.tilelang.specialisation import Specialisation, TensorType
from tl_lint.readers.tilelang.traced import TracedKernel


class Drift(NamedTuple):
    """`subject` is what differs, and `origin` is where the source has it."""

    document: Document
    header: Stamp
    subject: str
    site: Site
    origin: Site | None


def drifts(document: Document) -> Sequence[Drift]:
    """The first difference, if there is one. A file whose source is gone stands alone."""
    header = read_provenance(document.source.text) if document.is_python else None
    source = header and document.python_neighbour(header.source_paths(document.path)[0])
    if not header or not source or source is document.source or header.command not in ("sim", "merge"):
        return ()
    with neighbouring(document, source) as original:
        found = next(_Comparison(document, header, Program(original)).differences(), None)
    return (found,) if found else ()


class _Comparison:
    def __init__(self, document: Document, header: Stamp, program: Program) -> None:
        self.document, self.header, self.program = document, header, program
        self.is_simulated = header.command == "sim"
        pairs = zip(header.options, header.options[1:], strict=False)
        self.settings = dict(word.partition("=")[::2] for flag, word in pairs if flag == "--set")
        self.likeness = Likeness(self.settings, self.is_simulated)
        self.originals: dict[str, list[Site]] = {}
        for source in dict.fromkeys(program.machine.sources):
            for name, node in _definitions(source.tree.body):
                self.originals.setdefault(name, []).append(Site(source, node))

    def differences(self) -> Iterator[Drift]:
        own = list(_definitions(self.document.source.tree.body))
        roots = [name for name, node in own if any(map(is_prim_func, ast.walk(node)))]
        pending = list(dict.fromkeys(roots))
        for name in pending:
            nodes = [node for each, node in own if each == name]
            originals = self.originals.get(name) or self.originals.get(unnumbered(name), [])
            if name == "make_kernel" and self.is_simulated:
                yield from self._of_make_kernel(nodes[0])
            elif (originals or name in roots) and not self._has_twin(nodes, originals):
                yield self._drift(f"`{name}`", nodes[0], originals[0] if originals else None)
            if self.is_simulated and name in roots and name != "make_kernel":
                nodes = [each for each in ast.walk(nodes[0]) if isinstance(each, ast.stmt) and is_prim_func(each)]
            used = (each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
            defined = {each for each, _ in own} - _locals(nodes[0])
            pending += [each for each in dict.fromkeys(used) if each in defined and each not in pending]

    def _has_twin(self, nodes: list[ast.stmt], originals: list[Site]) -> bool:
        kernels = list(filter(is_prim_func, ast.walk(nodes[0])))
        if self.is_simulated and kernels:  # host code around them is rewritten
            theirs = [node for each in originals for node in ast.walk(each.node) if is_prim_func(node)]
            return all(any(self.likeness.same(kernel, each) for each in theirs) for kernel in kernels)
        if self.is_simulated:
            is_rewritten = any(re.search(r"\bnpu\b|parse_(known_)?args", each.text) for each in originals)
            line = self.document.source.lines[(nodes[0].end_lineno or 1) - 1]
            if is_rewritten or "run_case() sets it" in line:
                return True
        return any(self.likeness.same(node, each.node) for node in nodes for each in originals)

    def _of_make_kernel(self, function: ast.stmt) -> Iterator[Drift]:
        made = defined_by(self.document, "make_kernel")
        if made is None or not isinstance(function, ast.FunctionDef):
            return
        definition = made.specialisation.prim_func.function
        named = [each for each in self.program.specialisations if each.prim_func.function.name == definition.name]
        alike = [each for each in named if self._has_same_code(function, made, each)]
        if not alike or not (
            self.settings or any(fingerprint(self.program.kernel(each)) == fingerprint(made) for each in alike)
        ):
            origin = (alike or named)[0].prim_func.function.site if named else None
            yield self._drift("the kernel in `make_kernel`", function, origin)
        elif (call := _handle(self.document.source)) and not any(_has_options(call, each) for each in alike):
            yield self._drift(
                "`out_idx`, `workspace_idx`, `pass_configs` or `compile_flags`", call, alike[0].options.site
            )

    def _has_same_code(self, function: ast.FunctionDef, made: TracedKernel, original: Specialisation) -> bool:
        prim_func, definer = original.prim_func, original.prim_func.activation.function
        if not self.likeness.same(made.site.node, prim_func.function.node):
            return False
        if definer and isinstance(definer.node, ast.FunctionDef) and prim_func.activation.result is prim_func:
            theirs, ours = (
                statements_of(definer.node.body),
                self.likeness.unforced(statements_of(function.body), definer.node.body),
            )
            if not self.likeness.same(ours[-len(theirs) :], theirs):
                return False
        return self._has_same_parameters(made, original)

    def _has_same_parameters(self, made: TracedKernel, original: Specialisation) -> bool:
        """Shapes are written out in the script, so the source's are worked out with the script's own sizes."""
        closure = original.prim_func.closure.snapshot()
        own = made.specialisation.prim_func.closure.names
        closure.names |= {name: value for name, value in own.items() if isinstance(value, (int, str, tuple, list))}
        for parameter, buffer in zip(original.prim_func.function.parameters, made.parameters, strict=True):
            declared = parameter.annotation and self.program.machine.evaluate(parameter.annotation, closure)
            shape = getattr(buffer, "static_shape", None)
            if isinstance(declared, TensorType) and declared.dtype not in (None, buffer.dtype):
                return False
            is_static = isinstance(declared, TensorType) and all(
                isinstance(each, int) for each in declared.shape or [None]
            )
            if is_static and shape and getattr(declared, "shape", None) != shape and not self._may_hide_a_setting(own):
                return False
        return True

    def _may_hide_a_setting(self, names: dict[str, object]) -> bool:
        """A size that was set may have changed a global which the script no longer holds."""
        return any(name not in names for name in self.settings)

    def _drift(self, subject: str, node: ast.stmt | ast.expr, origin: Site | None) -> Drift:
        return Drift(self.document, self.header, subject, Site(self.document.source, node), origin)


def _definitions(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for node in run_on_import(body):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name, node
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            stored = (each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
            yield from ((each.id, node) for each in stored)
        elif isinstance(node, (ast.If, ast.Try)):
            yield from _definitions([*node.body, *node.orelse])


def _locals(node: ast.stmt) -> set[str]:
    inside = list(ast.walk(node)) if isinstance(node, ast.FunctionDef) else []
    stored = {each.id for each in inside if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    functions = {each.name for each in inside[1:] if isinstance(each, ast.FunctionDef)}
    return stored | functions | {each.arg for each in inside if isinstance(each, ast.arg)}


def _handle(source: SourceFile) -> ast.Call | None:
    nodes = (
        getattr(node, "value", None) for name, node in _definitions(source.tree.body) if name == "SIMULATED_KERNEL"
    )
    return next((node for node in nodes if isinstance(node, ast.Call)), None)


def _has_options(call: ast.Call, original: Specialisation) -> bool:
    written = {each.arg: each.value for each in call.keywords}
    with suppress(ValueError):  # an edit has made one an expression
        for name in ("out_idx", "workspace_idx"):
            if (ast.literal_eval(written[name]) if name in written else []) != (original.options.indexes(name) or []):
                return False
        flags = ast.literal_eval(written["compile_flags"]) if "compile_flags" in written else None
        if is_known(given := original.options.given.get("compile_flags")) and flags != given:
            return False
        table, theirs = written.get("pass_configs", ast.Dict([], [])), original.options.pass_configs
        if isinstance(table, ast.Dict) and theirs is not None:
            keys = (
                getattr(key, "value", None)
                if isinstance(key, ast.Constant)
                else key and ast.unparse(key).removeprefix("tilelang.")
                for key in table.keys
            )
            return dict(zip(keys, map(ast.literal_eval, table.values), strict=True)) == theirs
    return True
