"""Treats a module that the test loads through importlib as one that it imports."""

import ast

from tl_lint.python.imports import Importer
from tl_lint.python.library.files import ModuleSpec
from tl_lint.python.objects import Module
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.blocks import blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import bound_names, read_names
from tl_lint.python.values import Value

from ..common.namespace import Defined
from .suite import Suite, loads_module
from .trees import Block, assigned_name, load, rename, replace, rewritten


def note_loaded_modules(suite: Suite) -> None:
    """The module-level variables that hold a module, or something taken from one."""
    namespace = suite.namespace
    for piece in namespace.pieces:
        name = assigned_name(piece.node)
        if name is None or not isinstance(piece.node, ast.Assign):
            continue
        value, loaded = piece.node.value, suite.module.scope.names.get(name)
        if isinstance(loaded, Module):
            namespace.modules[name] = loaded.source
        elif isinstance(value, ast.Attribute) and isinstance(owner := suite.evaluate(value.value), Module):
            namespace.members[name] = Defined(owner.source, value.attr)
        elif _is_loader(value, suite) and (member := _as_member(loaded, suite)):
            namespace.members[name] = Defined(member[0].source, member[1])
        else:
            continue
        namespace.binders.pop(name, None)


def without_loaders(block: Block, suite: Suite) -> Block:
    """Each call that loads a module, such as `_load_operator()`, becomes a name for that module."""
    scope = suite.scope()
    loads_here = any(map(loads_module, block))
    for statement in statements_in(block):
        for head in heads_of(statement):
            replace(head, lambda node: _loaded(node, suite, scope))
        if loads_here and isinstance(statement, ast.Assign) and not suite.reaches_kernel(statement):
            suite.execute(statement, scope)
    specs = {name for name, value in scope.names.items() if isinstance(value, ModuleSpec)}

    def is_loading(statement: ast.stmt) -> bool:
        is_registration = not blocks_of(statement) and ast.unparse(statement).startswith("sys.modules[")
        return is_registration or bool(specs & (read_names(heads_of(statement)) | bound_names(heads_of(statement))))

    return rewritten(block, lambda each: [] if is_loading(each) else [each]) if loads_here else block


def without_module_aliases(block: Block, suite: Suite) -> Block:
    """A variable that holds a module is replaced by the module's own name."""
    aliases: dict[str, str] = {}
    for statement in statements_in(block):
        if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Name):
            module = aliases.get(statement.value.id, statement.value.id)
            if module in suite.namespace.modules:
                aliases.update(dict.fromkeys(bound_names([statement]), module))
    block = rewritten(block, lambda each: [] if bound_names(heads_of(each)) & aliases.keys() else [each])
    rename(block, aliases)
    return block


def _is_loader(node: ast.AST, suite: Suite) -> bool:
    if not isinstance(node, ast.Call):
        return False
    is_direct = loads_module(ast.Call(node.func, [], [])) and not loads_module(node.func)
    return is_direct or (
        isinstance(node.func, ast.Name) and suite.leads_to([node.func], lambda piece: loads_module(piece.node))
    )


def _loaded(node: ast.AST, suite: Suite, scope: Scope) -> ast.expr | None:
    value = suite.evaluate(node, scope) if isinstance(node, ast.Call) and _is_loader(node, suite) else None
    if isinstance(value, Module):
        return _name_for(value, suite)
    member = _as_member(value, suite)
    return ast.Attribute(_name_for(member[0], suite), member[1], ast.Load()) if member else None


def _as_member(value: object, suite: Suite) -> tuple[Module, str] | None:
    modules = Importer.of(suite.machine).modules.values() if isinstance(value, Value) else ()
    return next(
        ((module, name) for module in modules for name, each in module.scope.names.items() if each is value), None
    )


def _name_for(module: Module, suite: Suite) -> ast.Name:
    name = f"module:{[*Importer.of(suite.machine).modules.values()].index(module)}"
    suite.namespace.modules[name], suite.module.scope.names[name] = module.source, module
    return load(name)
