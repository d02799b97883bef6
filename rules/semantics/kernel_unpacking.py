import ast
from collections.abc import Iterator

from tl_lint.base.source import Site
from tl_lint.ir.calls import Call
from tl_lint.python.expressions import SPREAD_KEYWORD
from tl_lint.readers.tilelang.mentions import variables
from tl_lint.readers.tilelang.spelling import ancestors
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Edit, Example, Fix, Report, Rule, Safety, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    launch, target = kernel.launch, kernel.launch_target
    if launch and target and kernel.toolchain.is_950:
        yield from _on_950(launch, target)
        return
    if not launch or not target or launch.keywords.get("is_npu") is not True or len(launch.args) != 1:
        return
    node, threads = target.node, launch.keywords.get("threads")
    parts = node.elts if isinstance(node, (ast.Tuple, ast.List)) else None
    if threads is None and len(parts or ()) == 2:
        return
    names = None if parts is None else [ast.unparse(each) for each in parts]
    is_unknown = SPREAD_KEYWORD in launch.keywords or not isinstance(threads, (int, list, tuple, type(None)))
    if is_unknown or any(name.startswith("*") for name in names or ()):
        return
    if threads is not None and names is not None:
        message = "With `threads`, `T.Kernel` gives only the block id, and splits the tiles between the Vector cores "
        message += "itself. Write `as cid`, or drop `threads` to split by `vid` yourself."
        is_fixable = names and not any(_uses(target, name) for name in names[1:])
        yield Report(target, message, _writing(target, names[0]) if is_fixable else None)
    elif threads is None and names is not None:
        yield Report(target, f"`T.Kernel` gives two ids, not {len(names)}. Write `as (cid, vid)`.")
    elif threads is None and isinstance(node, ast.Name) and _is_used_as_a_number(target, node.id):
        message = (
            f"Without `threads`, `T.Kernel` gives two ids, so `{node.id}` is a list. Write `as ({node.id}, vid)`, "
        )
        yield Report(target, f"{message}or pass `threads=2`.", _writing(target, f"({node.id}, _)"))


def _on_950(launch: Call, target: Site) -> Iterator[Report]:
    node, is_mixed = target.node, launch.name == "MixedKernel"
    count = len(node.elts) if isinstance(node, (ast.Tuple, ast.List)) else None
    if len(launch.args) != 1 or "is_npu" in launch.keywords:
        return
    if not is_mixed and count not in (None, 1):
        yield Report(target, "`T.Kernel` gives only the block id. For the Vector core's too, use `T.MixedKernel`.")
    elif is_mixed and count != 2 and (count or (isinstance(node, ast.Name) and _is_used_as_a_number(target, node.id))):
        yield Report(target, "`T.MixedKernel` gives two ids. Write `as (block, sid)`.")


def _writing(target: Site, text: str) -> Fix:
    return Fix(f"Write `as {text}`", Safety.UNSAFE, (Edit(target.span, text),))


def _uses(target: Site, name: str) -> list[ast.Name]:
    block = next((node for node in reversed(ancestors(target)) if isinstance(node, ast.With)), None)
    body = block.body if block else ()
    return [node for statement in body for node in variables(target.source, statement, name, ast.Load)]


def _is_used_as_a_number(target: Site, name: str) -> bool:
    """In arithmetic, a comparison or an index. `ids[0]`, `cid, vid = ids` and passing it on may be right."""
    for use in _uses(target, name):
        *_, outer, parent = ancestors(target.at(use))
        subscript, index = (outer, parent) if isinstance(parent, ast.Tuple) else (parent, use)
        is_index = isinstance(subscript, ast.Subscript) and subscript.slice is index
        if is_index or isinstance(parent, (ast.BinOp, ast.Compare, ast.Slice)):
            return True
    return False


def _example(ids: str) -> Example:
    body = """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[cid * 32, 0], x_ub)
        T.copy(x_ub, Y[cid * 32, 0])
    """
    return in_kernel(body, launch="2, threads=2", ids=ids)._replace(
        excerpt=f"with T.Kernel(2, threads=2, is_npu=True) as {ids}:"
    )


RULE = Rule(
    code="TL520",
    name="kernel-unpacking",
    severity=Severity.ERROR,
    summary="The names after `T.Kernel(...) as` do not match what it gives",
    reason="""
        Without `threads` it gives the block id and the Vector core's id. With `threads` it gives the block id alone.
        In the 950 dialect `T.Kernel` gives the block id, and `T.MixedKernel` both.
    """,
    evidence="""
        `KernelLaunchFrame.__enter__` in `tilelang/language/kernel.py`; the parser of tilelang-ascend 0.1.4 stops.
    """,
    bad=_example("(cid, _)"),
    good=_example("cid"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.UNSAFE,
)
