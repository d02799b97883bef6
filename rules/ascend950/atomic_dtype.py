from collections.abc import Iterator

from tl_lint.ir.atomics import atomic_modes
from tl_lint.readers.tilelang.spelling import is_string, string_edit
from tl_lint.targets.dtypes import canonical
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import Kernel, is_compiled, kernels
from .._rule import Fix, Report, Rule, Safety, Severity
from ._examples import in_kernel


def check(kernel: Kernel) -> Iterator[Report]:
    for copy, modes in kernel.analysis(atomic_modes).items():
        target, setters = copy.writes[0].buffer, sorted(filter(None, modes), key=lambda op: op.order)
        dtypes = {canonical(op.arguments["dtype"]) for op in setters}
        if not target.dtype or dtypes & {None, target.dtype} or not is_compiled(kernel, copy.context):
            continue
        if not copy.is_atomic and any(target.dtype != other.writes[0].dtype for other in kernel.analysis(atomic_modes)):
            continue  # the mode may be set for the other copies alone
        setter = setters[0]
        site = setter.site_of("dtype")
        is_alone = len({other.writes[0].dtype for other in kernel.analysis(atomic_modes)}) == 1
        edits = (string_edit(site, target.dtype),) if is_string(site) and is_alone else ()
        yield Report(
            site,
            f"The copy of line {copy.site.line} goes to `{target.name}`, which is {target.dtype}, but this combines "
            f"it as {dtypes.pop()}. Pass the tensor's dtype, or end the mode first with `T.set_atomic_none()`.",
            Fix(f'Write "{target.dtype}"', Safety.UNSAFE, edits) if edits else None,
            ((copy.site, "the copy"),),
        )


_BODY = """
    x_ub = T.alloc_shared((64, 128), "float32")
    T.copy(X, x_ub)
    T.set_atomic("add", "{}")
    T.copy(x_ub, Y)  # Y is float32
    T.set_atomic_none()
"""

RULE = Rule(
    code="TL564",
    name="atomic-dtype",
    severity=Severity.ERROR,
    summary="`T.set_atomic` names another dtype than the tensor that is stored under it",
    reason="""
        The mode says how the store unit combines bytes, and holds for every copy to GM until `T.set_atomic_none()`.
        Its dtype defaults to float32.
    """,
    evidence="TileLang 0.1.16 generates `asc_set_atomic_add_<dtype>` from the argument alone, and a copy of bytes.",
    bad=in_kernel(_BODY.format("float16")),
    good=in_kernel(_BODY.format("float32")),
    subjects=kernels,
    holds_for=ASCEND_950,
    check=check,
    fix=Safety.UNSAFE,
)
