"""Which cores keep the load of an element into a name or a condition. The compiler drops it where it is not used."""

from collections.abc import Sequence

from tl_lint.analysis.cores import cores_running
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import sources_of, variable_of
from tl_lint.ir.workload import BOTH_CORES
from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE


def cores_needing_loads(kernel: Kernel) -> dict[Op, frozenset[Core]]:
    """For each `OpKind.LOAD`. Only `AUTO_CV_COMBINE` gives each core a copy of the body to prune."""
    is_split = kernel.is_on(AUTO_CV_COMBINE) or kernel.toolchain.is_950
    wanted: dict[object, frozenset[Core]] = {}  # by variable, and by the element that one stands for
    needing = {}
    surroundings_seen: set[tuple[int, frozenset[Core]]] = set()
    for op in reversed(kernel.ops):
        cores = cores_running(kernel, op)
        cores = BOTH_CORES if cores is None else cores
        if op.kind is OpKind.LOAD:
            result = variable_of(op.arguments.get("result"))
            keys: Sequence[object] = [result] if result else op.reads
            users = [wanted[key] for key in keys if key in wanted]
            if users or result:
                cores = frozenset[Core]().union(*users)
            needing[op] = cores = BOTH_CORES if cores and not is_split else cores
        if not cores:
            continue
        values: list[object] = [value for name, value in op.arguments.items() if name != "result"]
        values += [each.starts for each in op.element_accesses]
        if (id(op.context), cores) not in surroundings_seen:
            surroundings_seen.add((id(op.context), cores))
            values += [*op.context.guards, *(end for loop in op.context.loops for end in loop.starts + loop.extents)]
        for source in sources_of(values):
            wanted[source] = wanted.get(source, frozenset()) | cores
    return needing
