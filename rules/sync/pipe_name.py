from collections.abc import Iterator

from tl_lint.targets.operations import OpKind
from tl_lint.targets.pipes import PIPES
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, Op, kernels
from .._rule import Report, Rule, Safety, Severity
from ._support import manual, replace_string

_BODY = """
    tile = T.alloc_ub((32, 128), "float32")
    with T.Scope("V"):
        T.copy(X[vid * 32, 0], tile)
        T.set_flag("mte2", "{name}", 0)
        T.wait_flag("mte2", "{name}", 0)
        T.copy(tile, Y[vid * 32, 0])
"""
_SYNC = (OpKind.SET_FLAG, OpKind.WAIT_FLAG, OpKind.SET_CROSS_FLAG, OpKind.WAIT_CROSS_FLAG, OpKind.BARRIER)
_ALSO_VALID = {"pipe_barrier": ("all",), "set_cross_flag": ("all",), "wait_cross_flag": ("", "all")}
_MEANT = {"vec": "v", "vector": "v", "cube": "m", "mma": "m", "scalar": "s", "fixpipe": "fix", "fixp": "fix"}


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(*_SYNC):
        if kernel.toolchain.is_950:
            yield from _on_950(op)
            continue
        for parameter in ("src", "dst", "pipe"):
            name = op.arguments.get(parameter)
            if not isinstance(name, str) or name.lower() in PIPES or name.lower() in _ALSO_VALID.get(op.name, ()):
                continue
            bare = name.lower().removeprefix("pipe_").replace("_", "").strip()
            meant = bare if bare in PIPES else _MEANT.get(bare)
            remedy = f'Write "{meant}"' if meant else f"Use one of {', '.join(PIPES)}"
            site = op.site_of(parameter)
            fix = replace_string(site, meant, Safety.SAFE) if meant else None
            yield Report(site, f"{name!r} is not a pipe, so the generated code does not build. {remedy}.", fix)


def _on_950(op: Op) -> Iterator[Report]:
    pipes = [pipe.upper() for pipe in PIPES]
    for parameter, name in op.call.arguments.items() if op.call else ():
        if parameter == "hard_event" and isinstance(name, str) and not set(name.partition("_")[::2]) <= set(pipes):
            remedy = f'Join two of {", ".join(pipes)}, as in "MTE2_V"'
        elif (
            parameter == "pipe_t" and isinstance(name, str) and name not in [f"PIPE_{each}" for each in (*pipes, "ALL")]
        ):
            remedy = f'Write "PIPE_" and then ALL or one of {", ".join(pipes)}'
        else:
            continue
        yield Report(op.site_of(parameter), f"{name!r} names no pipe, so the compiler stops. {remedy}.")


RULE = Rule(
    code="TL610",
    name="pipe-name",
    severity=Severity.ERROR,
    summary="A flag or barrier names a pipe that does not exist",
    reason="""
        The pipes are `mte2` (loads), `mte3` (UB stores), `mte1` (L1 to L0), `m` (products), `fix` (L0C stores), `v`
        (vector operations) and `s` (scalar code), in either case. The 950 dialect wants upper case: `"MTE2_V"` for a
        flag, and `"PIPE_V"` for a barrier.
    """,
    evidence="0.1.4 pastes the name into the generated source unchecked, as `PIPE_<NAME>`, and the C++ build fails.",
    bad=manual(_BODY.format(name="PIPE_MTE3")),
    good=manual(_BODY.format(name="mte3")),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.SAFE,
)
