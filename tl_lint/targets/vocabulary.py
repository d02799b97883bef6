"""What an author can write after `T.` on a toolchain, described for an editor."""

from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from tl_lint.targets.operations import OpSpec, Signature
from tl_lint.targets.toolchain import Dialect, Toolchain


class Word(NamedTuple):
    name: str  # what follows `T.`
    summary: str
    signature: Signature | None
    spec: OpSpec | None = None  # None for what is no device operation, such as a loop or an allocator
    strings: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # that a parameter takes


def vocabulary(toolchain: Toolchain) -> Mapping[str, Word]:
    """Empty for a dialect that has no table."""
    return _words(toolchain.dialect)


@cache
def _words(dialect: Dialect) -> dict[str, Word]:
    if dialect is not Dialect.FORK:
        return {}
    from tl_lint.targets.fork import OPERATIONS, glossary

    words = [
        Word(name, *entry, None, glossary.STRINGS.get(name, {})) for name, entry in glossary.NON_OPERATIONS.items()
    ]
    for name, spec in OPERATIONS.items():
        words.append(Word(name, spec.summary, spec.signature, spec, {**spec.modes, **glossary.STRINGS.get(name, {})}))
    return {word.name: word for word in words}
