"""Edits host code so that it runs on the CPU, with no NPU, no command line and no kernel cache."""

import ast
import re
from collections import defaultdict
from functools import partial

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.objects import Instance
from tl_lint.python.records import is_parsed_options
from tl_lint.python.syntax.blocks import IMPORTS, bare_call
from tl_lint.python.syntax.names import root_name
from tl_lint.readers.torch.records import Effect, Operation

from .editing import Rewriter
from .selection import Selection
from .sources import Sources
from .syntax import Spellings, announces_success

NPU_ONLY = "__npu_only_{}__"  # marks what the script would have to do without; the number is its place in a list
NPU_ONLY_MARK = re.compile(NPU_ONLY.format(r"(\d+)"))

_DEVICE = re.compile(r"npu(:\d*)?")
_NEEDS_NPU = re.compile(r"(torch_npu|torch\.npu|torch\.ops\.npu|shmem|tilelang\.(autotune|autotuner|profiler))(\.|$)")
_DEVICE_CONTROL = re.compile(r"torch(_npu)?\.npu\.|torch_npu\.profiler\.")
_IRRELEVANT = re.compile(
    r"tilelang\.(cache\.)?(clear|disable|enable)_cache$|torch\.set_(default_device|printoptions)$|sys\.path\."
)
_STAND_INS = {
    "tilelang.jit": "on_simulator",
    "tilelang.jit.jit": "on_simulator",
    "tilelang.compile": "simulated_compile",
    "tilelang.jit.compile": "simulated_compile",
}
_ANSWERS = {"is_available": "True", "current_device": '"cpu"', "synchronize": "None", "empty_cache": "None"}


class Retargeting:
    def __init__(self, selection: Selection, sources: Sources) -> None:
        self.selection, self.sources = selection, sources
        self.npu_only: list[Site] = []
        self.scopes: set[ast.With] = set()  # that only choose a stream, a graph or a device
        recorder = selection.recorder
        self._evaluated = {step.site.node for step in recorder.steps_taken if not step.activation.generic}
        self._transfers: dict[ast.AST, list[tuple[int, Operation]]] = defaultdict(list)
        for time, operation in recorder.operations:
            if operation.effect is Effect.TRANSFER and not operation.activation.generic:
                self._transfers[operation.site.node].append((time, operation))
        bounds = (bound for bindings in recorder.bindings.values() for bound in bindings)
        self._parsed = {each.after: each.value for each in bounds if is_parsed_options(each.value)}
        for source in dict.fromkeys(recorder.machine.sources):
            _File(self, source).visit(source.tree)
            _assume_installed(source, sources[source])

    def was_evaluated(self, call: ast.Call) -> bool:
        return call in self._evaluated

    def parsed_arguments(self, call: ast.Call) -> Instance | None:
        return self._parsed.get(call)

    def copies(self, call: ast.Call, to_host: bool) -> bool:
        """Whether a transfer must stay a copy. A move to the host is one only if either tensor changes afterwards."""
        written = self.selection.dataflow.last_written
        return any(
            not to_host or any(written.get(each.storage, 0) > time for each in (*operation.inputs, operation.result))
            for time, operation in self._transfers.get(call, ())
        )


class _File(ast.NodeVisitor):
    def __init__(self, whole: Retargeting, source: SourceFile) -> None:
        self.whole, self.source, self.rewriter = whole, source, whole.sources[source]
        self.path = Spellings(source).path
        self.guarded = 0  # inside a `try` that has a fallback
        assignments = (node for node in ast.walk(source.tree) if isinstance(node, ast.Assign))
        self.handles = {  # graphs, streams and events
            ast.unparse(node.targets[0])
            for node in assignments
            if isinstance(node.value, ast.Call)
            and re.search(r"\.npu\.(NPUGraph|Stream|Event)$", self.path(node.value.func))
        }

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        if any(
            self.path(getattr(each, "func", each)).endswith((".prim_func", ".macro")) for each in node.decorator_list
        ):
            return
        for decorator in node.decorator_list:
            if self.path(getattr(decorator, "func", decorator)).startswith("pytest."):
                start, end = self.rewriter.extent(decorator)
                self.rewriter.replace_between(self.source.text.rindex("@", 0, start), end, "")
        guarded, self.guarded = self.guarded, 0
        self.generic_visit(node)
        self.guarded = guarded

    def visit_Try(self, node: ast.Try) -> None:
        self.guarded += bool(node.handlers)
        for statement in node.body:
            self.visit(statement)
        self.guarded -= bool(node.handlers)
        for part in (*node.handlers, *node.orelse, *node.finalbody):
            self.visit(part)

    def visit_Import(self, node: ast.Import) -> None:
        if all(alias.name.partition(".")[0] == "torch_npu" for alias in node.names):
            self.rewriter.drop(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        if (node.module or "").partition(".")[0] == "torch_npu":
            self.rewriter.drop(node)

    def visit_Expr(self, node: ast.Expr) -> None:
        call = bare_call(node)
        path = self.path(call.func) if call else ""
        controls_device = _DEVICE_CONTROL.match(path) or (call and root_name(call) in self.handles)
        if controls_device or _IRRELEVANT.match(path) or announces_success(Site(self.source, node)):
            self.rewriter.drop(node)
        else:
            self.generic_visit(node)

    def visit_With(self, node: ast.With) -> None:
        on_device = [
            item for item in node.items if _DEVICE_CONTROL.match(self.path(getattr(item.context_expr, "func", node)))
        ]
        if len(on_device) == len(node.items):
            self.whole.scopes.add(node)
        self.generic_visit(node)
        for item in on_device:
            self.rewriter.replace(item.context_expr, f"{self._module('contextlib')}.nullcontext()")

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and _DEVICE.fullmatch(node.value):
            self.rewriter.replace(node, '"cpu"')

    def visit_JoinedStr(self, node: ast.JoinedStr) -> None:
        if node.values and isinstance(node.values[0], ast.Constant) and node.values[0].value == "npu:":
            self.rewriter.replace(node, '"cpu"')

    def visit_Name(self, node: ast.Name) -> None:
        self._library_name(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if node.attr == "is_npu":
            self.rewriter.replace(node, "True")
        elif not self._library_name(node):
            self.generic_visit(node)

    def _library_name(self, node: ast.Name | ast.Attribute) -> bool:
        path = self.path(node) if isinstance(node.ctx, ast.Load) else ""
        if path in _STAND_INS:
            self.rewriter.replace(node, self.whole.sources.runtime_name(self.source, _STAND_INS[path]))
        elif _DEVICE_CONTROL.match(path) and path.endswith(".synchronize"):
            self.rewriter.replace(node, "(lambda *_: None)")
        elif _NEEDS_NPU.match(path):
            self._mark(node)
        return bool(path)

    def visit_Call(self, node: ast.Call) -> None:
        path, method = self.path(node.func), node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if _DEVICE_CONTROL.match(path) and path.rpartition(".")[2] in _ANSWERS:
            self.rewriter.replace(node, _ANSWERS[path.rpartition(".")[2]])
        elif isinstance(node.func, ast.Name) and node.func.id == "hasattr" and node.args:
            self.visit(node.args[0])
        elif path.startswith("torch.npu.") and self.guarded:
            return  # a probe of the hardware, whose failure the script handles
        elif _NEEDS_NPU.match(path) and not self.whole.was_evaluated(node) and not path.startswith("tilelang"):
            self.rewriter.replace(node, f"{self.whole.sources.runtime_name(self.source, 'needs_npu')}({path!r})")
        elif method in ("parse_args", "parse_known_args"):
            self._parse(node, method)
        else:
            self.generic_visit(node)
            if method in ("npu", "cpu", "to") and not path:
                self._transfer(node, method)

    def _transfer(self, call: ast.Call, method: str) -> None:
        assert isinstance(call.func, ast.Attribute)
        receiver = call.func.value
        is_temporary = isinstance(receiver, (ast.BinOp, ast.Compare)) or (
            isinstance(receiver, ast.Call) and self._is_created(receiver)
        )
        copies = not is_temporary and self.whole.copies(call, to_host=method == "cpu")
        if method == "npu" or (method == "cpu" and copies):
            self.rewriter.replace_method(call, ".clone()" if copies else "")
        elif copies:
            end = self.rewriter.extent(call)[1]
            self.rewriter.replace_between(end - 1, end, ").clone()")

    def _is_created(self, call: ast.expr) -> bool:
        """Whether a chain of methods starts with a function that makes a new tensor."""
        while isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and not self.path(call.func):
            call = call.func.value
        return isinstance(call, ast.Call) and bool(
            re.match(r"torch\.(rand|zeros|ones|empty|full|arange|eye|tensor)", self.path(call.func))
        )

    def _parse(self, call: ast.Call, method: str) -> None:
        """The script has no command line but the simulator's own."""
        parsed = self.whole.parsed_arguments(call)
        literal = partial(self.whole.sources.literal, self.source)
        members = {name: literal(value) for name, value in parsed.members.items()} if parsed else {"": None}
        if None not in members.values() and all(name.isidentifier() for name in members):
            text = (
                f"{self._module('argparse')}.Namespace({', '.join(f'{name}={text}' for name, text in members.items())})"
            )
            self.rewriter.replace(call, text if method == "parse_args" else f"({text}, [])")
        elif not call.args or not isinstance(call.args[0], (ast.List, ast.Tuple)):
            self.rewriter.replace_method(call, f".{method}([])")

    def _mark(self, node: ast.expr) -> None:
        self.rewriter.replace(node, NPU_ONLY.format(len(self.whole.npu_only)))
        self.whole.npu_only.append(Site(self.source, node))

    def _module(self, name: str) -> str:
        return self.whole.sources.module_name(self.source, name)


def _assume_installed(source: SourceFile, rewriter: Rewriter) -> None:
    """The fallback for a machine without tilelang or torch is of no use here."""
    for statement in source.tree.body:
        if isinstance(statement, ast.Try) and not statement.finalbody:
            imports = " ".join(ast.unparse(each) for each in statement.body if isinstance(each, IMPORTS))
            if re.search(r"\b(tilelang|torch)\b", imports):
                rewriter.replace(statement, "".join(map(rewriter.statement, (*statement.body, *statement.orelse))))
