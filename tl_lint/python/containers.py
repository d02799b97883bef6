"""Indexing, iteration and the methods of strings, lists, dicts and sets."""

from collections.abc import Sequence
from typing import Any

from tl_lint.python import limits
from tl_lint.python.forgetting import lose_track, replaced
from tl_lint.python.joins import latest
from tl_lint.python.machine import Machine
from tl_lint.python.operators import WIDE_FORMAT, contains, equal, within_limits
from tl_lint.python.scope import MISSING
from tl_lint.python.trace import Raised
from tl_lint.python.values import Arguments, Items, Keywords, Members, Native, Table, Unknown, Value, is_known

_PURE_METHODS = frozenset(
    "bit_length capitalize count endswith find index is_integer isalnum isalpha isdigit isidentifier islower isupper "  # noqa: SIM905
    "lower lstrip partition removeprefix removesuffix rfind rpartition rsplit rstrip split splitlines startswith "
    "strip title upper join replace format union intersection difference issubset issuperset "
    "isdisjoint symmetric_difference casefold isnumeric isdecimal isspace swapcase bit_count rindex".split()
)


def is_hashable(key: object, depth: int = 3) -> bool:
    if isinstance(key, tuple):
        return depth > 0 and len(key) <= 64 and all(is_hashable(part, depth - 1) for part in key)
    return not isinstance(key, (list, dict, set, slice))


def elements(machine: Machine, value: Any) -> Sequence[object] | None:
    """What iterating gives, or None if that is unknown. A range is returned as it is, however long."""
    if type(value) is tuple:
        return value
    if isinstance(value, Value):
        return value.elements(machine)
    if getattr(value, "vague", False):
        return None
    if type(value) is Items:
        value.walked = True
    if isinstance(value, (tuple, list, str)):
        return value
    if isinstance(value, range):
        return value if max(abs(value.start), abs(value.stop)) < 1 << 60 else None
    if isinstance(value, set):
        return sorted(value, key=repr)
    return list(value) if isinstance(value, dict) else None


def few_elements(machine: Machine, value: object) -> Sequence[object] | None:
    found = elements(machine, value)
    if found is None or len(found) > (limits.CONTAINER_ITEMS if machine.steps <= machine.step_limit else limits.CASES):
        return None
    machine.steps += len(found) // 16
    return found


def item(machine: Machine, container: Any, key: Any) -> object:
    if isinstance(container, Value):
        return container.item(machine, key)
    if isinstance(container, Table):
        found = _lookup(machine, container, key)
        if found is MISSING and container.factory is not None:
            set_item(machine, container, key, found := machine.call(container.factory, [], {}))
        if found is MISSING:
            _note_missed_key(machine, container, key, MISSING)
            raise Raised("KeyError")
        return found
    if getattr(container, "vague", False) or not isinstance(container, (tuple, list, str, range)):
        return Unknown()
    if not isinstance(key, (int, slice)):
        return _any_of(machine, container) if isinstance(container, (tuple, list)) else Unknown()
    try:
        found = container[key]
    except (IndexError, TypeError, ValueError, OverflowError):
        return Unknown()
    return machine.items(found) if type(found) is list else found


def _any_of(machine: Machine, candidates: Sequence[object]) -> object:
    """An unknown choice. Only a kernel or a function is worth following; a lone number would be a guess."""
    if 0 < len(candidates) <= limits.CHOICES and all(isinstance(each, Value) for each in candidates):
        return machine.join_all(candidates)
    return Unknown()


def _lookup(machine: Machine, table: Table, key: Any) -> object:
    if is_hashable(key) and key in table:
        return table[key]
    machine.steps += len(table) // 8
    possible = [value for other, value in table.items() if equal(key, other) is not False]
    return _any_of(machine, latest(machine, possible)) if possible or table.vague else MISSING


def _note_missed_key(machine: Machine, table: Table, key: object, default: object) -> None:
    if table.key_sites:  # a written table, not a cache
        machine.missed_keys.append((table, key, machine.site, default))


def set_item(machine: Machine, container: Any, key: Any, value: object) -> None:
    if isinstance(container, Value):
        container.set_item(machine, key, value)
    elif isinstance(container, Table):
        if not is_hashable(key) or len(container) > limits.CONTAINER_ITEMS:
            container.vague = True
            if is_hashable(key) and key in container:
                container[key] = Unknown()
            return
        if isinstance(key, Unknown) and not (isinstance(value, Value) and value.is_code()):
            _forget_entries(container)  # it may have replaced any
        container.vague |= key not in container and machine.is_doubtful(container.born)
        container[key] = machine.updated(container.born, container.get(key, MISSING), value)
    elif isinstance(container, Items):
        if isinstance(key, int) and -len(container) <= key < len(container):
            container[key] = machine.updated(container.born, container[key], value)
        else:
            container.vague = True


def _forget_entries(table: Table) -> None:
    table.update({key: replaced(value) for key, value in table.items()})


def attribute(machine: Machine, owner: object, name: str) -> object:
    return owner.attribute(machine, name) if isinstance(owner, Value) else _known_attribute(machine, owner, name)


def _known_attribute(machine: Machine, value: object, name: str) -> object:
    if name == "__getitem__":
        return Native(lambda machine, args, _: item(machine, value, args[0]) if args else Unknown())
    if name == "__setitem__":
        return Native(lambda machine, args, _: set_item(machine, value, *args) if len(args) == 2 else None)
    if isinstance(value, (range, slice)) and name in ("start", "stop", "step"):
        return getattr(value, name)
    if isinstance(value, Table):
        return Native(lambda machine, args, keywords: _table_method(machine, value, name, args, keywords))
    if isinstance(value, Items) and name not in _PURE_METHODS:
        return Native(lambda machine, args, keywords: _list_method(machine, value, name, args, keywords))
    if isinstance(value, Members) and name not in _PURE_METHODS:
        return Native(lambda machine, args, keywords: _set_method(machine, value, name, args))
    if name in _PURE_METHODS:
        return Native(lambda machine, args, keywords: _pure_method(machine, value, name, args, keywords))
    if (modelled := machine.libraries.attribute(value, name)) is not MISSING:
        return modelled
    return value if name == "value" and isinstance(value, (int, str)) else Unknown()  # an enum member


def _pure_method(machine: Machine, value: Any, name: str, args: Arguments, keywords: Keywords) -> object:
    if not (is_known(value) and is_known((tuple(args), keywords), 200)) or any(type(a) is range for a in args):
        return Unknown()
    if name == "format" and (not isinstance(value, str) or WIDE_FORMAT.search(value) or _has_nested_field(value)):
        return Unknown()
    if name in ("replace", "join") and len(str(value)) * len(str(args)) > 100 * limits.STRING_LENGTH:
        return Unknown()
    try:
        result = getattr(value, name)(*args, **keywords)
    except (AttributeError, LookupError, TypeError, ValueError):
        return Unknown()
    if isinstance(result, set):
        return Members(result, machine.now())
    return machine.items(result) if isinstance(result, list) else within_limits(result)


def _has_nested_field(template: str) -> bool:
    """A field that reaches into its argument, or takes its width from one."""
    from string import Formatter

    try:
        fields = [(field or "", spec or "") for _, field, spec, _ in Formatter().parse(template)]
    except ValueError:
        return True
    return any("." in field or "[" in field or "{" in spec for field, spec in fields)


def _list_method(machine: Machine, items: Items, name: str, args: Arguments, keywords: Keywords) -> object:
    if name == "copy":
        return Items(items, machine.now(), items.vague)
    if name in ("popleft", "appendleft"):  # a deque's
        name, args = "pop" if name == "popleft" else "insert", [0, *args]
    certain = not machine.is_doubtful(items.born) and len(items) < limits.CONTAINER_ITEMS
    added = args if name == "append" else few_elements(machine, args[0]) if name == "extend" and args else None
    if added is not None and len(items) < limits.CONTAINER_ITEMS:
        items.extend(added)
        items.vague |= not certain
        return None
    if name == "sort" and certain and isinstance(ordered := machine.call_external("sorted", [items], keywords), list):
        items[:] = ordered
        return None
    plain = name in ("pop", "insert", "reverse", "clear") or (name == "remove" and is_known((items, args)))
    if certain and plain and not items.vague and not keywords:
        try:
            return getattr(items, name)(*args)
        except (IndexError, TypeError, ValueError, OverflowError):
            pass
    items.vague = True
    return Unknown()


def _set_method(machine: Machine, members: Members, name: str, args: Arguments) -> object:
    added = args if name == "add" else few_elements(machine, args[0]) if name == "update" and args else None
    if added is None or len(members) > limits.CONTAINER_ITEMS or not all(map(is_hashable, added)):
        members.vague = True
    else:
        members.vague |= machine.is_doubtful(members.born)
        members.update(added)
    return Unknown()


def _table_method(machine: Machine, table: Table, name: str, args: Arguments, keywords: Keywords) -> object:
    if name in ("items", "keys", "values"):
        return Items(getattr(table, name)(), machine.now(), table.vague)
    if name == "copy":
        copy = machine.merged(table)
        copy.factory = table.factory
        return copy
    if name == "update":
        other = machine.call_external("dict", args, keywords)
        if not isinstance(other, Table) or other.vague:
            table.vague = True
            _forget_entries(table)
        if isinstance(other, Table):
            table.key_sites |= other.key_sites
            for key, value in other.items():
                set_item(machine, table, key, value)
        return None
    if name in ("get", "setdefault", "pop") and args:
        return _get(machine, table, name, args[0], args[1] if len(args) > 1 else None)
    if name == "clear" and not machine.is_doubtful(table.born):
        table.clear()
    elif (
        name == "popitem"
        and table
        and not table.vague
        and not machine.is_doubtful(table.born)
        and not (args or keywords)
    ):
        return table.popitem()
    else:
        lose_track(machine, table)
    return Unknown()


def _get(machine: Machine, table: Table, method: str, key: object, default: object) -> object:
    found = _lookup(machine, table, key)
    if found is MISSING:
        _note_missed_key(machine, table, key, default)
        found = default
    elif contains(machine, table, key) is not True:
        found = machine.join(found, default)
    if method == "setdefault":
        set_item(machine, table, key, found)
    elif method == "pop" and is_hashable(key) and key in table:
        table.vague |= machine.is_doubtful(table.born)
        del table[key]
    elif method == "pop" and isinstance(key, Unknown):
        table.vague = True
        _forget_entries(table)
    return found
