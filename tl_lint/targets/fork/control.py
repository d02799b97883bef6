"""Synchronisation, debugging, and transfers between devices."""

from tl_lint.targets.operations import OpKind, OpSpec, signature
from tl_lint.targets.toolchain import BackEnd


def _spec(name: str, text: str, summary: str, kind: OpKind = OpKind.OTHER) -> OpSpec:
    return OpSpec(name, summary, signature(text), kind, "tilelang/language/ascend.py")


def _remote(name: str, summary: str, text: str = "dst:w src:r nelems newPe") -> OpSpec:
    return _spec(name, text, summary)._replace(back_ends=(BackEnd.ASCENDC,))


OPERATIONS = (
    _spec("set_flag", "src dst eventId", "Signals pipe `dst` once pipe `src` gets here", OpKind.SET_FLAG),
    _spec("wait_flag", "src dst eventId", "Holds pipe `dst` until pipe `src` has set the flag", OpKind.WAIT_FLAG),
    _spec("set_cross_flag", "pipe flag mode=2", "Signals other cores once `pipe` gets here", OpKind.SET_CROSS_FLAG),
    _spec("wait_cross_flag", "flag pipe=", "Waits until the other cores have set the flag", OpKind.WAIT_CROSS_FLAG),
    _spec("barrier_all", "", "Waits for every pipe of this core", OpKind.BARRIER),
    _spec("pipe_barrier", "pipe", "Waits for one pipe of this core", OpKind.BARRIER),
    _spec("sync_all", "+ core_type", "Waits for every core of the launch", OpKind.SYNC_ALL),
    _spec("printf", "format_str ...", "Prints scalars"),
    _spec("dump_tensor", "tensor:r desc dump_size shape_info=None", "Prints the first elements of a buffer"),
    _spec("reinterpretcast", "dst src casttype", "Makes `dst` a view of the bytes of `src`"),
    _spec("set_deq_scale", "scale:r", "Sets the scale of later dequantising casts"),
    _spec("loop_break", "", "Leaves the innermost loop"),
    _remote("shmem_put_nbi", "Copies from GM to another device's GM"),
    _remote("shmem_get_nbi", "Copies from another device's GM to GM"),
    _remote("shmem_ub_put_nbi", "Copies from UB to another device's GM", "ub:r dst:w nelems newPe strelem=0"),
    _remote("shmem_ub_get_nbi", "Copies from another device's GM to UB"),
)
