"""The statements of a simulator script, as they will be written."""

import ast
import re

from tl_lint.python.syntax.slicing import Code

_ENVIRONMENT = re.compile(r"\benviron(\[.*\] *=[^=]|\.(setdefault|update)\()")


class Line(Code):
    def __init__(self, text: str, wanted: bool = False, origin: ast.stmt | None = None) -> None:
        super().__init__(ast.parse(text).body, wanted)
        self.text, self.origin = text, origin
        self.is_step = False  # it builds or launches a kernel, or leaves: that cannot happen on import

    @property
    def sets_environment(self) -> bool:
        return bool(self.changes and not self.binds and not self.is_step and _ENVIRONMENT.search(self.text))
