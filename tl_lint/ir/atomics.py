"""The copies that `T.set_atomic` makes atomic. Source: mainline TileLang 0.1.16, `ascend/language/mode.py`."""

from collections import defaultdict

from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Statement
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

Modes = frozenset[Op | None]  # the calls that may be in force; None stands for plain stores


def atomic_modes(kernel: Kernel) -> dict[Op, Modes]:
    """For each copy to GM that a `T.set_atomic` may reach."""
    found: dict[Op, Modes] = defaultdict(frozenset)
    if any(op.name == "set_atomic" for op in kernel.ops_of(OpKind.MODE)):
        _follow(kernel.body, frozenset({None}), found)
    return {op: modes for op, modes in found.items() if any(modes)}


def mark_atomic_copies(kernel: Kernel) -> None:
    """Such a copy reads its target too."""
    for op, modes in atomic_modes(kernel).items():
        op.is_atomic = None if None in modes else True
        op.reads += op.writes


def _follow(body: list[Statement], modes: Modes, found: dict[Op, Modes]) -> Modes:
    for statement in body:
        if isinstance(statement, Op):
            if statement.name in ("set_atomic", "set_atomic_none"):
                modes = frozenset({statement if statement.name == "set_atomic" else None})
            elif _is_store_by_dma(statement):
                found[statement] |= modes
        elif isinstance(statement, Branch):
            modes = _follow(statement.then, modes, found) | _follow(statement.otherwise, modes, found)
        elif isinstance(statement, Loop):
            after = _follow(statement.body, modes, found)
            modes = modes if after == modes else _follow(statement.body, after, found) | after
        else:
            modes = _follow(statement.body, modes, found)
    return modes


def _is_store_by_dma(op: Op) -> bool:
    return (
        op.spec.is_transfer
        and not op.context.vector_function
        and any(each.buffer.memory is Memory.GM for each in op.writes)
    )
