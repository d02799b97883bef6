"""Which cores keep the load of an element into a name or a condition. The compiler drops it where it is not used."""

from __future__ import annotations

from tl_lint.analysis.cores import cores_running
from tl_lint.ir.buffers import Calculation, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Kind, Var
from tl_lint.ir.workload import BOTH_CORES
from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE

_MAX_VALUES = 2000


def cores_needing_loads(kernel: Kernel) -> dict[Op, frozenset[Core]]:
    """For each `OpKind.LOAD`. Only `AUTO_CV_COMBINE` gives each core a copy of the body to prune."""
    is_split = kernel.options.is_on(AUTO_CV_COMBINE)
    wanted: dict[object, frozenset[Core]] = {}  # by variable, and by the element that one stands for
    needing = {}
    surroundings_seen: set[tuple[int, frozenset[Core]]] = set()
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
        if not cores:
            continue
        values: list[object] = [value for name, value in op.arguments.items() if name != "result"]
        values += op.element_accesses
        if (id(op.context), cores) not in surroundings_seen:
            surroundings_seen.add((id(op.context), cores))
            values += [*op.context.guards, *(end for loop in op.context.loops for end in loop.starts + loop.extents)]
        for var in _data_in(values):
            for key in (var, var.origin):
                wanted[key] = wanted.get(key, frozenset()) | cores
    return needing


def _data_in(pending: list[object]) -> set[Var]:
    found: set[Var] = set()
    for _ in range(_MAX_VALUES):
        if not pending:
            break
        value = pending.pop()
        if type(value) is Region:
            if value.form is not Form.WHOLE:
                pending += [each for each in (*value.starts, *(value.extents or ())) if type(each) is Expr]
        elif type(value) is Expr:
            data = [var for var in value.variables if var.kind is Kind.DATA and var not in found]
            found.update(data)
            pending += [var.origin for var in data if type(var.origin) is Calculation]
        elif type(value) is Calculation:
            pending += value.operands
    return found
