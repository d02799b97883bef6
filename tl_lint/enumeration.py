"""The base of the enumerations that the models compare in their inner loops.

Before Python 3.12, reading a member of an `enum.Enum` takes three times as long as any other attribute, and hashing
one runs Python code. Type checkers see the real `Enum`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from enum import Enum as Enumeration
else:

    class _Members(type):
        def __init__(cls, name, bases, namespace):
            cls._members = [cls(key, value) for key, value in namespace.items() if key.isupper()]
            for member in cls._members:
                setattr(cls, member.name, member)

        def __iter__(cls):
            return iter(cls._members)

        def __len__(cls):
            return len(cls._members)

    class Enumeration(metaclass=_Members):
        def __init__(self, name, value):
            self.name, self.value = name, value

        def __repr__(self):
            return f"{type(self).__name__}.{self.name}"


__all__ = ["Enumeration"]
