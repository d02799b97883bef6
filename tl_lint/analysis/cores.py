"""Which cores execute each operation. Source: `src/transform/ascend_combinecv.cc` and `src/ir.cc`."""

from tl_lint.ir.kernel import Kernel, Op
from tl_lint.targets.hardware import CUBE_MEMORIES, Core, Memory
from tl_lint.targets.operations import INITIAL_VALUE, OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE

Cores = frozenset[Core]

BOTH: Cores = frozenset(Core)
ONLY: dict[Core, Cores] = {core: frozenset({core}) for core in Core}
_OWNERS = dict.fromkeys(("mte1", "m", "fix"), Core.CUBE) | dict.fromkeys(("v", "mte3"), Core.VECTOR)


def cores_running(kernel: Kernel, op: Op) -> Cores | None:
    """Empty for an operation that the compiler drops; None if unknown."""
    return kernel.analysis(placements)[op.order]


def in_parallel_loop(op: Op) -> bool:
    return "Parallel" in [loop.kind for loop in op.context.loops]


def placements(kernel: Kernel) -> list[Cores | None]:
    """`cores_running` for each of `kernel.ops`."""
    if kernel.toolchain.is_950:
        return _assigned(kernel)
    combined = kernel.is_on(AUTO_CV_COMBINE)
    halves = _halves(kernel) if combined else [BOTH] * len(kernel.ops)
    found: list[Cores | None] = []
    for op, half in zip(kernel.ops, halves, strict=True):
        section = op.context.section
        if section:
            found.append(ONLY[section.core] & half if section.core and half is not None else None)
        else:
            found.append(None if combined is None else half)
    return found


def _assigned(kernel: Kernel) -> list[Cores | None]:
    """The 950's compiler gives an operation to the core that has its pipe, and the rest to every core in use."""
    cores = [(op.context.section and op.context.section.core) or op.core or _owner_of_pipe(op) for op in kernel.ops]
    working = frozenset(filter(None, cores)) or ONLY[Core.VECTOR]
    return [ONLY[core] if core else working for core in cores]


def _owner_of_pipe(op: Op) -> Core | None:
    pipes = (op.pipe,) if op.pipe else (op.arguments.get(name) for name in ("src", "dst", "pipe"))
    return next((_OWNERS[pipe] for pipe in pipes if isinstance(pipe, str) and pipe in _OWNERS), None)


def likely_placements(kernel: Kernel) -> list[Cores]:
    """The cores on which each operation has an effect, with what its author must have meant where that is unknown."""
    working = frozenset(op.core for op in kernel.ops if op.core) or ONLY[Core.VECTOR]
    found, last = [], working
    for op, cores in zip(kernel.ops, kernel.analysis(placements), strict=True):
        section = op.context.section
        memories = {region.buffer.memory for region in op.reads + op.writes}
        if cores is None and section and section.core:
            cores = ONLY[section.core]
        elif cores is None and memories:
            cores = ONLY[Core.VECTOR if memories.isdisjoint(CUBE_MEMORIES) else Core.CUBE]
        elif cores is None:
            cores = BOTH if op.name == "loop_break" else last
        elif cores == BOTH and op.kind is not OpKind.LOAD and op.spec is not INITIAL_VALUE:
            cores = working
        if op.core and op.kind is not OpKind.LOAD:
            cores, last = cores & ONLY[op.core], ONLY[op.core]
        found.append(cores)
    return found


def _halves(kernel: Kernel) -> list[Cores | None]:
    """The pass copies the body for each core. A flag or barrier stays with the operation before it."""
    current: Cores | None = frozenset()
    halves: list[Cores | None] = []
    for op in kernel.ops:
        if op.kind is OpKind.LOAD or op.spec is INITIAL_VALUE or op.name == "printf":
            halves.append(BOTH)
        elif op.kind is OpKind.STORE and not in_parallel_loop(op):
            memory = op.writes[0].buffer.memory
            halves.append(None if memory is None else ONLY[Core.VECTOR if memory is Memory.UB else Core.CUBE])
        elif op.core:
            # A `T.Parallel` loop moves the switch only if it is vectorised.
            settled = op.kind is not OpKind.STORE or current == ONLY[op.core]
            current = ONLY[op.core] if settled else None
            halves.append(ONLY[op.core])
        elif op.reads or op.writes or op.kind in (OpKind.UNKNOWN, OpKind.OTHER):
            current = None
            halves.append(None)
        else:
            halves.append(current)
    return halves
