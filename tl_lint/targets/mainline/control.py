"""Synchronisation, modes and debugging."""

from tl_lint.targets.operations import OpKind, OpSpec, signature


def _spec(file: str, name: str, text: str, summary: str, kind: OpKind = OpKind.OTHER) -> OpSpec:
    return OpSpec(name, summary, signature(text), kind, f"tilelang/{file}.py")


def _sync(name: str, text: str, summary: str, kind: OpKind = OpKind.OTHER) -> OpSpec:
    return _spec("ascend/language/sync", f"ascend_{name}", text, summary, kind)


def _mode(name: str, text: str, summary: str, file: str = "mode") -> OpSpec:
    return _spec(f"ascend/language/{file}", name, text, summary, OpKind.MODE)


OPERATIONS = (
    _sync("set_flag", "hard_event event_id", "Signals the second pipe once the first gets here", OpKind.SET_FLAG),
    _sync("wait_flag", "hard_event event_id", "Holds the second pipe until the flag is set", OpKind.WAIT_FLAG),
    _sync("pipe_barrier", "pipe_t", "Waits for one pipe of this core, or for all", OpKind.BARRIER),
    _sync("cross_core_set_flag", "mode_id pipe flag_id", "Signals other cores", OpKind.SET_CROSS_FLAG),
    _sync("cross_core_wait_flag", "mode_id pipe flag_id", "Holds `pipe` for other cores", OpKind.WAIT_CROSS_FLAG),
    _sync("sync_inter_arrive", "pipe flag_id", "Signals all cores of this kind", OpKind.SET_CROSS_FLAG),
    _sync("sync_inter_wait", "pipe flag_id", "Holds `pipe` for all cores of this kind", OpKind.WAIT_CROSS_FLAG),
    _sync("get_buf", "pipe buf_id mode=False", "Holds `pipe` until it has a buffer's lock"),
    _sync("rls_buf", "pipe buf_id mode=False", "Releases a buffer's lock once `pipe` gets here"),
    _sync("threadfence", "", "Makes this thread's stores visible to the others"),
    _spec("language/builtin", "sync_threads", "barrier_id=None arrive_count=None", "Waits for all threads"),
    _spec("language/builtin", "sync_warp", "mask=None", "Waits for the threads of this warp"),
    _spec("language/customize", "loop_break", "", "Leaves the innermost loop"),
    _mode("set_atomic", "op=add dtype=float32", "Makes later copies to GM combine with what is there"),
    _mode("set_atomic_none", "", "Makes later copies to GM overwrite again"),
    _mode("set_hf32_mode", "mode=None", "Rounds the float32 inputs of later products to HF32"),
    _mode("set_mmad_direction", "direction", "Has later products work along M or along N first"),
    _mode("ascend_set_copy_pad_value", "value:r dtype=None", "Sets what `data_select=True` pads rows with", "dma"),
    _mode("rng_init", "seed:r seq:r=None off:r=0 generator=None", "Seeds this thread's random numbers", "random"),
    _spec(
        "ascend/language/dma",
        "ascend_nd2nz_post_copy",
        "dst:w src:r rows cols * src_pitch dst_pitch dtype",
        "Copies a tile that is already in the Cube's layout from UB to L1",
    )._replace(pipe="mte3"),
    _spec("ascend/language/print", "print", "obj:r=None msg=", "Prints a scalar or a buffer"),
    _spec("language/debug", "device_assert", "condition:r msg= no_stack_info=False", "Stops unless a condition holds"),
)
