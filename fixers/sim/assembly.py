"""Joins the scaffold, the kernel and the case into one file, with just the definitions that they need."""

import ast
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document, Workspace
from tl_lint.python.literals import Speller
from tl_lint.readers.tilelang.traced import TracedKernel

from ..common.carry import Carrier
from ..common.results import Refusal
from .lines import Line
from .scaffold import template
from .sources import Sources, runtime_path
from .top_level import TopLevel

_OWN_NAMES = ("make_kernel", "run_case")


class Parts(NamedTuple):
    kernel: TracedKernel
    make_kernel: str  # in the names of the kernel's file
    entry: SourceFile
    top_level: TopLevel  # in the names of `entry`
    is_verified: bool


def assemble(document: Document, sources: Sources, parts: Parts) -> str:
    kernel_file = parts.kernel.site.source
    environment, runtime = template("environment"), template("runtime")
    ending = template("verified" if parts.is_verified else "unverified")
    handle = f"SIMULATED_KERNEL = SimulatedKernel({_options(parts.kernel)})\n"
    scaffold = SourceFile(runtime_path(document.path), f"{environment}\n\n{runtime}\n\n{handle}\n\n{ending}")
    edited = {source: rewriter.whole() for source, rewriter in sources.rewriters.items()}
    edited[parts.entry] = parts.top_level.definitions
    overlay = {source.path: f"{text}\n{sources.added_imports(source)}" for source, text in edited.items()}
    workspace = Workspace(document.workspace.overlay | overlay | {scaffold.path: scaffold.text})
    bundled = Document(workspace.read(scaffold.path), document.settings, workspace)
    scaffold, entry, kernel_file = bundled.source, *(_reopened(bundled, each) for each in (parts.entry, kernel_file))

    for_kernel = Carrier(bundled)
    for_kernel.need_for(kernel_file, ast.parse(parts.make_kernel).body)
    kernel_needs = {(each.piece.source, each.piece.node) for each in for_kernel.bundle().definitions}
    carrier = Carrier(bundled)
    for source in dict.fromkeys((scaffold, kernel_file, entry)):
        for piece in carrier.namespace(source).pieces:
            is_setting = piece.changes and not piece.is_main_guard and Line(ast.unparse(piece.node)).sets_environment
            if isinstance(piece.node, (ast.Expr, ast.If)) if source is scaffold else is_setting:
                carrier.keep(piece)
    carrier.need_for(kernel_file, ast.parse(parts.make_kernel).body)
    carrier.need_for(entry, ast.parse(parts.top_level.run_case).body)
    bundle = carrier.bundle(reserved=_OWN_NAMES, first=[scaffold, kernel_file, entry])

    def scaffolding(first: int, last: float) -> list[str]:
        return [
            each.text
            for each in bundle.definitions
            if each.piece.source is scaffold and first < each.piece.node.lineno <= last
        ]

    def carried(for_the_kernel: bool) -> list[str]:
        own = (each for each in bundle.definitions if each.piece.source is not scaffold)
        return [each.text for each in own if ((each.piece.source, each.piece.node) in kernel_needs) == for_the_kernel]

    def function(source: SourceFile, text: str, name: str) -> str:
        anonymous = text.replace(f"def {name}(", "def __being_translated__(", 1)
        return bundle.translate(source, anonymous).replace("__being_translated__", name, 1)

    environment_end = environment.count("\n")
    runtime_end = environment_end + 2 + runtime.count("\n")
    standard = [each for each in bundle.imports if _module_of(each) in sys.stdlib_module_names]
    sections = [
        "\n".join(standard),
        _heading("CANN and the simulator", scaffolding(0, environment_end)),
        "\n".join(each for each in bundle.imports if each not in standard),
        _heading("Building, launching and comparing", scaffolding(environment_end, runtime_end)),
        _heading("The kernel", [*carried(True), function(kernel_file, parts.make_kernel, "make_kernel"), handle]),
        _heading("The case", [*carried(False), function(entry, parts.top_level.run_case, "run_case")]),
        *scaffolding(runtime_end + 3, float("inf")),
    ]
    return "\n\n".join(sections)


def _reopened(document: Document, source: SourceFile) -> SourceFile:
    found = document.python_neighbour(source.path)
    if found is None:
        raise Refusal("this file does not parse once it is rewritten for the CPU", source.path, 1)
    return found


def _module_of(statement: str) -> str:
    return statement.split()[1].partition(".")[0]


def _heading(title: str, texts: Iterable[str]) -> str:
    return f"\n# ---- {title} ----\n\n" + "".join(texts)


def _options(kernel: TracedKernel) -> str:
    options = kernel.options
    words = ["make_kernel"]
    for name in ("out_idx", "workspace_idx"):
        indexes = options.indexes(name)
        if indexes is None and options.how in ("jit", "compile"):
            raise Refusal.at(options.site_of(name) or kernel.site, f"`{name}` is not known without running the script")
        if indexes and kernel.specialisation.positions(name) is None:
            raise Refusal.at(
                options.site_of(name) or kernel.site,
                f"`{name}` is out of range for {len(kernel.parameters)} parameters",
            )
        words += [f"{name}={indexes}"] if indexes else []
    configs = {key: Speller().text(value) for key, value in (options.pass_configs or {}).items()}
    if options.how and (options.pass_configs is None or None in configs.values()):
        raise Refusal.at(
            options.site_of("pass_configs") or kernel.site,
            "the pass configs are not known without running the script",
            "--set for what they are worked out from, or write them out",
        )
    entries = "".join(
        f"{f'tilelang.{key}' if re.fullmatch(r'PassConfigKey[.][A-Z_0-9]+', key) else repr(key)}: {value}, "
        for key, value in configs.items()
    )
    words += [f"pass_configs={{{entries}}}"] if configs else []
    if (flags := options.given.get("compile_flags")) is not None:
        if (written := Speller().text(flags)) is None:
            site = options.site_of("compile_flags") or kernel.site
            raise Refusal.at(site, "the compile flags are not known without running the script", "a written-out list")
        words.append(f"compile_flags={written}")
    return ", ".join(words)
