"""The tests of a tilelang-ascend checkout that need an NPU, and whether they skip without one."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tl_lint.base.workspace import Document
from tl_lint.readers.operator_folders.outline import Function, Outline, callee, constant, keyword, within
from tl_lint.readers.tile_api.checkout import checkout_at
from tl_lint.readers.tile_api.layout import TESTS

_SKIP = re.compile(r"skip|requires?_(?:npu|ascend)", re.IGNORECASE)
_NPU_DEVICE = re.compile(r"npu(?::\d+)?")


class CheckoutTest:
    def __init__(self, document: Document, root: Path) -> None:
        self.document, self.root = document, root

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.document.source)

    @cached_property
    def unguarded(self) -> list[Function]:
        outline = self.outline
        if self._is_guarded_as_a_whole():
            return []
        tests = [node for node in outline.nodes if isinstance(node, Function) and node.name.startswith("test")]
        return [test for test in tests if not outline.function_of(test) and self._lacks_guard(test)]

    def _lacks_guard(self, test: Function) -> bool:
        outline = self.outline
        owners = [owner for owner in outline.ancestors(test) if isinstance(owner, ast.ClassDef)]
        fixtures = [outline.functions[each.arg] for each in test.args.args if each.arg in outline.functions]
        code = outline.reach(test, *fixtures, *(decorator for owner in owners for decorator in owner.decorator_list))
        return not _skips(code) and any(map(_uses_npu, within(code, ast.Call)))

    def _is_guarded_as_a_whole(self) -> bool:
        outline = self.outline
        automatic = [
            function
            for function in outline.functions.values()
            if any(keyword(call, "autouse") for call in within(function.decorator_list, ast.Call))
        ]
        on_import = [
            call for call in outline.calls_to("skip", "importorskip") if _is_statement_of_module(outline, call)
        ]
        marks = [value for name, value in outline.variables.items() if name == "pytestmark"]
        folders = (folder for folder in self.document.path.parents if folder.is_relative_to(self.root))
        conftests = filter(None, (self.document.neighbour(folder / "conftest.py") for folder in folders))
        return _skips(outline.reach(*automatic, *on_import, *marks)) or any("skip" in each.text for each in conftests)


def _is_statement_of_module(outline: Outline, call: ast.Call) -> bool:
    is_mark = ".mark." in outline.qualified(call.func)
    is_other_package = callee(call) == "importorskip" and "npu" not in ast.unparse(call)
    return outline.runs_on_import(call) and not is_mark and not is_other_package


def _skips(code: list[ast.AST]) -> bool:
    names = (getattr(node, "attr", "") or getattr(node, "id", "") for node in within(code, ast.expr))
    return any(map(_SKIP.match, names)) or any(callee(call) == "importorskip" for call in within(code, ast.Call))


def _uses_npu(call: ast.Call) -> bool:
    arguments = (constant(argument) for argument in (*call.args, keyword(call, "device")))
    return callee(call) == "npu" or any(isinstance(each, str) and _NPU_DEVICE.fullmatch(each) for each in arguments)


def checkout_tests(document: Document) -> Sequence[CheckoutTest]:
    path = document.path
    if path.name.startswith("test_") and document.is_python:
        for folder in path.parents:
            if folder.parts[-len(TESTS) :] == TESTS and checkout_at(document, root := folder.parents[len(TESTS) - 1]):
                return [CheckoutTest(document, root)]
    return ()
