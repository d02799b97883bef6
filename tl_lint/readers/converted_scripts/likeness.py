"""Compares generated code with its original, allowing for the changes that generating it makes."""

import ast
import re
from collections.abc import Mapping, Sequence


def is_prim_func(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and any("prim_func" in ast.unparse(each) for each in node.decorator_list)


def unnumbered(name: str) -> str:
    """A name that clashed has a number appended."""
    return re.sub(r"_\d+$", "", name)


def statements_of(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Without docstrings, which are reformatted, and imports, which are moved."""
    kept = (each for each in body if not isinstance(each, (ast.Import, ast.ImportFrom, ast.Pass)))
    return [each for each in kept if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))]


class Likeness:
    """`settings` are the `--set` values, as written. In a simulator script, shapes and L0C dtypes are rewritten too."""

    def __init__(self, settings: Mapping[str, str], is_simulated: bool) -> None:
        self.settings, self.is_simulated = settings, is_simulated

    def unforced(self, ours: list[ast.stmt], theirs: Sequence[ast.stmt]) -> list[ast.stmt]:
        """Without the assignments that `--set` added after another one."""
        added = {f"{name} = {value}" for name, value in self.settings.items()}
        plain = {
            ast.unparse(each.targets[0]) for each in theirs if isinstance(each, ast.Assign) and not each.targets[1:]
        }
        return [
            each for each in ours if not added or (text := ast.unparse(each)) not in added or text.split()[0] in plain
        ]

    def same(self, ours: object, theirs: object) -> bool:
        if isinstance(ours, list) and isinstance(theirs, list):
            if any(isinstance(each, ast.stmt) for each in (*ours[:1], *theirs[:1])):
                ours, theirs = self.unforced(statements_of(ours), theirs), statements_of(theirs)
            return len(ours) == len(theirs) and all(map(self.same, ours, theirs))
        if not isinstance(ours, ast.AST) or not isinstance(theirs, ast.AST):
            return ours == theirs and type(ours) is type(theirs)
        if (
            self.settings
            and isinstance(ours, (ast.Constant, ast.UnaryOp, ast.Tuple, ast.List))
            and ast.unparse(ours) in self.settings.values()
        ):
            return True
        if isinstance(ours, ast.Name) and isinstance(
            theirs, (ast.Name, ast.Attribute)
        ):  # `module.name` loses its module
            original = theirs.id if isinstance(theirs, ast.Name) else theirs.attr
            return original in (ours.id, unnumbered(ours.id)) or ours.id == "on_simulator"
        if self.is_simulated and isinstance(ours, ast.Call) and isinstance(theirs, ast.Call) and _is_widened(ours):
            return self.same([ours.func, *ours.args[:1]], [theirs.func, *theirs.args[:1]])
        skipped = {"ctx", "kind", "type_comment", *["annotation"] * self.is_simulated}
        if isinstance(ours, (ast.FunctionDef, ast.ClassDef)) and getattr(theirs, "name", None) == unnumbered(ours.name):
            skipped.add("name")
        fields = (field for field in ours._fields if field not in skipped)
        return type(ours) is type(theirs) and all(
            self.same(getattr(ours, each, None), getattr(theirs, each, None)) for each in fields
        )


def _is_widened(call: ast.Call) -> bool:
    dtypes = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "dtype")]
    allocates = ast.unparse(call.func).lower().endswith(("alloc_l0c", "alloc_fragment"))
    return allocates and any(isinstance(each, ast.Constant) and each.value == "float32" for each in dtypes)
