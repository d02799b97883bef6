"""What the user is told about a conversion."""

from collections.abc import Iterator
from math import prod

from tl_lint.targets.toolchain import BackEnd

from .drafts import Draft
from .make_kernel import narrow_accumulators
from .selection import Selection

_LARGE = 1 << 22  # elements


def notes_on(selection: Selection, draft: Draft) -> Iterator[str]:
    kernel = selection.kernel
    arguments = ", ".join(f"{name}={value!r}" for name, value in kernel.arguments.items())
    others = ", ".join(name for name in selection.names if name != kernel.name)
    yield f"kernel: {kernel.name}({arguments})" + (f"; --kernel chooses {others}" if others else "")
    yield f"inputs: {draft.inputs}"
    if obstacle := draft.obstacle:
        place = f"{obstacle.site.source.path.name}:{obstacle.site.line}"
        yield f"warning: no reference, so the output will not be verified: {obstacle.reason} ({place})"
    else:
        yield f"reference: {draft.reference}"
    for buffer in narrow_accumulators(kernel):
        yield f"L0C buffer `{buffer.name}` (line {buffer.site.line}) is now float32, not {buffer.dtype}"
    if kernel.specialisation.tuned:
        yield "the autotuner's first configuration is used; --set chooses other values"
    count, name = max(((prod(each.static_shape or ()), each.name) for each in kernel.tensors), default=(0, ""))
    if count > _LARGE:
        sizes = {key: value for key, value in kernel.arguments.items() if type(value) is int}
        largest = max(sizes, key=sizes.__getitem__, default=None)
        example = f", as in --set {largest}={max(sizes[largest] // 8, 1)}" if largest else ""
        yield f"`{name}` has {count:,} elements, which is slow to simulate; --set shrinks a size{example}"
    if kernel.options.how is None:
        yield "warning: nothing in view compiles this kernel, so it is lowered with no pass configs"
    lacking = [op for op in kernel.ops if BackEnd.PTO_A5 not in op.spec.back_ends]
    for name in dict.fromkeys(op.name for op in lacking):
        line = next(op.site.line for op in lacking if op.name == name)
        yield f"warning: the `pto` back end lacks `T.{name}` (line {line}), so tilelang-ascend 0.1.4 cannot build this"
