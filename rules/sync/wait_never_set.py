from collections import defaultdict
from collections.abc import Collection, Iterator

from tl_lint.analysis.cores import BOTH, ONLY
from tl_lint.analysis.flags import Flag, flags
from tl_lint.analysis.handoffs import has_automatic_sync
from tl_lint.analysis.ordering import ordering
from tl_lint.ir.symbolic import Kind, bounds
from tl_lint.targets.hardware import Core
from tl_lint.targets.pipes import CROSS_FLAG_IDS, CUBE_VECTOR_MODE, EVENT_IDS, ONE_VECTOR_MODE, PIPES
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, kernels, report_on
from .._rule import Report, Rule, Severity
from ._support import flag_call, manual

_BODY = """
    tile = T.alloc_ub((32, 128), "float32")
    with T.Scope("V"):
        T.copy(X[vid * 32, 0], tile)
        T.set_flag("mte2", "mte3", 0)
        T.wait_flag("mte2", "mte3", {event})
        T.copy(tile, Y[vid * 32, 0])
"""


def _reaches(setter: Flag, wait: Flag) -> bool:
    if setter.cores is None or wait.cores is None:
        return True
    if wait.is_cross and setter.op.arguments["mode"] in (CUBE_VECTOR_MODE, ONE_VECTOR_MODE):
        return bool(setter.cores - wait.cores) or (bool(setter.cores) and wait.cores == BOTH)
    return bool(setter.cores & wait.cores) or (wait.is_cross and not isinstance(setter.op.arguments["mode"], int))


def _is_legal(kernel: Kernel, event: int) -> bool:
    """The 950's compiler renumbers larger ids."""
    return event in EVENT_IDS or kernel.toolchain.is_950


def _unset_id(kernel: Kernel, wait: Flag, setters: Collection[Flag]) -> tuple[int, bool] | None:
    """An id that no set can answer, and whether one with that id exists but is out of the wait's reach."""
    wanted = bounds(wait.id or 0)
    for setter in setters:
        if (setter.id is None or bounds(setter.id) == wanted) and _reaches(setter, wait):
            return None
    answering = [setter for setter in setters if _reaches(setter, wait)]
    for value in sorted(wait.ids_reached()):
        matching = [setter for setter in setters if setter.may_take(value)]
        if (wait.is_cross or _is_legal(kernel, value)) and not any(each.may_take(value) for each in answering):
            return value, bool(matching)
    return None


def _starves_second_core(kernel: Kernel, wait: Flag) -> bool:
    """In the mode for one Vector core, both wait but the Cube core signals only the first."""
    if wait.op.arguments.get("mode") != ONE_VECTOR_MODE or wait.cores != ONLY[Core.VECTOR]:
        return False
    from tl_lint.analysis.lowering.mainline import vector_cores  # the fork's kernels do without it

    if vector_cores(kernel) < 2 or any(guard.involves(Kind.VECTOR_ID, Kind.DATA) for guard in wait.op.context.guards):
        return False
    setters = [
        each for each in kernel.analysis(flags).values() if each.is_set and each.is_cross and _reaches(each, wait)
    ]
    written = [[each.op.index("flag") for each in setters if each.may_take(value)] for value in wait.ids_reached()]
    return any(all(each is not None and bounds(each)[1] < len(CROSS_FLAG_IDS) for each in ids) for ids in written)


def _spelling(kernel: Kernel, wait: Flag, value: int) -> str:
    if wait.is_cross:
        return f"set of cross-core flag {value}" if kernel.toolchain.is_950 else f"`T.set_cross_flag(pipe, {value})`"
    source, target = wait.pipes or ("?", "?")
    return flag_call(kernel, "set", source, target, value)


def check(kernel: Kernel) -> Iterator[Report]:
    every = kernel.analysis(flags)
    if not every or not kernel.complete:
        return
    if any(pipes is None or set(pipes).difference(PIPES) for pipes in {flag.pipes for flag in every.values()}):
        return
    setters: dict[object, dict[object, Flag]] = defaultdict(dict)
    for flag in every.values():
        if flag.is_set:
            setters[flag.pipes][flag.id, flag.cores, flag.op.arguments.get("mode") == CUBE_VECTOR_MODE] = flag
    reported = set()
    for wait in every.values():
        # Automatic cross-core sync numbers its own flags from 0, and may answer a written wait.
        if wait.is_set or wait.cores == frozenset() or (wait.is_cross and has_automatic_sync(kernel) is not False):
            continue
        if unset := _unset_id(kernel, wait, setters[wait.pipes].values()):
            value, is_misplaced = unset
            where = "the other core" if wait.is_cross else "this core"
            problem = (
                f"no {_spelling(kernel, wait, value)} runs on {where}"
                if is_misplaced
                else f"the kernel has no {_spelling(kernel, wait, value)}"
            )
            reported.add(wait.op)
            yield Report(
                wait.op.site, f"This wait never ends: {problem}. Add one there, or correct the pipes or the id."
            )
        elif _starves_second_core(kernel, wait):
            yield Report(
                wait.op.site,
                f"This wait never ends on the second Vector core, whose flags have ids {len(CROSS_FLAG_IDS)} higher on "
                "the Cube core. Set that one too.",
            )
    for op, value in kernel.analysis(ordering).stuck:
        if op not in reported and _is_legal(kernel, value):
            yield report_on(
                kernel,
                op.site,
                f"This wait never ends{{arguments}}: it is reached with no {_spelling(kernel, every[op], value)} "
                "outstanding. Set the flag once before the first wait, and once more for each later one.",
            )


RULE = Rule(
    code="TL612",
    name="wait-never-set",
    severity=Severity.WARNING,
    summary="A wait has no set to answer it",
    reason="""
        A wait pairs with one earlier set of the same pipes and id on the same core; a cross-core wait, with a set on
        the other core. With none, the kernel hangs until the device times out. Ids are followed through macros and
        loop arithmetic, so a double buffer whose flags are not primed before its loop is found too. Under
        `TL_ASCEND_AUTO_CV_COMBINE`, a flag stays with the core of the operation before it, and one that precedes every
        operation is dropped.
    """,
    bad=manual(_BODY.format(event=1)),
    good=manual(_BODY.format(event=0)),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
