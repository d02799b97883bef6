"""An operator, test or merged example file, and the parts that it has."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property

from tl_lint.base.source import Location
from tl_lint.base.workspace import Document
from tl_lint.python.module_search import find_module, search_path
from tl_lint.readers.operator_folders.layout import Layout, Role, kernel_files, layout_of
from tl_lint.readers.operator_folders.outline import Function, Outline, callee, constant, is_library, within
from tl_lint.readers.program import program_of
from tl_lint.readers.torch.comparisons import CLOSENESS_ASSERTIONS, COMPARERS
from tl_lint.readers.torch.references import References, names_a_reference
from tl_lint.readers.torch.state import Tensors

LEVELS = ("l0", "l1", "l2", "boundary")
BLOCKING_LEVELS = LEVELS[:2]
EXITS = ("exit", "_exit", "quit")
PRECISION_HELPERS = ("get_precision", "check_precision")
CASE_LIST = "test_configs"
TEST_TABLE = re.compile(r"COVERAGE_\w+|(?:L[012]|BOUNDARY)_CASES")

_LEVEL_FUNCTION = re.compile(r"_?(?:test|run)_(?:\w+_)?(l0|l1|l2|boundary)(?:_\w+)?", re.IGNORECASE)
_CHECKER_NAME = re.compile(r"check|compar|verif|assert|close|match", re.IGNORECASE)
_RANDOM_CALL = re.compile(r"rand(?:n|int|perm|om)?(?:_like|_)?|(?:uniform|normal|bernoulli)_?|multinomial")
_COMPILERS = ("jit", "compile", "lower", "cached", "JITKernel")


class Script(Outline):
    def __init__(self, document: Document, layout: Layout) -> None:
        super().__init__(document.source)
        self.document = document
        self.layout = layout
        self.role = layout.role
        self.name = layout.name

    @cached_property
    def compiles_kernel(self) -> bool:
        return _compiles(self)

    @property
    def imports_compiled_kernel(self) -> bool:
        paths = (file.path for file in kernel_files(self.document, self.source)[1:])
        return any(_compiles(Outline(file)) for file in map(self.document.python_neighbour, paths) if file)

    @cached_property
    def levels(self) -> dict[str, list[Function]]:
        """The functions of each test level that the file has."""
        found: dict[str, list[Function]] = {}
        for name, function in self.functions.items():
            if match := _LEVEL_FUNCTION.fullmatch(name):
                found.setdefault(match[1].lower(), []).append(function)
        return found

    def level_name(self, level: str) -> str:
        """What the guide calls a level's function. A file's name may have characters that a function's may not."""
        return re.sub(r"\W", "_", f"test_{self.name}_{level}")

    def level_functions(self, levels: Sequence[str] = LEVELS) -> list[Function]:
        return [function for level in levels for function in self.levels.get(level, ())]

    @property
    def level_options(self) -> list[ast.Call]:
        """The calls that add `--level` to a parser."""
        return [call for call in self.calls_to("add_argument") if "--level" in map(constant, call.args)]

    def is_stub(self, level: str) -> bool:
        """Whether a level only prints."""
        return all(callee(call) == "print" for call in within(self.levels.get(level, ()), ast.Call))

    @cached_property
    def entry(self) -> Function | ast.If | None:
        """What runs the script: the function that the `__main__` guard hands over to, or else the guard."""
        if self.guard is None:
            return self.functions.get("main")
        called = [
            self.functions[name] for name in map(callee, within([self.guard], ast.Call)) if name in self.functions
        ]
        is_handover = len(called) == 1 and len(self.guard.body) == 1 and not isinstance(self.guard.body[0], ast.For)
        return next((function for function in called if is_handover or function.name == "main"), self.guard)

    @property
    def entry_place(self) -> Location:
        return self.at(self.entry) if self.entry else self.top

    @cached_property
    def run(self) -> list[ast.AST]:
        """The code that the entry point can reach."""
        return self.reach(*filter(None, (self.guard, self.entry)))

    @property
    def finds_tests_by_name(self) -> bool:
        """Whether something other than a plain call runs the levels."""
        names = (self.qualified(call.func) for call in self.calls)
        return any(
            name in ("pytest.main", "unittest.main", "globals", "eval") or name.startswith("inspect.") for name in names
        ) or self.refers_to("sys.modules")

    def calls_neighbour(self, *roots: ast.AST) -> bool:
        """Whether code leaves part of its work to a shared module of the project, which is not read."""
        for call in within(self.reach(*roots), ast.Call):
            name = self.qualified(call.func)
            package = name.partition(".")[0]
            is_imported = any(dotted.partition(".")[0] == package for dotted in self.imports.values())
            if is_imported and package != self.name and not is_library(package):
                return True
        return False

    @cached_property
    def is_whole(self) -> bool:
        """False in a partial checkout, which lacks the operator or a module that the script takes something from."""
        imports = [(each.level, each.module or "") for each in self.all(ast.ImportFrom)]
        imports += [(0, alias.name) for each in self.all(ast.Import) for alias in each.names]
        searches = ((search_path(self.document, self.source.path, name, level), name) for level, name in imports)
        return self.layout.operator is not None and all(
            find_module(self.document, folders, name) for folders, name in searches if folders
        )

    @cached_property
    def _evaluated(self) -> References:
        program = program_of(self.document)
        tensors = program and Tensors.of(program.machine)
        return References(tensors.launches, tensors.comparisons) if tensors else References((), ())

    @cached_property
    def references(self) -> set[str]:
        """The functions, written here or imported, that compute an expected result."""
        aliases = [name for name, value in self.variables.items() if isinstance(value, ast.Lambda | ast.Attribute)]
        methods = [callee(call) for call in self.calls if isinstance(call.func, ast.Attribute)]
        names = [(name, name) for name in (*self.functions, *self.imports, *aliases, *methods)]
        for node in self.all(ast.Assign):  # the variable that takes a function's result names it too
            called = {getattr(call.func, "id", "") for call in within([node.value], ast.Call)} & self.functions.keys()
            names += [(name, target.id) for name in called for target in within(node.targets, ast.Name)]
        includes = self._evaluated.includes
        return self._evaluated.names | {name for name, label in names if includes(self.functions.get(name), label)}

    def is_in_reference(self, node: ast.AST) -> bool:
        return self.function_of(node) in self._reference_code

    @cached_property
    def _reference_code(self) -> set[ast.AST]:
        return set(self.reach(*(self.functions[name] for name in self.references if name in self.functions)))

    def compares(self, *roots: ast.AST) -> bool:
        """Whether code, or what it calls, compares results."""
        return any(self._is_comparison(node) for root in self.reach(*roots) for node in ast.walk(root))

    def _is_comparison(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            name = self.called(node)
            is_imported = isinstance(node.func, ast.Attribute) or callee(node) in self.imports
            reduces = name in ("all", "any", "sum", "mean") and any(within([node], ast.Compare))
            takes_reference = any(names_a_reference(each.id) for each in within(node.args, ast.Name))
            is_checker = (is_imported or takes_reference) and bool(_CHECKER_NAME.search(name))
            return name in COMPARERS or is_checker or reduces
        if isinstance(node, ast.Compare):
            names = (name.id for name in within([node], ast.Name))
            is_named = any(names_a_reference(name) or re.search("tol|err|diff", name, re.IGNORECASE) for name in names)
            return is_named or not self._differences.isdisjoint(ast.walk(node))
        return False

    @cached_property
    def _differences(self) -> set[ast.AST]:
        """Where the model saw a result meet its expected value, and the variables worked out from that."""
        found: set[ast.AST] = {each.site.node for each in self._evaluated.comparisons}
        for name, statement, value in self.assignments:
            if not found.isdisjoint(ast.walk(value)):
                scope = self.function_of(statement) or self.module
                found.update(each for each in within([scope], ast.Name) if each.id == name)
        return found

    def can_fail(self, *roots: ast.AST) -> bool:
        """Whether this code itself, not what it calls, can end the process with a failure."""
        for node in (node for root in roots for node in ast.walk(root)):
            if isinstance(node, ast.Assert | ast.Raise):
                return True
            if isinstance(node, ast.Call):
                name = self.called(node)
                exits = name in EXITS and node.args and not _is_zero(node.args[0])
                if exits or name in CLOSENESS_ASSERTIONS or name.lstrip("_").startswith(("assert", "fail")):
                    return True
        return False

    @cached_property
    def random_draws(self) -> list[ast.Call]:
        return [call for call in self.calls if _RANDOM_CALL.fullmatch(self.called(call))]

    @property
    def is_seeded(self) -> bool:
        generators = self.calls_to("default_rng", "RandomState", "Random")
        has_seeded_generator = any(call.args or call.keywords for call in generators)
        return has_seeded_generator or any("seed" in callee(call).lower() for call in self.calls)

    def cache_calls(self, name: str) -> list[ast.Call]:
        """Calls to TileLang's `disable_cache` or `clear_cache`."""
        return [call for call in self.calls_to(name) if self.qualified(call.func).startswith("tilelang.")]

    @property
    def loops_over_cases(self) -> bool:
        loops = within(self.run, ast.For)
        return any(self.compares(loop) or self.can_fail(loop) or CASE_LIST in ast.dump(loop.iter) for loop in loops)

    @property
    def case_lists(self) -> list[tuple[ast.stmt, ast.expr]]:
        """The assignments to `test_configs` in any scope, each with its value."""
        return [(statement, value) for name, statement, value in self.assignments if name == CASE_LIST]

    @property
    def tensor_parameters(self) -> list[tuple[ast.arg, ast.Call]]:
        """Each with its annotation."""
        annotated = ((node, node.annotation) for node in self.all(ast.arg) if isinstance(node.annotation, ast.Call))
        return [(node, call) for node, call in annotated if self.called(call) in ("Tensor", "Buffer")]

    def mentions(self, text: str) -> bool:
        return any(text in value for _, value in self.strings)


def _is_zero(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not constant(node)


def _compiles(outline: Outline) -> bool:
    if any(name.startswith("tilelang") and name.endswith("*") for name in outline.imports.values()):
        return any(name.id in _COMPILERS for name in outline.all(ast.Name))
    names = (outline.qualified(node) for node in outline.nodes if isinstance(node, ast.Name | ast.Attribute))
    return any(name.startswith("tilelang.") and name.rpartition(".")[2] in _COMPILERS for name in names)


def scripts(document: Document) -> Sequence[Script]:
    """The document, if it is an operator, its test or its merged example."""
    layout = document.model(layout_of)
    return [Script(document, layout)] if layout and layout.role is not Role.DESIGN else ()


def _with_role(document: Document, *roles: Role) -> Sequence[Script]:
    return [script for script in document.model(scripts) if script.role in roles]


def operator_files(document: Document) -> Sequence[Script]:
    return _with_role(document, Role.OPERATOR)


def operator_tests(document: Document) -> Sequence[Script]:
    return _with_role(document, Role.TEST)


def merged_examples(document: Document) -> Sequence[Script]:
    return _with_role(document, Role.EXAMPLE)


def checking_scripts(document: Document) -> Sequence[Script]:
    """A test or a merged example."""
    return _with_role(document, Role.TEST, Role.EXAMPLE)
