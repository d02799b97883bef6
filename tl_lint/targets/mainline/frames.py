"""How the allocators, loops, blocks and hints may be called.

Source: `tilelang/ascend/language/{allocate,annotations,frame,kernel,loop,schedule_hint}.py`, and their common twins.
"""

from tl_lint.targets.operations import signature

_CALLS = {
    "alloc_shared": ("shape dtype scope=", "A buffer in UB"),
    "alloc_l1": ("shape dtype scope=", "A buffer in L1"),
    "alloc_l0a": ("shape dtype scope=", "A buffer in L0A"),
    "alloc_l0b": ("shape dtype scope=", "A buffer in L0B"),
    "alloc_l0c": ("shape dtype scope= layout=True", "An accumulator in L0C"),
    "alloc_ss": ("shape dtype=uint32", "Scalars that a Cube core and its two Vector cores share"),
    "alloc_l0a_sf": ("buf sf_dtype=uint16 sf_shape=None", "The block scales of a tile in L0A"),
    "alloc_l0b_sf": ("buf sf_dtype=uint16 sf_shape=None", "The block scales of a tile in L0B"),
    "alloc_fragment": ("shape dtype scope=", "A tile that is spread over the registers of the threads"),
    "alloc_local": ("shape dtype scope=", "An array in the registers of each thread"),
    "alloc_reducer": ("shape dtype op=sum replication=None", "Partial results that the threads combine"),
    "alloc_var": ("dtype ... * scope= init=", "A scalar that can be assigned"),
    "simd.alloc_var": ("dtype", "A register that can be assigned"),
    "simd.alloc_local": ("shape dtype", "An array of registers"),
    "view": ("src shape=None dtype=None strides=None", "The same bytes with another shape or dtype"),
    "reshape": ("src shape", "The same elements with another shape"),
    "Kernel": ("... * prelude=None", "Launches a number of blocks"),
    "MixedKernel": ("... * sids=2 prelude=None", "Launches a number of blocks, and names their Vector cores"),
    "Cube": ("", "Code for the Cube core"),
    "Vector": ("vector=2", "Code for the Vector cores"),
    "SimtVF": ("threads=128 latency=0", "A vector function that runs as threads"),
    "SimdVF": ("latency=0 lanes=128", "A vector function that works on registers of 256 bytes"),
    "Stage": ("stage", "Puts its tasks in one stage of the pipeline"),
    "Task": ("latency=None ii=None", "Schedules its statements as one task"),
    "PerCoreTask": ("", "One task, of which each core runs one alternative"),
    "serial": ("start stop=None step=None * annotations=None", "A loop"),
    "unroll": ("start stop=None step=None * explicit=False unroll_factor=None annotations=None", "An unrolled loop"),
    "Parallel": ("... * coalesced_width=None loop_layout=None annotations=None", "Independent trips, in a VF"),
    "Pipelined": ("start stop=None num_stages=0 order=None stage=None annotations=None", "A loop whose trips overlap"),
    "Persistent": (
        "domain wave_size index group_size=8 num_stages=0 * annotations=None",
        "Every `wave_size`-th item of `domain`, from `index` on",
    ),
    "annotate_buffer_versions": ("buffer_versions_map", "Fixes how many copies of a buffer the pipeline keeps"),
    "annotate_buffer_addresses": ("buffer_addresses", "Places buffers at byte addresses"),
}
FRAMES_AND_ALLOCATORS = {name: signature(text) for name, (text, _) in _CALLS.items()}
SUMMARIES = {name: summary for name, (_, summary) in _CALLS.items()}

# They steer the compiler, and neither move data nor take room.
HINTS = frozenset(
    """annotate_manual_multi_buffer annotate_unlimit_memory annotate_compile_flags assume
    annotate_restrict_buffers assume_conflict assume_no_conflict func_attr sblock_attr
    import_source""".split()  # noqa: SIM905
)
