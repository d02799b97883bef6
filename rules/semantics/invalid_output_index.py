import ast
from collections.abc import Iterator

from tl_lint.base.source import Site
from tl_lint.ir.buffers import ScalarParameter
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, kernels
from .._rule import Edit, Fix, Report, Rule, Safety, Severity
from ._indexes import OPTIONS, copy_example, option_site


def check(kernel: TracedKernel) -> Iterator[Report]:
    count = len(kernel.parameters)
    for option in OPTIONS:
        indexes = kernel.options.indexes(option)
        if indexes is None:
            continue
        site = option_site(kernel, option)
        if kernel.toolchain.is_950 and option == "workspace_idx":
            if option in kernel.options.given:
                yield Report(site, "The 950 dialect has no `workspace_idx`. Allocate the tensor, and pass it.")
        elif kernel.specialisation.prim_func.outputs is not None:
            if indexes:
                yield Report(
                    site, "An eager kernel takes no `out_idx`. Declare the output with `T.empty`, and return it."
                )
        elif isinstance(kernel.options.value(option), tuple) and not kernel.toolchain.is_950:
            yield Report(
                site, f"`{option}` must be an int or a list; a tuple raises. Write `{indexes}`.", _as_list(site)
            )
        elif outside := [index for index in indexes if not -count <= index < count]:
            message = f"`{option}` has {outside[0]}, but `{kernel.specialisation.prim_func.function.name}` has {count} "
            yield Report(site, f"{message}parameters, scalars included. Use an index from {-count} to {count - 1}.")
        elif scalars := [index for index in indexes if isinstance(kernel.parameters[index], ScalarParameter)]:
            message = f"`{option}` has {scalars[0]}, which is the scalar `{kernel.parameters[scalars[0]].name}`. "
            yield Report(site, f"{message}Scalars count too: use the position of a tensor.")


def _as_list(site: Site) -> Fix | None:
    if not isinstance(site.node, ast.Tuple) or "#" in site.text:
        return None
    text = f"[{', '.join(site.at(each).text for each in site.node.elts)}]"
    return Fix("Use a list", Safety.SAFE, (Edit(site.span, text),))


RULE = Rule(
    code="TL530",
    name="invalid-output-index",
    severity=Severity.ERROR,
    summary="`out_idx` or `workspace_idx` is out of range, a tuple, or names a scalar",
    reason="""
        They index the prim_func's parameters, scalars included, and may be `None`, an int or a list. The 950 dialect
        takes a tuple too, but no `workspace_idx`, and no `out_idx` for an eager kernel.
    """,
    evidence="`_legalize_auto_memory_idx` in `tilelang/jit/adapter/base.py` raises, in tilelang-ascend 0.1.4.",
    bad=copy_example("(1,)"),
    good=copy_example("[1]"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.SAFE,
)
