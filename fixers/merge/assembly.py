"""Puts the example together: imports, the operator, the reference and the `__main__` block."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.python.syntax.blocks import bare_call
from tl_lint.python.syntax.names import outer_references
from tl_lint.readers.operator_folders.script import TEST_TABLE

from ..common.carry import Bundle, Carried
from ..common.pieces import Piece, preamble_of
from ..common.results import Refusal
from .choice import Choice
from .inline_check import from_template
from .literals import LIBRARY
from .loop import Loop
from .reference import extract_references, with_short_docstring, wrap_library_assertions
from .script import main_block, name_everything, source_of
from .suite import Suite, is_kernel, is_test_code
from .trees import Block, calls_in, is_local, last_name

# What a checker or a table of the test is called in the example, if the example needs it.
_NEW_NAMES = {"check_precision": "compare_outputs", "get_precision": "tolerances"}
_LIBRARY_IMPORTS = "import numpy as np\nimport tilelang\nimport tilelang.language as T\nimport torch\n"
_FRAMEWORKS = ("pytest", "unittest")
_SETTING = re.compile(r"set\w*|use_\w+|filterwarnings|simplefilter")


class Assembled(NamedTuple):
    text: str
    sources: list[SourceFile]
    renamed: dict[str, str]  # names of the test


def assemble(
    suite: Suite, operator: SourceFile, name: str, loop: Loop, choices: Sequence[Choice], setup: Block
) -> Assembled:
    carrier, test = suite.carrier, suite.source
    functions = [*extract_references(loop, re.sub(r"\W", "_", name)), *wrap_library_assertions(loop)]
    main = main_block(loop, setup, name)
    clearing = from_template("tilelang.cache.clear_cache()", {}, {})
    references = [each.id for each in outer_references([*clearing, *functions, *main])]

    library = SourceFile(test.path.with_name("<example>"), _LIBRARY_IMPORTS)
    own = [each for each in references if each.startswith(LIBRARY)]
    homes = _kernel_files(suite, operator, main)
    for piece in (piece for source in homes for piece in carrier.namespace(source).pieces):
        if not is_test_code(piece) and (_defines_kernel(piece) or _is_setting(piece, suite)):
            carrier.keep(piece)
    carrier.need(library, [each.removeprefix(LIBRARY) for each in own])
    carrier.need_for(test, [*functions, *main], without=[each for each in references if is_local(each) or each in own])
    bundle = carrier.bundle(first=[*homes, library, test], respell=_respelled)
    for carried in bundle.definitions:
        _check_standalone(carried.piece, suite)

    outer = bundle.renames.get(test, {}) | {
        each: bundle.renames[library].get(plain := each.removeprefix(LIBRARY), plain) for each in own
    }
    name_everything(functions, [*clearing, *main], outer, bundle.names)
    early = [each for each in bundle.definitions if _prepares_imports(each.piece, suite)]
    of_operator = [each.text for each in bundle.definitions if each.piece.source is not test and each not in early]
    of_test = [
        with_short_docstring(_without_headings(each.text)) for each in bundle.definitions if each.piece.source is test
    ]
    guard = ast.If(ast.parse('__name__ == "__main__"', mode="eval").body, main, [], lineno=0)
    sections = [
        preamble_of(operator),
        _docstring(suite, operator),
        _imports(bundle, early, [*homes, test], suite),
        source_of(clearing, test),
        "# ========== Operator Implementation ==========\n" + "\n".join(of_operator),
        "# ========== Golden reference ==========\n" + "\n".join([*of_test, source_of(functions, test)]),
        "# ========== Tests ==========\n" + source_of([guard], test, choices),
    ]
    sources = list(dict.fromkeys([operator, test, *(each.piece.source for each in bundle.definitions)]))
    return Assembled("\n\n".join(filter(None, sections)) + "\n", sources, bundle.renames.get(test, {}))


def _kernel_files(suite: Suite, operator: SourceFile, main: Block) -> list[SourceFile]:
    pieces = [piece for symbol in suite.symbols(suite.source, main) for piece in suite.carrier.closure(symbol)]
    used = [piece.source for piece in pieces if is_kernel(piece) and piece.source is not suite.source]
    return list(dict.fromkeys([operator, *used] if any(piece.source is operator for piece in pieces) else used))


def _defines_kernel(piece: Piece) -> bool:
    return is_kernel(piece) and bool(piece.binds)


def _is_setting(piece: Piece, suite: Suite) -> bool:
    """A statement of the operator file that configures a library, such as `torch.set_default_device("npu")`."""
    call = bare_call(piece.node)
    is_setter = bool(_SETTING.fullmatch(last_name(call.func))) if call else isinstance(piece.node, ast.Assign)
    imports = suite.carrier.namespace(piece.source).imports
    return is_setter and any(name in imports and name != "sys" for name in piece.changes)


def _respelled(name: str) -> str:
    is_of_the_test = name.startswith("test_") or TEST_TABLE.fullmatch(name)
    return _NEW_NAMES.get(name) or (name.lower().removeprefix("test_") if is_of_the_test else name)


def _check_standalone(piece: Piece, suite: Suite) -> None:
    namespace = suite.carrier.namespace(piece.source)
    for script in filter(is_test_code, namespace.pieces):
        is_run = piece.source is suite.source and isinstance(piece.node, (ast.FunctionDef, ast.ClassDef))
        for name in sorted(script.binds & piece.reads):
            hoisted = [each for each in namespace.binders.get(name, ()) if each.node not in piece.source.tree.body]
            is_defined = suite.carrier.resolve(piece.source, name) is not None
            if not hoisted and (not is_defined or (is_run and name in namespace.binders)):
                reason = f"this reads the global `{name}`, which line {script.node.lineno} sets; pass it as an argument"
                raise Refusal.at(piece.site, reason)
    called = {ast.unparse(call.func) for call in calls_in(piece.node)}
    if any(path.endswith(("spec_from_file_location", "sys.path.insert", "sys.path.append")) for path in called):
        raise Refusal.at(piece.site, "the example needs this, but it loads another file; import what it needs by name")


def _prepares_imports(piece: Piece, suite: Suite) -> bool:
    """Whether it sets an environment variable that a later import may read."""
    pieces = suite.carrier.namespace(piece.source).pieces
    is_early = any(each.is_import for each in pieces[pieces.index(piece) :])
    return is_early and piece.source is not suite.source and piece.reads == piece.changes == {"os"}


def _imports(bundle: Bundle, early: list[Carried], sources: list[SourceFile], suite: Suite) -> str:
    for statement in bundle.imports:
        module = statement.split()[1]
        if module.startswith(".") or module.partition(".")[0] in _FRAMEWORKS:
            uses = (at for at, line in enumerate(suite.source.lines, 1) if f"{module}." in line and "@" not in line)
            reason = f"the chosen cases need `{module}`, which an example cannot import"
            raise Refusal(reason, suite.source.path, next(uses, 1), "--l0 and --l1 to choose others, as in --l0 2")
    namespaces = [suite.carrier.namespace(source) for source in sources]
    lines = [*bundle.imports]
    if early:
        lines = ["import os", *(each.text for each in early), *(line for line in lines if line != "import os")]
    if any("annotations" in each.imports for each in namespaces[:-1]):
        lines.insert(0, "from __future__ import annotations")
    if any("torch_npu" in each.imports for each in namespaces) and "import torch_npu" not in lines:
        lines.append("import torch_npu  # noqa: F401")
    return "\n".join(lines)


def _docstring(suite: Suite, operator: SourceFile) -> str:
    pieces = suite.carrier.namespace(operator).pieces
    return pieces[0].text if ast.get_docstring(operator.tree) else ""


def _without_headings(text: str) -> str:
    """The test's section headings would be wrong in the example."""
    heading = r"#\s*[=\-#*]{4,}.*\n"
    return re.sub(rf"\A(?:{heading}(?:#.*\n)+?{heading}|{heading}|\n)+", "", text)
