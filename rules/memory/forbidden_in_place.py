from collections.abc import Iterator

from tl_lint.analysis.regions import certainly_overlap, item_bytes
from tl_lint.ir.buffers import Region
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def _may_be_one_instruction(source: Region) -> bool:
    return source.buffer.static_shape in ((16, 16), None) and item_bytes(source) in (2, None)


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.TILE):
        if op.spec.works_in_place:
            continue
        source, target = op.source, op.target
        if not source or not target or (op.name == "tile.transpose" and _may_be_one_instruction(source)):
            continue
        if certainly_overlap(source, target):
            yield Report(
                op.site,
                f"`T.{op.name}` cannot work in place, and here it reads and writes `{source.buffer.storage.name}`. "
                "Write the result to another buffer.",
            )


RULE = Rule(
    code="TL451",
    name="forbidden-in-place",
    severity=Severity.ERROR,
    summary="`silu` or `transpose` writes to its own source",
    reason="""
        Both operations read their source after they have begun to write the result. Element-wise arithmetic such as
        `add` and `exp` may work in place.
    """,
    evidence="""
        On tilelang-ascend 0.1.4, `T.tile.silu(x, x)` gives wrong values on an A2 device with both back ends (upstream's
        bug report tile-ai/tilelang-ascend#1658); pto-isa's CPU back end does not show it. `transpose` in
        `src/tl_templates/ascend/common.h` copies element by element, except for a 16 x 16 tile of a 2-byte type, which
        is not reported. Transposing 32 x 32 in place gives wrong values on the CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.silu(x_ub, x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        y_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.silu(y_ub, x_ub)
        T.copy(y_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernels,
    check=check,
)
