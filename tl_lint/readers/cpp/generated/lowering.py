"""`check --lower`: compiles each specialisation that the model found, and reads the source that results."""

import ast
import re

from tl_lint.base.source import Location, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python.literals import LIBRARIES, Speller
from tl_lint.python.syntax.names import FILLING_METHODS, changed_names, defaults_of, same_scope
from tl_lint.python.syntax.slicing import Code, needed
from tl_lint.readers.cpp.generated import is_generated_python, target_of
from tl_lint.readers.cpp.generated.compiler import Answer, Compiler
from tl_lint.readers.cpp.generated.model import Failure, Lowering
from tl_lint.readers.cpp.generated.origin import PythonOrigin
from tl_lint.readers.cpp.generated.reader import read_kernels
from tl_lint.readers.operator_folders.outline import is_main_guard
from tl_lint.readers.subjects import kernels
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.toolchain import DEFAULT_PLATFORM, DEFAULT_TARGET, FORK_AND_950, TARGET_950

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_ERROR = 300
_FILLING = f"{FILLING_METHODS}|add_argument|set_defaults"


def lower_kernels(compiler: Compiler, document: Document) -> list[Lowering]:
    known = [kernel for kernel in kernels(document) if FORK_AND_950.include(kernel.toolchain)]
    own = [kernel for kernel in known if kernel.site.source is document.source]
    called = {kernel.site.node for kernel in own if not kernel.specialisation.generic}
    return [_lower(compiler, each) for each in own if not each.specialisation.generic or each.site.node not in called]


class _Unreachable(Exception):
    """The kernel cannot be built by calling a function of its file with plain values."""


def _lower(compiler: Compiler, kernel: TracedKernel) -> Lowering:
    source, place = kernel.site.source, kernel.site.header
    is_950, platform = kernel.toolchain.is_950, kernel.toolchain.platform or DEFAULT_PLATFORM
    target = kernel.toolchain.target or (TARGET_950 if is_950 else DEFAULT_TARGET)
    compiler.start()
    if compiler.is_mainline != is_950:
        needed = "mainline tilelang" if is_950 else "tilelang-ascend"
        return Lowering(kernel, place, obstacle=f"it needs {needed}, and the interpreter has the other (see --python)")
    try:
        name, arguments = _entry(kernel)
    except _Unreachable as reason:
        return Lowering(kernel, place, obstacle=str(reason))
    request: dict[str, object] = {"path": str(source.path), "text": source.text, "name": name, "arguments": arguments}
    request["is_eager"] = kernel.specialisation.prim_func.outputs is not None
    needs = {"statements": _needed_statements(source.tree, name), "libraries": LIBRARIES}
    options = {"target": target, "platform": platform, "pass_configs": _pass_configs(kernel)}
    answer = compiler.lower({**request, **needs, **options})
    if answer.stage == "done" and is_generated_python(answer.source):
        return Lowering(kernel, place, obstacle="the compiler accepts it, but for `pto` it writes Python")
    if answer.stage == "done":
        blocks = kernel.grid[0] if kernel.grid and isinstance(kernel.grid[0], int) else None
        generated = SourceFile(source.path.with_suffix(".cpp"), answer.source)
        found = read_kernels(generated, target_of(generated) or target, kernel.settings, blocks)
        origin = PythonOrigin(kernel)
        obstacle = None if found else "the compiler's output holds no kernel"
        return Lowering(kernel, place, tuple(each._replace(origin=origin) for each in found), obstacle=obstacle)
    if answer.timed_out:
        return Lowering(kernel, place, obstacle=f"it took more than {compiler.seconds:g} s (see --lower-timeout)")
    if answer.stage == "script":
        return Lowering(kernel, place, obstacle=_shortened(answer.error or "its file ended the process on import"))
    return Lowering(kernel, _blamed_line(source, answer) or place, failure=_failure(answer))


def _pass_configs(kernel: TracedKernel) -> dict[str, object] | None:
    """For a factory that does not compile its own kernel. None when the code sets some that the model cannot see."""
    configs = kernel.options.pass_configs if kernel.options.how else {}
    return configs if configs is not None and all(isinstance(each, (int, str)) for each in configs.values()) else None


def _entry(kernel: TracedKernel) -> tuple[str, str | None]:
    """A top-level name, and the keywords to call it with as Python text. A top-level prim_func is not called."""
    specialisation, source = kernel.specialisation, kernel.site.source
    if specialisation.factory.function is None:
        return specialisation.prim_func.function.name, None
    for activation in specialisation.factory.stack():
        node = activation.function and activation.function.node
        if isinstance(node, ast.FunctionDef) and node in source.tree.body:
            if activation is not specialisation.factory and specialisation.factory.function.node not in ast.walk(node):
                break
            if node.args.vararg or node.args.posonlyargs:
                raise _Unreachable(f"`{node.name}` has parameters that cannot be passed by name")
            values = dict(activation.arguments)
            extra = values.pop(node.args.kwarg.arg, None) if node.args.kwarg else None
            values.update(extra if isinstance(extra, dict) else {})
            passed = _passed_names(node, activation.call_site and activation.call_site.node)
            pairs = []
            for name, value in values.items():
                if (text := Speller().text(value)) is not None:
                    pairs.append(f"{name!r}: {text}")
                elif name in passed:
                    raise _Unreachable(f"no call in view gives `{name}` a known value")
            return node.name, f"{{{', '.join(pairs)}}}"
    raise _Unreachable("its factory is not a top-level function of this file")


def _passed_names(function: ast.FunctionDef, call: ast.AST | None) -> set[str]:
    """The parameters that cannot be left to their defaults."""
    positional = [parameter.arg for parameter in function.args.args]
    names = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
    required = names - defaults_of(function.args).keys()
    if not isinstance(call, ast.Call):
        return required
    if any(isinstance(each, ast.Starred) for each in call.args) or any(each.arg is None for each in call.keywords):
        return names
    return required | {*positional[: len(call.args)], *(each.arg or "" for each in call.keywords)}


def _needed_statements(tree: ast.Module, name: str) -> list[int]:
    """The positions of the top-level statements that `name` depends on. The rest is the script's test, on a device."""
    codes = {}
    for at, statement in enumerate(tree.body):
        if not is_main_guard(statement) or statement.orelse:
            imports_all = any(isinstance(node, ast.alias) and node.name == "*" for node in same_scope([statement]))
            code = Code([statement], wanted=imports_all)
            code.changes = changed_names([statement], _FILLING)  # any other method may do anything
            codes[code] = at
    changed = {each for code in codes for each in code.changes}
    return [codes[code] for code in needed([*codes], [name, "os", "sys"], outer=changed)]


def _blamed_line(source: SourceFile, answer: Answer) -> Location | None:
    """The DSL's parser prints where it stopped."""
    found = re.search(rf"--> {re.escape(str(source.path))}:(\d+):", _COLOURS.sub("", answer.output))
    return (
        Location(source, source.line_span(int(found[1]))) if found and 0 < int(found[1]) <= len(source.lines) else None
    )


def _failure(answer: Answer) -> Failure:
    printed = re.search(r"^error: (.+)", _COLOURS.sub("", answer.output), re.MULTILINE)
    reason = printed[1] if printed and answer.stage == "parse" else answer.error
    return Failure(_shortened(reason or ""), answer.error is None, answer.signal)


def _shortened(text: str) -> str:
    text = text.strip().rstrip(".")
    return text if len(text) <= _LONGEST_ERROR else f"{text[:_LONGEST_ERROR]}..."
