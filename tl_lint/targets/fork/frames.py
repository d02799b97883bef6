"""How the allocators, loops and blocks may be called.

Source: `tilelang/language/{allocate,kernel,parallel,persistent,pipeline,warpgroup,__init__}.py` and `tir/ir.py`.
"""

from tl_lint.targets.operations import signature

FRAMES_AND_ALLOCATORS = {
    name: signature(text)
    for names, text in {
        "alloc_ub alloc_L1 alloc_L0A alloc_L0B alloc_L0C": "shape dtype",
        "alloc_shared alloc_fragment": "shape dtype scope=",
        "alloc_var": "dtype ... * scope= init=",
        "serial unroll vectorized": "start stop= * annotations=",
        "Parallel": "... * coalesced_width=",
        "Pipelined": "start stop= num_stages= order= stage= sync= group= cross_interval=",
        "Persistent": "domain wave_size index group_size=",
        "Kernel": "... * threads= is_cpu= prelude= is_npu= pipeline=",
        "Scope": "name",
        "annotate_address": "address_map",
        "use_swizzle": "cid m n k block_m block_n off= dir= in_loop=",
    }.items()
    for name in names.split()
}
