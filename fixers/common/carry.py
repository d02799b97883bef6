"""Gathers definitions from project files into one file, with everything that they need.

carrier = Carrier(document)
carrier.need(source, ["make_inputs"])     # or carrier.keep(piece), or carrier.need_for(source, nodes)
bundle = carrier.bundle(reserved={"main"})
bundle.imports, bundle.definitions, bundle.translate(source, text)
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.python.syntax.names import fresh_name, outer_references

from .namespace import Defined, Imported, Namespace, Symbol
from .pieces import Piece
from .renaming import renamed
from .results import Refusal


class Carried(NamedTuple):
    piece: Piece
    text: str  # under the bundle's names


class Carrier:
    """A piece for which `skip` is true is never brought along for a name that it binds.

    `script` is the file that is run, by default the document's. All others are imported.
    """

    def __init__(
        self,
        document: Document,
        script: SourceFile | None = None,
        skip: Callable[[Piece], bool] = lambda piece: piece.is_main_guard,
    ) -> None:
        self.document, self.script, self.skip = document, script or document.source, skip
        self._namespaces: dict[SourceFile, Namespace] = {}
        self._closures: dict[Defined, list[Piece]] = {}
        self._kept: set[Piece] = set()
        self._symbols: dict[Symbol, None] = {}
        self._variables: dict[SourceFile, set[str]] = defaultdict(set)  # local to the code that is brought
        self._spellings: dict[SourceFile, dict[str, Symbol]] = defaultdict(dict)

    def namespace(self, source: SourceFile) -> Namespace:
        if source not in self._namespaces:
            self._namespaces[source] = Namespace(self.document, source, source is self.script, self.skip)
        return self._namespaces[source]

    def keep(self, piece: Piece) -> None:
        """Brings a statement, and what it needs."""
        if piece not in self._kept:
            self._kept.add(piece)
            self.need(piece.source, sorted(piece.binds))
            self.need_for(piece.source, [piece.node])

    def need(self, source: SourceFile, names: Iterable[str]) -> None:
        """Brings what these names mean in `source`. A name that it does not define is passed over."""
        for name in names:
            if name not in self._spellings[source]:
                self._bring(source, name, self.resolve(source, name))

    def need_for(self, source: SourceFile, nodes: Sequence[ast.AST], without: Iterable[str] = ()) -> None:
        """Brings what code written in `source` reads, except the names in `without`."""
        excluded = set(without)
        inner = {each for node in nodes for each in ast.walk(node)}.difference(outer_references(nodes))
        variables = (each for each in inner if isinstance(each, (ast.arg, ast.Name)))
        self._variables[source].update(
            excluded, (each.arg if isinstance(each, ast.arg) else each.id for each in variables)
        )
        for reference, spelling, symbol in self._references(source, nodes):
            if reference.id in excluded or spelling in self._spellings[source]:
                continue
            if spelling in self.namespace(source).modules:
                reason = f"`{spelling}` is used as a module object, and one file has no modules"
                raise Refusal.at(Site(source, reference), reason)
            self._bring(source, spelling, symbol)

    def named_by(self, source: SourceFile, nodes: Sequence[ast.AST]) -> list[Defined]:
        """The definitions of the project that code written in `source` names."""
        symbols = dict.fromkeys(symbol for _, _, symbol in self._references(source, nodes))
        return [symbol for symbol in symbols if isinstance(symbol, Defined)]

    def closure(self, symbol: Defined) -> list[Piece]:
        """The statements that a definition needs, its own first. Nothing is brought."""
        if symbol not in self._closures:
            seen, pieces = [symbol], []
            for current in seen:
                for piece in self.namespace(current.source).pieces_for(current.name):
                    pieces.append(piece)
                    seen += [each for each in self.named_by(piece.source, piece.nodes) if each not in seen]
            self._closures[symbol] = pieces
        return self._closures[symbol]

    def _references(
        self, source: SourceFile, nodes: Sequence[ast.AST]
    ) -> Iterator[tuple[ast.Name, str, Symbol | None]]:
        """Each use of a module-level name, with its spelling (`module.member` for a project file's) and meaning."""
        namespace, references = self.namespace(source), list(outer_references(nodes))
        inner = [each for node in nodes for each in ast.walk(node)]
        for node in inner:
            if isinstance(node, (ast.Import, ast.ImportFrom)) and namespace.imports_project_file(node):
                names = {alias.asname or alias.name for alias in node.names}
                references += [each for each in inner if isinstance(each, ast.Name) and each.id in names]
        members = {node.value: node.attr for node in inner if isinstance(node, ast.Attribute)}
        for reference in references:
            module, member = namespace.modules.get(reference.id), members.get(reference)
            if module and member:
                yield reference, f"{reference.id}.{member}", self.resolve(module, member)
            else:
                yield reference, reference.id, self.resolve(source, reference.id)

    def resolve(self, source: SourceFile, name: str, seen: tuple[SourceFile, ...] = ()) -> Symbol | None:
        """What a name finally stands for, through imports of project files."""
        namespace = self.namespace(source)
        member = namespace.members.get(name)
        if member and member.source not in seen:
            return self.resolve(member.source, member.name, (*seen, source))
        if name in namespace.binders:
            return Defined(source, name)
        if name in namespace.imports:
            return namespace.imports[name][-1]
        for star in reversed(namespace.stars):
            is_exported = isinstance(star, SourceFile) and star not in seen and not name.startswith("_")
            if is_exported and isinstance(star, SourceFile) and (found := self.resolve(star, name, (*seen, source))):
                return found
        stars = (star for star in reversed(namespace.stars) if isinstance(star, Imported))
        return namespace.builtin(name) or next(stars, None)

    def _bring(self, source: SourceFile, spelling: str, symbol: Symbol | None) -> None:
        if symbol is None:
            return
        self._spellings[source][spelling] = symbol
        if isinstance(symbol, Imported):  # `import a.b` beside `import a.c`
            self._symbols.update(dict.fromkeys(self.namespace(source).imports.get(spelling, ())))
        if symbol not in self._symbols:
            self._symbols[symbol] = None
            if isinstance(symbol, Defined):
                home = self.namespace(symbol.source)
                # An import whose name is bound again stays where it is, since the order decides the value.
                imports = [piece for piece in home.pieces if piece.is_import and symbol.name in piece.binds]
                for piece in (*imports, *home.pieces_for(symbol.name)):
                    self.keep(piece)

    def bundle(
        self, reserved: Iterable[str] = (), first: Sequence[SourceFile] = (), respell: Callable[[str], str] = str
    ) -> Bundle:
        """No carried name is one of `reserved`. In a clash, the files of `first` keep their names, in that order.

        `respell` gives the name that a definition should have, if it is free.
        """
        ranked = list(dict.fromkeys([*first, *self._spellings]))
        names = self._choose_names(ranked, set(reserved), respell)
        imports = [
            symbol.statement(names[symbol])
            for symbol in self._symbols
            if isinstance(symbol, Imported) and not (symbol.module == "builtins" and names[symbol] == symbol.member)
        ]
        bundle = Bundle(self, list(dict.fromkeys(imports)), set(names.values()))
        for source, spellings in self._spellings.items():
            moved = {old: names[symbol] for old, symbol in spellings.items() if names[symbol] not in (old, "*")}
            bundle.renames[source] = moved
        for source in self._load_order(ranked):
            kept = (piece for piece in self.namespace(source).pieces if piece in self._kept)
            bundle.definitions += [Carried(piece, bundle.translate(source, piece.text)) for piece in kept]
        return bundle

    def _choose_names(
        self, ranked: list[SourceFile], taken: set[str], respell: Callable[[str], str]
    ) -> dict[Symbol, str]:
        def meaning(symbol: Symbol) -> object:
            return (symbol.target, symbol.name) if isinstance(symbol, Imported) else symbol

        spoken = [symbol for source in ranked for symbol in self._spellings[source].values()]
        symbols = list(dict.fromkeys([*spoken, *self._symbols]))
        chosen: dict[object, str] = {}
        for symbol in symbols:
            if meaning(symbol) not in chosen:
                # Where a file spells the symbol differently, its own local variables must not hide the new name.
                hidden = [
                    self._variables[source] - {old}
                    for source in ranked
                    for old, each in self._spellings[source].items()
                    if each == symbol
                ]
                wanted = respell(symbol.name) if isinstance(symbol, Defined) else symbol.name
                chosen[meaning(symbol)] = name = fresh_name(wanted, taken.union(*hidden))
                taken |= {name} - {"*"}
        return {symbol: chosen[meaning(symbol)] for symbol in symbols}

    def _load_order(self, sources: list[SourceFile]) -> list[SourceFile]:
        """Each file after those that it takes names from."""
        order: list[SourceFile] = []
        seen: set[SourceFile] = set()

        def visit(source: SourceFile) -> None:
            if source not in seen:
                seen.add(source)
                for symbol in list(self._spellings[source].values()):
                    if isinstance(symbol, Defined):
                        visit(symbol.source)
                order.append(source)

        for source in sources:
            visit(source)
        return order


class Bundle:
    """`imports` are statements, and `names` is every module-level name that they and `definitions` bind."""

    def __init__(self, carrier: Carrier, imports: list[str], names: set[str]) -> None:
        self._carrier, self.imports, self.names = carrier, imports, names
        self.definitions: list[Carried] = []
        self.renames: dict[SourceFile, dict[str, str]] = {}

    def translate(self, source: SourceFile, text: str) -> str:
        """Code written in `source`, under the bundle's names and without imports of project files."""
        names = {old: new for old, new in self.renames.get(source, {}).items() if old.rpartition(".")[2] in text}
        if not names and "import" not in text:
            return text
        return renamed(text, names, self._carrier.namespace(source).imports_project_file)
