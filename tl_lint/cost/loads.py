"""Which cores keep the load of an element into a name or a condition. The compiler drops it where it is not used."""

from __future__ import annotations

from collections.abc import Iterator

from tl_lint.analysis.cores import cores_running
from tl_lint.cost.workload import BOTH_CORES
from tl_lint.facts.hardware import Core
from tl_lint.facts.operations import OpKind
from tl_lint.facts.pass_configs import AUTO_CV_COMBINE
from tl_lint.kernel.buffers import Calculation, Region
from tl_lint.kernel.model import Kernel, Op
from tl_lint.symbolic import Expr, Kind, Var

_MAX_VALUES = 2000


def cores_needing_loads(kernel: Kernel) -> dict[Op, frozenset[Core]]:
    """For each `OpKind.LOAD`. Only `AUTO_CV_COMBINE` gives each core a copy of the body to prune."""
    is_split = kernel.options.is_on(AUTO_CV_COMBINE)
    wanted: dict[object, frozenset[Core]] = {}  # by variable, and by the element that one stands for
    needing = {}
    for op in reversed(kernel.ops):
        cores = cores_running(kernel, op)
        cores = BOTH_CORES if cores is None else cores
        if op.kind is OpKind.LOAD:
            result = op.arguments.get("result")
            keys = [result.var] if isinstance(result, Expr) else op.reads
            users = [wanted[key] for key in keys if key in wanted]
            if users or isinstance(result, Expr):
                cores = frozenset[Core]().union(*users)
            needing[op] = cores = BOTH_CORES if cores and not is_split else cores
        for var in _data_used_by(op) if cores else ():
            for key in (var, var.origin):
                wanted[key] = wanted.get(key, frozenset()) | cores
    return needing


def _data_used_by(op: Op) -> Iterator[Var]:
    pending: list[object] = [value for name, value in op.arguments.items() if name != "result"]
    pending += [*op.reads, *op.context.guards]
    pending += [end for loop in op.context.loops for end in (*loop.starts, *loop.extents)]
    seen: set[Var] = set()
    for _ in range(_MAX_VALUES):
        if not pending:
            return
        value = pending.pop()
        if isinstance(value, Expr):
            for var in value.variables - seen:
                if var.kind is Kind.DATA:
                    seen.add(var)
                    pending += [var.origin] if isinstance(var.origin, Calculation) else []
                    yield var
        elif isinstance(value, Region):
            pending += [*value.starts, *(value.extents or ())]
        elif isinstance(value, Calculation):
            pending += value.operands
        elif isinstance(value, (tuple, list)):
            pending += value
