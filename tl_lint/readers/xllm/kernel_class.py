"""A kernel file's registered class, as xLLM's build would see it after importing the file."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from tl_lint.base.source import Location, Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python import limits
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Library, Machine
from tl_lint.python.objects import Class, Function, Instance
from tl_lint.python.scope import MISSING
from tl_lint.python.values import Arguments, External, Keywords, Table
from tl_lint.readers.entries import enter
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.operator_folders.outline import Outline, within
from tl_lint.readers.program import program_of
from tl_lint.readers.xllm.layout import is_kernel_source, may_hold_kernel, tree_of
from tl_lint.readers.xllm.variants import is_registered_kernel

BASE = "TilelangKernel"
# Source: xllm/compiler/tilelang/common/spec.py.
RESERVED_KEYS = ("variant_key", "compile_definitions", "kernel_name", "target", "entry_name", "source_entry_symbol")
_RECORDS = {"DispatchField": ["name", "kind"], "KernelSpec": ["variant_key", "specialization", *RESERVED_KEYS[1:]]}
_PASS_CONFIG = re.compile(r"pass_?config|tl[._]ascend_", re.IGNORECASE)

_Listed = tuple[list[tuple[object, Location]], bool]  # items with their places, and whether those are exactly all


class Field(NamedTuple):
    name: object  # like every value here, it may be unknown
    kind: object
    place: Location
    is_well_formed: bool = True  # false for a tuple, string or dict in place of a `DispatchField`


class Variant(NamedTuple):
    key: object  # MISSING if it has none
    fields: dict[str, Any]
    is_complete: bool  # false if it may have other keys
    kernel_name: object
    place: Location
    key_places: dict[Any, Site]

    def place_of(self, key: str) -> Location:
        return self.key_places[key].header if key in self.key_places else self.place

    @property
    def label(self) -> str:
        return f"`{self.key}`" if isinstance(self.key, str) else "This specialisation"


class Parameters(NamedTuple):
    """Of `generate_source`, without a class method's `cls`."""

    required: list[str]
    keywords: set[str] | None  # those that it accepts; None if it accepts any


class _Records(Library):
    """Knows xLLM's two record types even where their file is absent."""

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        name = path.rpartition(".")[2]
        if name not in _RECORDS:
            return super().call(path, args, keywords)
        return Instance(
            Class(name, None, [], {}), self.machine.now(), dict(zip(_RECORDS[name], args, strict=False), **keywords)
        )


def _build_machine(document: Document) -> Machine:
    return _Records(new_machine(document)).machine


class KernelClass:
    def __init__(self, file: KernelFile, definition: Class, node: ast.ClassDef) -> None:
        self.file, self.definition, self.node = file, definition, node
        self.place = Site(file.source, node).header

    @property
    def has_base(self) -> bool | None:
        lineage = self.definition.lineage()
        if any(each.name == BASE for each in lineage) or self.definition.extends(BASE):
            return True
        return None if self.has_unread_base else False

    @property
    def has_unread_base(self) -> bool:
        bases = (base for each in self.definition.lineage() for base in each.bases if not isinstance(base, Class))
        return any(not (isinstance(base, External) and base.path.endswith((BASE, "object"))) for base in bases)

    def member(self, name: str) -> Any:
        """What the class or its own bases define. The empty defaults of `TilelangKernel` do not count."""
        owners = (each for each in self.definition.lineage() if each.name != BASE and name in each.members)
        return next((each.members[name] for each in owners), MISSING)

    def statement(self, name: str) -> ast.Assign | ast.AnnAssign | None:
        for node in reversed(self.node.body):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                if any(isinstance(target, ast.Name) and target.id == name for target in targets):
                    return node
        return None

    def place_of(self, name: str) -> Location:
        statement = self.statement(name)
        return Site(self.file.source, statement).header if statement else self.place

    @property
    def generator(self) -> Function | None:
        function = self.definition.members.get("generate_source")
        return function if isinstance(function, Function) else None

    @property
    def generator_parameters(self) -> Parameters | None:
        """None if the build cannot call `generate_source` on the class."""
        function = self.generator
        if function is None or function.binding == "method":
            return None
        signature = function.node.args
        names = [each.arg for each in function.parameters[function.binding == "classmethod" :]]
        keywords = None if signature.kwarg else set(names) - {each.arg for each in signature.posonlyargs}
        return Parameters([name for name in names if name not in function.defaults], keywords)

    @property
    def generator_returns(self) -> bool:
        """Whether `generate_source` itself, and not only a function inside it, returns a value."""
        node = self.generator.node if self.generator else None
        if node is None or isinstance(node, ast.Lambda):
            return node is not None
        inner = {each for nested in within(node.body, ast.FunctionDef) for each in within([nested], ast.Return)}
        return any(each.value and each not in inner for each in within([node], ast.Return))

    @cached_property
    def _generator_code(self) -> list[ast.AST]:
        """`generate_source`, and then the parts of its file that it reaches."""
        return self.file.outline.reach(self.generator.node) if self.generator else []

    @property
    def names_reached(self) -> set[str]:
        """The names that `generate_source` uses, itself or through its file's helpers."""
        return {name.id for name in within(self._generator_code, ast.Name)}

    @property
    def builders(self) -> list[Location]:
        """The other functions of the file that `generate_source` reaches, and that hold a prim_func."""
        outline, code = self.file.outline, self._generator_code[1:]
        return [
            outline.at(each) for each in outline.functions.values() if each in code and outline.holds_prim_func(each)
        ]

    @property
    def unconfigured_lowerings(self) -> list[Site]:
        """Where `generate_source` lowers a kernel with no pass config in force, though its files name one."""
        program = program_of(self.file.document)
        if program is None:
            return []
        code = set(within(self._generator_code, ast.Call))
        return [
            site
            for each in program.specialisations
            if (site := each.options.site) and site.node in code and each.options.how == "lower"
            if each.options.pass_configs == {}
            if any(_PASS_CONFIG.search(source.text) for source in (site.source, each.prim_func.function.source))
        ]

    @cached_property
    def schema(self) -> list[Field] | None:
        """None if it is missing or unknown."""
        items, is_exact = self._items("DISPATCH_SCHEMA", "dispatch_schema")
        if not is_exact or not all(isinstance(item, Instance | tuple | str | dict) for item, _ in items):
            return None
        return [
            Field(item.members.get("name"), item.members.get("kind"), place)
            if isinstance(item, Instance)
            else Field(None, None, place, is_well_formed=False)
            for item, place in items
        ]

    @cached_property
    def variants(self) -> list[Variant]:
        """Those that can be read. A comprehension over something unknown gives one that stands for all."""
        items = self._specializations[0]
        return [_variant(self, item, place) for item, place in items if isinstance(item, Table | Instance)]

    @property
    def variants_coexist(self) -> bool:
        """False if an unknown condition may leave some of them out."""
        return self._specializations[1]

    def values_of(self, field: str) -> set[int] | None:
        """What the variants give an integer field, if all of that is known."""
        items, is_exact = self._specializations
        values = [value for variant in self.variants if isinstance(value := variant.fields.get(field), int)]
        return set(values) if is_exact and len(values) == len(items) else None

    @cached_property
    def _specializations(self) -> _Listed:
        return self._items("SPECIALIZATIONS", "specs")

    @property
    def name(self) -> str | None:
        """The name that CMake and the wrapper know it by, or None if that is unknown."""
        names = [variant.kernel_name for variant in self.variants[:1]] + [self.member("KERNEL_NAME")]
        name = next((name for name in names if name is not MISSING and name is not None), self.file.module_name)
        return name if isinstance(name, str) else None

    def _items(self, attribute: str, method: str) -> _Listed:
        machine, override = self.file.machine, self.member(method)
        if isinstance(override, Function):
            value = enter(machine, override, self.definition.attribute(machine, method), [], {})
        else:
            value = self.member(attribute)
        if not isinstance(value, list | tuple):
            return [], False
        places = [self.place_of(attribute)] * len(value)
        statement = self.statement(attribute)
        written = statement.value if statement and override is MISSING else None
        if isinstance(written, ast.List | ast.Tuple) and len(written.elts) == len(value):
            places = [Site(self.file.source, node).header for node in written.elts]
        return list(zip(value, places, strict=True)), not getattr(value, "vague", False)


def _variant(owner: KernelClass, item: Table | Instance, place: Location) -> Variant:
    members: dict[Any, Any] = item.members if isinstance(item, Instance) else item
    nested = members.get("specialization")
    if nested is None:
        fields = {key: value for key, value in members.items() if key not in (*RESERVED_KEYS, "specialization")}
    else:
        fields = nested if isinstance(nested, dict) else {}
    is_complete = not any(getattr(table, "vague", False) for table in (members, nested))
    is_complete &= (nested is None or isinstance(nested, dict)) and all(isinstance(key, str) for key in fields)
    sites = {key: site for table in (members, nested) for key, site in getattr(table, "key_sites", {}).items()}
    sites = {key: site for key, site in sites.items() if site.source.path == owner.file.source.path}
    if "variant_key" in sites:
        place = sites["variant_key"].header
    key, kernel_name = members.get("variant_key", MISSING), members.get("kernel_name", MISSING)
    return Variant(
        key, {key: fields[key] for key in fields if isinstance(key, str)}, is_complete, kernel_name, place, sites
    )


class KernelFile:
    """A module of the classes' folder. It is imported, not run, so its `__main__` block costs nothing."""

    def __init__(self, document: Document, source: SourceFile) -> None:
        self.document, self.source = document, source
        self.module_name = source.path.parent.name if source.path.stem == "__init__" else source.path.stem
        self.machine = document.model(_build_machine)
        self.machine.allow(limits.STEPS_PER_ENTRY)
        module = Importer.of(self.machine).load(source.path)
        self.is_read = module is not None
        self.classes = [
            KernelClass(self, definition, definition.site.node)
            for definition in (module.definitions if module else ())
            if isinstance(definition, Class) and definition.site and isinstance(definition.site.node, ast.ClassDef)
        ]
        self.registered = [each for each in self.classes if is_registered_kernel(each.definition)]

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.source)

    @property
    def may_hide_kernel(self) -> bool:
        """Whether it calls `register_kernel` as a plain function, which is not followed."""
        return not self.registered and bool(self.outline.calls_to("register_kernel"))


def is_kernel_module(name: str) -> bool:
    return name.endswith(".py") and not name.startswith("_")


def kernel_files(document: Document) -> Sequence[KernelFile]:
    tree = document.model(tree_of) if is_kernel_module(document.path.name) else None
    is_imported = tree and may_hold_kernel(document.source) and document.path.parent in tree.kernel_folders
    return [KernelFile(document, document.source)] if is_imported else ()


def kernel_sources(document: Document) -> Sequence[Outline]:
    """The document, if it holds a kernel's class or its body."""
    is_source = is_kernel_module(document.path.name) and is_kernel_source(document, document.source)
    return [Outline(document.source)] if is_source else ()


def kernel_classes(document: Document) -> Sequence[KernelClass]:
    return [each for file in document.model(kernel_files) for each in file.registered]
