"""Paths, as far as they lead to a neighbouring module through `sys.path` or importlib, or to a JSON file."""

import os
import re
from collections.abc import Callable, Hashable
from pathlib import Path

from tl_lint.python.imports import Importer
from tl_lint.python.library.pure import on_known
from tl_lint.python.machine import Machine
from tl_lint.python.values import Arguments, Handler, Keywords, Native, Unknown, Value

_WRITES = r"\.(dump|write|write_text)\("


class PathValue(Value):
    __slots__ = ("path",)

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.normpath(path))

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("resolve", "absolute"):
            return Native(lambda *_: self)
        if name in ("__str__", "as_posix"):
            return Native(lambda *_: str(self.path))
        if name in ("with_name", "joinpath"):
            start = self.path.parent if name == "with_name" else self.path
            return Native(lambda machine, args, keywords: _path(machine, [str(start), *args], {}))
        if name == "with_suffix":
            return Native(
                lambda machine, args, _: _path(
                    machine, [machine.binary("+", os.path.splitext(self.path)[0], (*args, "")[0])], {}
                )
            )
        if name in ("open", "read_text"):
            return Native(lambda *_: _through(machine, self, name))
        if name == "parents":
            return tuple(map(PathValue, self.path.parents))
        if name == "parent":
            return PathValue(self.path.parent)
        return getattr(self.path, name) if name in ("name", "stem", "suffix") else Unknown()

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        return _path(machine, [self, other], {}) if op == "/" and not reflected else NotImplemented

    def identity(self) -> Hashable:
        return self.path


def _text(value: object) -> object:
    return str(value.path) if isinstance(value, PathValue) else value


def _path(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    joined = _on_paths(os.path.join)(machine, args, {})
    return PathValue(Path(joined)) if isinstance(joined, str) and "\0" not in joined else Unknown()


def _on_paths(function: Callable[..., object]) -> Handler:
    known = on_known(function)
    return lambda machine, args, keywords: known(machine, [_text(arg) for arg in args], keywords)


def _absolute(machine: Machine, value: object) -> Path | None:
    path = _path(machine, [str(machine.activation.source.path.parent), value], {})
    return path.path if isinstance(path, PathValue) else None


def _add_folder(machine: Machine, args: Arguments, keywords: Keywords) -> None:
    folder = _absolute(machine, args[-1]) if args else None
    if folder and folder not in Importer.of(machine).added_folders and len(Importer.of(machine).added_folders) < 16:
        Importer.of(machine).added_folders.append(folder)


class JsonFile(Value):
    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def attribute(self, machine: Machine, name: str) -> object:
        return Native(lambda _, args, __: Unknown() if args else self.text) if name == "read" else Unknown()


def _open(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """Only a JSON file near the script, and only if the script writes none."""
    path, source = _absolute(machine, args[0]) if args else None, machine.activation.source
    is_near = path and path.suffix == ".json" and any(map(path.is_relative_to, source.path.parents[:2]))
    found = machine.document.neighbour(path) if path and is_near and not re.search(_WRITES, source.text) else None
    return JsonFile(found.text) if found else Unknown()


def _through(machine: Machine, path: PathValue, method: str) -> object:
    file = _open(machine, [path], {})
    return file.text if isinstance(file, JsonFile) and method == "read_text" else file


def _load_json(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    is_read = args and isinstance(args[0], JsonFile)
    return machine.call_external("json.loads", [args[0].text], keywords) if is_read else Unknown()


class ModuleSpec(Value):
    __slots__ = ("path",)

    def __init__(self, path: Path) -> None:
        self.path = path

    def attribute(self, machine: Machine, name: str) -> object:
        return self if name == "loader" else Unknown()

    def truth(self) -> bool:
        return True


def _spec(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    path = _absolute(machine, args[1] if len(args) > 1 else keywords.get("location"))
    return ModuleSpec(path) if path and path.suffix == ".py" else Unknown()


def _module_from_spec(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return (args and isinstance(args[0], ModuleSpec) and Importer.of(machine).load(args[0].path)) or Unknown()


def _import_module(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    name = args[0] if args else None
    if not isinstance(name, str) or not all(part.isidentifier() for part in name.split(".")):
        return Unknown()
    return Importer.of(machine).find(machine.activation.source, name) or machine.external(name)


HANDLERS: dict[str, Handler] = {
    "pathlib.Path": _path,
    "open": _open,
    "json.load": _load_json,
    "os.path.join": _on_paths(os.path.join),
    "os.path.dirname": _on_paths(os.path.dirname),
    "os.path.basename": _on_paths(os.path.basename),
    **dict.fromkeys(("os.path.abspath", "os.path.realpath", "os.path.normpath"), _on_paths(os.path.normpath)),
    "sys.path.insert": _add_folder,
    "sys.path.append": _add_folder,
    "importlib.util.spec_from_file_location": _spec,
    "importlib.util.module_from_spec": _module_from_spec,
    "importlib.import_module": _import_module,
    "pytest.importorskip": _import_module,
}
