from collections.abc import Iterator

from tl_lint.analysis.vector_scalars import lost_stores
from tl_lint.targets.hardware import Memory

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for store, user in kernel.analysis(lost_stores):
        buffer = store.writes[0].buffer
        if buffer.memory is Memory.VAR:
            message = (
                f"`TL_ASCEND_AUTO_CV_COMBINE` keeps this assignment on the Cube core only, "
                "so the Vector core still sees "
                f"the first value of `{buffer.name}` at line {user.site.line}. Compute it from the loop variables, or "
                "keep it in a UB element."
            )
        else:
            message = (
                f"`TL_ASCEND_AUTO_CV_COMBINE` takes this store to `{buffer.name}` away from the Vector core, which has "
                "its data. Store into a UB buffer and `T.copy` that out."
            )
        yield Report(store.site, message, related=() if user is store else ((user.site, "the Vector core's use"),))


RULE = Rule(
    code="TL608",
    name="store-lost-on-vector",
    severity=Severity.ERROR,
    summary="A scalar store that the Vector core needs is removed by `TL_ASCEND_AUTO_CV_COMBINE`",
    reason="""
        When the kernel is split, the Vector half keeps element stores to UB only. An assignment to a `T.alloc_var`, or
        a store to a GM element, survives in the Cube half alone.
    """,
    evidence="""
        A defect confirmed on 0.1.4 (`CVCombineEmitter` in `src/transform/ascend_combinecv.cc`): the generated Vector
        section lacks the store, and the kernel computes a wrong result when its `pto` code is run on the CPU.
    """,
    bad=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        row = T.alloc_var("int32", init=0)
        for step in T.serial(32):
            T.copy(X[row + vid, 0], line)
            T.copy(line, Y[row + vid, 0])
            row = row + 2
    """),
    good=in_kernel("""
        line = T.alloc_ub((128,), "float32")
        for step in T.serial(32):
            row = step * 2
            T.copy(X[row + vid, 0], line)
            T.copy(line, Y[row + vid, 0])
    """),
    subjects=kernels,
    check=check,
)
