"""What a reference is: a function that launches nothing, and whose result is compared with a launch's."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from tl_lint.python.trace import Activation
from tl_lint.readers.torch.provenance import history, launched, with_callers
from tl_lint.readers.torch.records import Comparison, Effect, Launch, Operation
from tl_lint.readers.torch.tensor import tensors_in

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SAYS_REFERENCE = re.compile(r"\b(refs?|reference|gold|golden|expected|naive|baseline)\b|\b(expect|want|native)$")
_SAYS_OTHERWISE = re.compile(r"^(test|check|compare|verify|bench)\b|\b(test|check|shape|dtype|size|path|time|ms)$")


@lru_cache(maxsize=256)  # the evaluator asks at every loop
def names_a_reference(name: str) -> bool:
    """The fallback, for a function or variable whose use cannot be seen, or has not been seen yet."""
    words = " ".join(_WORD.findall(name)).lower()
    return bool(_SAYS_REFERENCE.search(words)) and not _SAYS_OTHERWISE.search(words)


class References:
    """Decides for each function, from all the calls of it that were evaluated."""

    def __init__(self, launches: Sequence[Launch], comparisons: Sequence[Comparison]) -> None:
        self._launches = launches
        self.comparisons = [each for each in comparisons if each.launch]

    def includes(self, definition: ast.AST | None, name: str) -> bool:
        """`definition` is None for a function that is out of sight."""
        seen = self._seen.get(definition)
        return names_a_reference(name) if seen is None else seen

    def is_called_by(self, activation: Activation) -> bool:
        return activation.function is not None and self.includes(activation.function.node, activation.name)

    @cached_property
    def expected(self) -> set[Operation]:
        """All that goes into the values which results are compared with, their inputs included."""
        return history([each.expected for each in self.comparisons], stops_at=[Effect.LAUNCH])

    @cached_property
    def names(self) -> set[str]:
        """Of the functions that were seen to be references."""
        calls = with_callers(each.activation for each in self.expected)
        return {each.name for each in calls if each.function and self._seen.get(each.function.node)}

    @cached_property
    def _seen(self) -> dict[ast.AST | None, bool]:
        """Leaves out a function that serves both sides of a comparison, or neither."""
        inputs, actual = launched(self._launches), history([each.actual for each in self.comparisons])
        checking = with_callers(each.activation for each in self.comparisons)
        uses: dict[ast.AST, set[bool | None]] = defaultdict(set)
        for call in with_callers(each.activation for each in self.expected | inputs | actual):
            for tensor in tensors_in([call.result]):
                if call.function is None or tensor.origin is None:
                    continue
                if tensor.origin in self.expected:
                    uses[call.function.node].add(None if tensor.origin in inputs else True)
                elif tensor.origin in inputs or tensor.origin in actual:
                    # A test of a backward kernel may launch on what the forward reference gave.
                    is_preparation = tensor.origin in inputs and call.parent not in checking
                    uses[call.function.node].add(False if is_preparation else None)
        seen: dict[ast.AST | None, bool] = {
            node: True in each for node, each in uses.items() if each in ({True}, {False})
        }
        checkers = (each for each in checking if not tensors_in([each.result]))
        launchers = with_callers(each.activation for each in self._launches)
        return seen | {each.function.node: False for each in (*launchers, *checkers) if each.function}
