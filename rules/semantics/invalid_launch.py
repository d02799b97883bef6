import ast
from collections.abc import Iterator

from tl_lint.ir.calls import Call
from tl_lint.ir.scalars import truth
from tl_lint.python.expressions import SPREAD_KEYWORD, has_spread
from tl_lint.readers.tilelang.api import has_known_api
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels, report_on
from .._rule import Example, Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    launch = kernel.launch
    if not launch or has_spread(launch.args) or SPREAD_KEYWORD in launch.keywords:
        return
    if kernel.toolchain.is_950:
        yield from _on_950(launch) if has_known_api(kernel) else ()
        return
    is_npu, threads = truth(launch.keywords.get("is_npu", False)), launch.keywords.get("threads")
    if is_npu is False:
        message = "This Ascend kernel is launched as a GPU kernel, with no `vid`. Pass `is_npu=True`."
        is_refused = len(launch.args) == 1 and kernel.launch_target and isinstance(kernel.launch_target.node, ast.Tuple)
        yield Report(launch.site, message, severity=None if is_refused else Severity.WARNING)
    elif is_npu and len(launch.args) != 1:
        yield Report(launch.site, _not_one_dimension(launch))
    elif is_npu and _is_invalid(threads) and not kernel.specialisation.tuned:
        message = f"`threads` counts the Vector cores of a block, so it cannot be {threads}. Pass 1 or 2."
        site = launch.site_of("threads") or launch.site
        yield Report(site, message) if isinstance(site.node, ast.Constant) else report_on(kernel, site, message)


def _on_950(launch: Call) -> Iterator[Report]:
    if len(launch.args) != 1:
        yield Report(launch.site, _not_one_dimension(launch))
    elif "threads" in launch.keywords:
        yield Report(launch.site, f"`T.{launch.name}` takes no `threads` in the 950 dialect. Give them to `T.SimtVF`.")
    elif foreign := sorted(launch.keywords.keys() - {"prelude", *["sids"] * (launch.name == "MixedKernel")}):
        yield Report(launch.site, f"`T.{launch.name}` takes no `{foreign[0]}` in the 950 dialect. Remove it.")


def _not_one_dimension(launch: Call) -> str:
    return (
        f"An NPU grid has one dimension, not {len(launch.args)}. Launch the product, and recover the coordinates with "
        "`//` and `%`."
    )


def _is_invalid(threads: object) -> bool:
    if isinstance(threads, (list, tuple)):
        return not getattr(threads, "vague", False) and (len(threads) != 1 or _is_invalid(threads[0]))
    return isinstance(threads, int) and threads not in (1, 2)


def _example(threads: int) -> Example:
    body = """
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.copy(x_ub, Y)
    """
    example = in_kernel(body, launch=f"1, threads={threads}", ids="cid")
    return example._replace(excerpt=f"with T.Kernel(1, threads={threads}, is_npu=True) as cid:")


RULE = Rule(
    code="TL521",
    name="invalid-launch",
    severity=Severity.ERROR,
    summary="`T.Kernel` has a GPU's grid or thread count, or lacks `is_npu=True`",
    reason="""
        An Ascend launch is one row of blocks, each a Cube core with two Vector cores. A missing `is_npu=True` is an
        error when the kernel unpacks `(cid, vid)`, and otherwise a warning. The 950 dialect takes neither `is_npu`
        nor `threads`.
    """,
    evidence="The asserts of `Kernel` in `tilelang/language/kernel.py`, tilelang-ascend 0.1.4.",
    bad=_example(128),
    good=_example(2),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
