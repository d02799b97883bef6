"""`typing.NamedTuple`, without its run-time check of each annotation, which is a tenth of a short run.

Type checkers see the real one.
"""

from __future__ import annotations

from collections import namedtuple
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _Declaration(type):
        def __new__(cls, name, bases, namespace):
            declared = super().__new__(cls, name, (), namespace)
            if not bases:
                return declared
            fields = declared.__annotations__
            made = namedtuple(name, fields, defaults=[namespace[field] for field in fields if field in namespace])
            made.__annotations__ = fields
            for key in namespace.keys() - fields.keys():
                setattr(made, key, namespace[key])
            return made

    class NamedTuple(metaclass=_Declaration):
        pass


__all__ = ["NamedTuple"]
