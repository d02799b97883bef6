"""Divides a script's top level into the definitions that stay there, and the steps that go into `run_case()`."""

import builtins
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tl_lint.python.syntax.slicing import needed, reached_from

from .editing import block
from .lines import Line


class TopLevel(NamedTuple):
    definitions: str
    run_case: str


def divided(lines: Sequence[Line], kernel_reads: Iterable[str], seen: Callable[[str], str | None]) -> TopLevel:
    """`kernel_reads` are the globals that `make_kernel()` reads, and `seen` spells what the kernel saw in one."""
    reader = Line(f"lambda: ({''.join(f'{name},' for name in kernel_reads)})\n", wanted=True)
    *kept, _ = needed([*lines, reader])
    shared = _needed_by(kept, set().union(*[line.reads_later for line in (*kept, reader)]))
    staying: list[Line] = []
    steps: list[Line] = []
    for line in kept:
        filled = line.changes & _bound_by(each for each in staying if not each.is_definition)
        is_asked_for = line.is_definition or line.sets_environment or (line.binds | filled) & shared
        if is_asked_for and not line.is_step and _can_move_ahead(line, steps, staying):
            staying.append(line)
        else:
            steps.append(line)
    assigned = sorted({name for line in steps for name in line.binds} & (shared | _bound_by(staying)))
    placeholders = [
        f"{name} = {seen(name)}  # run_case() sets it\n" for name in assigned if name not in _bound_by(staying)
    ]
    declaration = [f"global {', '.join(assigned)}\n"] if assigned else []
    run_case = block("def run_case():", [*declaration, *(line.text for line in steps)])
    return TopLevel("".join([*(line.text for line in staying), "\n", *placeholders]), run_case)


def _bound_by(lines: Iterable[Line]) -> set[str]:
    return {name for line in lines for name in line.binds}


def _needed_by(lines: Sequence[Line], names: set[str]) -> set[str]:
    return reached_from(names, ((line.binds, line.reads) for line in lines))


def _can_move_ahead(line: Line, steps: Sequence[Line], staying: Sequence[Line]) -> bool:
    """Whether it may run before these steps, although it is written after them."""
    functions = [each for each in staying if each.is_definition]
    objects = _bound_by(staying) - _bound_by(functions)
    reads = line.reads_at_once if line.is_definition else _needed_by(functions, line.reads)
    # A step that is kept for its effect may change whatever it mentions, such as torch's default dtype.
    affected = _needed_by(functions, {name for step in steps if step.wanted for name in step.reads})
    if not line.is_definition and not line.sets_environment and (reads | line.binds) & affected - set(dir(builtins)):
        return False
    return not any(
        reads & (step.binds | (step.changes & objects)) or line.binds & (step.reads_at_once | step.binds)
        for step in steps
    )
