"""The patterns of a `match` statement."""

import ast
from collections.abc import Iterable, Sequence

from tl_lint.python.containers import few_elements
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Instance
from tl_lint.python.operators import contains, identical, truth
from tl_lint.python.scope import Scope
from tl_lint.python.values import SCALARS, Table, Unknown

Parts = Iterable[tuple[ast.pattern, object]]


def matches(machine: Machine, pattern: ast.pattern, subject: object, scope: Scope) -> bool | None:
    """Binds the names that it captures. None if it could go either way."""
    parts: Parts | bool | None = None
    match pattern:
        case ast.MatchValue():
            return truth(machine.binary("==", subject, machine.evaluate(pattern.value, scope)))
        case ast.MatchSingleton():
            return truth(identical(machine, subject, pattern.value))
        case ast.MatchOr():
            answer: bool | None = False
            for option in pattern.patterns:
                if found := matches(machine, option, subject, scope):
                    return True
                answer = None if found is None else answer
            return answer
        case ast.MatchAs() | ast.MatchStar():
            inner = getattr(pattern, "pattern", None)
            answer = matches(machine, inner, subject, scope) if inner else True
            if pattern.name and answer is not False:
                machine.bind(pattern.name, subject, scope)
            return answer
        case ast.MatchSequence():
            parts = _of_sequence(machine, pattern.patterns, subject)
        case ast.MatchMapping(rest=None):
            parts = _of_mapping(machine, pattern, subject, scope)
        case ast.MatchClass():
            parts = _of_class(machine, pattern, subject, scope)
    if parts is None:
        for node in ast.walk(pattern):
            if name := getattr(node, "name", None) or getattr(node, "rest", None):
                machine.bind(name, Unknown(name), scope)
    if parts is None or isinstance(parts, bool):
        return parts
    answers = {matches(machine, part, value, scope) for part, value in parts}
    return False if False in answers else None if None in answers else True


def _is_plain_object(subject: object) -> bool:
    return isinstance(subject, Instance) and not subject.of.extends("")


def _of_sequence(machine: Machine, patterns: Sequence[ast.pattern], subject: object) -> Parts | bool | None:
    if type(subject) in SCALARS or isinstance(subject, (dict, set)) or _is_plain_object(subject):
        return False
    values = few_elements(machine, subject)
    if values is None:
        return None
    star = next((at for at, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), None)
    if star is not None and len(values) >= len(patterns) - 1:
        end = len(values) - (len(patterns) - star - 1)
        values = [*values[:star], machine.items(values[star:end]), *values[end:]]
    return len(values) == len(patterns) and zip(patterns, values, strict=True)


def _of_mapping(machine: Machine, pattern: ast.MatchMapping, subject: object, scope: Scope) -> Parts | bool | None:
    if not isinstance(subject, Table):
        return (
            False
            if type(subject) in SCALARS or isinstance(subject, (tuple, list)) or _is_plain_object(subject)
            else None
        )
    keys = [machine.evaluate(key, scope) for key in pattern.keys]
    present = {truth(contains(machine, subject, key)) for key in keys}
    if present - {True}:
        return False if False in present else None
    return [(part, machine.item(subject, key)) for part, key in zip(pattern.patterns, keys, strict=True)]


def _of_class(machine: Machine, pattern: ast.MatchClass, subject: object, scope: Scope) -> Parts | bool | None:
    kind = machine.evaluate(pattern.cls, scope)
    if not (is_one := truth(machine.call_external("isinstance", [subject, kind], {}))):
        return is_one
    values = [subject]
    if isinstance(kind, Class):
        values = [machine.attribute(subject, name) for name in kind.all_fields[: len(pattern.patterns)]]
    if len(values) < len(pattern.patterns):
        return None
    named = [machine.attribute(subject, name) for name in pattern.kwd_attrs]
    return [*zip(pattern.patterns, values, strict=False), *zip(pattern.kwd_patterns, named, strict=True)]
