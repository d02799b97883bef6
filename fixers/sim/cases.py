"""Tells a script's cases apart, for `--case`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tl_lint.base.wording import counted
from tl_lint.python.objects import Instance

from ..common.results import Refusal, choosing_a_case
from .recording import Recorder, Step

_LISTED = 8


def launches_of_case(recorder: Recorder, launches: Sequence[Step], request: str) -> list[Step]:
    """`request` is a position from 1, or a text in the case's row or arguments. Raises Refusal."""
    cases = cases_among(recorder, launches)
    named = [steps for steps in cases if request in _words(recorder, steps[0])]
    if matches := [steps for at, steps in enumerate(cases, 1) if request == str(at)] or named:
        return matches[0]
    firsts = [steps[0] for steps in cases]
    names = _names([_words(recorder, step) for step in firsts])
    missing = f"there is no case {request}" if request.isdecimal() else f"no case is called `{request}`"
    reason = f"{missing}; the script runs {counted(len(cases), 'case')}"
    if len(cases) > 1:
        reason += f": {_listing(names, [_values(recorder, step) for step in firsts])}"
    help_ = choosing_a_case("--case", request, [*filter(None, names)], len(cases))
    raise Refusal.at(launches[0].site, reason, help_)


def _names(words: Sequence[Sequence[str]]) -> list[str | None]:
    """For each case, the first of its words that no other has."""
    counts = Counter(word for own in words for word in own)
    return [next((word for word in own if counts[word] == 1), None) for own in words]


def _values(recorder: Recorder, step: Step) -> list[str]:
    launch = recorder.launches[step.time]
    values = [*launch.kernel.arguments.items(), *launch.sizes.items()]
    return [f"{name}={value!r}" for name, value in values if isinstance(value, (int, float, str))]


def _listing(names: Sequence[str | None], values: Sequence[Sequence[str]]) -> str:
    """Each position with its name, or else with the values that tell it from the others."""
    shared = set(values[0]).intersection(*values)
    labels = [
        name or ", ".join(each for each in own if each not in shared) for name, own in zip(names, values, strict=True)
    ]
    shown = [f"{at} ({label})" if label else str(at) for at, label in enumerate(labels[:_LISTED], 1)]
    return ", ".join(shown) + ", ..." * (len(labels) > _LISTED)


def cases_among(recorder: Recorder, launches: Sequence[Step]) -> list[list[Step]]:
    """Launches of one kernel, with the same sizes and under the same name, are one case."""
    cases: dict[object, list[Step]] = {}
    for step in launches:
        sizes = tuple(map(str, recorder.launches[step.time].sizes.values()))
        cases.setdefault((step.callee, sizes, _words(recorder, step)), []).append(step)
    return [*cases.values()]


def _words(recorder: Recorder, launch: Step) -> tuple[str, ...]:
    values: list[object] = []
    for activation in launch.activation.stack():
        rows = (each for each in recorder.bindings[activation] if not isinstance(each.target, str))
        current = {each.target: each.value for each in rows if each.time < launch.time}
        values += [*current.values(), *activation.arguments.values()]
    return tuple(dict.fromkeys(_texts(values)))


def _texts(value: object, depth: int = 3) -> Iterator[str]:
    members = value.members if isinstance(value, Instance) else value
    if isinstance(members, str):
        yield members
    elif isinstance(members, (tuple, list, dict)) and depth:
        for each in members.values() if isinstance(members, dict) else members:
            yield from _texts(each, depth - 1)
