"""Teaches the evaluator to apply library functions to terms."""

import re

from tl_lint.python.trace import Raised
from tl_lint.python.values import Arguments, Keywords, Unknown
from tl_lint.readers.tilelang.specialisation import CompiledKernel
from tl_lint.readers.torch.comparisons import CLOSE_BY_DTYPE, COMPARERS, Outcome

from .measures import Bound, Difference, Filled, Gate, Matches, Settled, Share
from .terms import Criterion, Examiner, Opaque, Operand, Shape, Term, has_terms, is_number

_OPERATORS = {"sub": "-", "eq": "==", "ne": "!=", "le": "<=", "gt": ">", "logical_and": "&", "logical_or": "|"}


class Probe(Examiner):
    def mask(self, value: bool) -> Term:
        return Filled(self, value)

    def element_count(self) -> Term:
        return Share(self, None, 0, 1, counted=True)

    def magnitude(self, operand: Operand) -> Term:
        return Bound(self, operand, 0, 1)

    def compared(self, op: str, left: Operand, right: Operand) -> Term:
        if op == "-":
            return Difference(self, (left, right))
        return Matches(self, Criterion(left, right, 0, 0, 1), op == "==")

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        if has_terms(args, keywords) and not isinstance(callee, CompiledKernel):
            self.give_up()
        return super().call_unknown(callee, args, keywords)

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        if path == "pytest.param" and "marks" in keywords and re.search("skip|xfail", self.machine.site.text):
            return Unknown()  # not a case that is meant to pass
        if path == "print":
            return None
        if path in ("isinstance", "getattr") or not has_terms(args, keywords):
            return super().call(path, args, keywords)
        first = args[0] if args else None
        if path == "bool" and isinstance(first, Term):
            return first.truth()
        if path in ("tuple", "list") and isinstance(first, Shape):
            return first
        if path == "max" and isinstance(first, Share) and not first.slope and first.offset and [*args[1:]] == [1]:
            return first
        if path in ("abs", "float", "int") or path.startswith("torch."):
            return self.method(path.rpartition(".")[2], args, keywords)
        if "." in path and not path.startswith("math."):
            self.give_up()
        return Opaque(self)

    def method(self, name: str, args: Arguments, keywords: Keywords) -> object:
        if name == "assert_close" or (name in COMPARERS and COMPARERS[name].outcome is not Outcome.ERROR):
            return self._closeness(name, args, keywords)
        if "assert" in name or "out" in keywords:
            self.give_up()
        if name in _OPERATORS and len(args) == 2 and not keywords:
            return self.machine.binary(_OPERATORS[name], *args)
        if name == "where" and len(args) == 3 and isinstance(args[0], Filled):
            return args[1 if args[0].value else 2]
        if args and isinstance(args[0], Term):
            return args[0].apply(name, [*args[1:], *keywords.values()])
        return Opaque(self)

    def _closeness(self, name: str, args: Arguments, keywords: Keywords) -> object:
        given = dict(zip(("actual", "expected", "rtol", "atol"), args, strict=False)) | keywords
        actual, golden = given.get("actual", given.get("input")), given.get("expected", given.get("other"))
        if name == "equal" and isinstance(actual, Filled) and isinstance(golden, Filled):
            return Settled(self, actual.value == golden.value)
        if not (isinstance(actual, Term) and actual.alias and isinstance(golden, Term) and golden.alias):
            self.give_up()
            return Opaque(self)
        dtype = actual.alias.dtype or golden.alias.dtype or ""
        defaults = COMPARERS[name].defaults or CLOSE_BY_DTYPE.get(dtype) or (None, None)
        rtol, atol = (
            default if given.get(key) is None else given[key]
            for key, default in zip(("rtol", "atol"), defaults, strict=True)
        )
        if atol is None or rtol is None or not (is_number(atol) and is_number(rtol)):
            self.give_up()
            return Opaque(self)
        criterion = Criterion(actual.alias.operand, golden.alias.operand, atol, rtol, 1)
        if name != "assert_close":
            return (Matches if name == "isclose" else Gate)(self, criterion, True)
        if not self.is_met(criterion):
            raise Raised("AssertionError")
        return None
