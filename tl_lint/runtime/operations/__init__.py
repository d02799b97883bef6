"""A NumPy model of each operation that computes, by the name of its `OpSpec`. docs/run-operations.md describes them."""

from __future__ import annotations

from tl_lint.runtime.operations import arithmetic, filling, gathering, layout, masks, products, reductions, sorting
from tl_lint.runtime.operations.operands import Function, Steps
from tl_lint.runtime.steps import Invocation, Model, NotModelled
from tl_lint.targets.fork import OPERATIONS

FUNCTIONS: dict[str, Function] = {
    name: function
    for family in (arithmetic, filling, gathering, layout, masks, products, reductions, sorting)
    for name, function in family.FUNCTIONS.items()
}
UNMODELLED = {"tile.exp_experiment": "it came after tilelang-ascend 0.1.4"}


def _model(name: str) -> Model:
    spec = OPERATIONS[name]

    def model(invocation: Invocation) -> Steps:
        if name in UNMODELLED:
            raise NotModelled(UNMODELLED[name])
        if invocation.back_end not in spec.back_ends:
            raise NotModelled(f"{invocation.back_end.value} generates no code for it")
        return FUNCTIONS[name](invocation.back_end, *map(invocation.arguments.get, spec.signature.positional))

    return model


MODELS = {name: _model(name) for name in (*FUNCTIONS, *UNMODELLED)}
