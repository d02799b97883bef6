"""The names in `tilelang.language`, and what to write in place of those that do not work on Ascend."""

import re

from tl_lint.targets.fork import OPERATIONS


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# `dir(tilelang.language)` of tilelang-ascend 0.1.4, in two parts. These come from TVM's script parser.
FROM_TVM = _names("""
    Add And Assert Broadcast Buffer BufferLoad BufferRegion Call CallEffectKind Cast CommReducer Div EQ Else
    FloatImm FloorDiv FloorMod GE GT If IntImm IterVar LE LT Let LetStmt Max Min Mod Mul NE Not Or PrimExpr
    ProducerLoad Ptr Ramp Range Reduce Select Shuffle SizeVar StringImm Sub Then Var While alloc_buffer
    allocate_const arg attr axis block block_attr bool boolean broadcast buffer buffer_decl buffer_store buffer_var
    cast comm_reducer customized_code decl_buffer e4m3_float8 e5m2_float8 env_thread evaluate fabs float16 float32
    float64 func_attr func_name func_ret handle index_map init int16 int32 int64 int8 iter_var launch_thread let
    llvm_lookup_intrinsic_id macro make_node match_buffer max mem_info_local_var meta_var min prefetch ramp reads
    realize register_func target tvm_call_cpacked tvm_call_cpacked_lowered tvm_call_packed tvm_call_packed_lowered
    type_annotation uint16 uint32 uint64 uint8 var void where writes
""")
VECTOR_TYPE = re.compile(r"(u?int|float|e4m3_float|e5m2_float)\d+x(4|8|16|32|64)")

FROM_TILELANG = _names("""
    Any Dict Fragment FragmentBuffer GemmWarpPolicy Kernel KernelLaunchFrame Layout Literal LocalBuffer Optional
    Parallel Persistent Pipelined Scope SharedBuffer T TVMBackendAllocWorkspace TVMBackendFreeWorkspace Tensor Union
    abs acos acosh address_of all_of alloc_L0A alloc_L0B alloc_L0C alloc_L1 alloc_fragment alloc_shared alloc_ub
    alloc_var allocate annotate_address annotate_layout annotate_padding annotations any_of anylist_getitem
    anylist_resetitem anylist_setitem_call_cpacked anylist_setitem_call_packed ascend ascend_tile asin asinh assume
    atan atan2 atanh atomic_add atomic_addx2 atomic_addx4 barrier_all barrier_arrive barrier_wait bitwise_and
    bitwise_not bitwise_or bitwise_xor builtin c2d_im2col call_cpacked call_cpacked_lowered call_extern call_intrin
    call_llvm_intrin call_llvm_pure_intrin call_packed call_packed_lowered call_pure_extern ceil ceildiv clamp
    clear_flag clz copy copysign cos cosh create_barriers create_list_of_mbarrier create_tma_descriptor cumsum
    customize dec_max_nreg dp4a dump_tensor end_profile_intrinsic erf exp exp10 exp2 fence_proxy_async floor
    floordiv floormod fmod frame functools gemm gemm_v0 get_block_binding get_block_bindings get_block_extents
    get_let_value get_mbarrier get_thread_binding get_thread_bindings grid has_let_value hypot if_then_else
    import_source inc_max_nreg infinity init_flag isfinite isinf isnan isnullptr kernel ldexp likely log log10 log1p
    log2 logical lookup_param loop_break make_tensor max_value mbarrier_arrive mbarrier_expect_tx
    mbarrier_wait_parity memscope min_value mma mma_fill mma_store nearbyint nextafter no_set_max_nreg
    npu_use_swizzle overrides parallel persistent pipe_barrier pipeline popcount pow prim_func print printf proxy
    ptr ptx_arrive_barrier ptx_arrive_barrier_expect_tx ptx_commit_group ptx_cp_async ptx_cp_async_barrier
    ptx_cp_async_bulk ptx_init_barrier_thread_count ptx_ldmatrix ptx_mma ptx_mma_sp ptx_wait_barrier ptx_wait_group
    q_multiply_shift q_multiply_shift_per_axis reduce reduce_absmax reduce_abssum reduce_ascend reduce_max
    reduce_min reduce_sum reinterpret reinterpretcast reshape ret round rsqrt serial set_cross_flag set_deq_scale
    set_flag set_max_nreg shfl_down shfl_up shfl_xor shift_left shift_right shmem_get_nbi shmem_put_nbi
    shmem_ub_get_nbi shmem_ub_put_nbi sigmoid sin sinh sqrt start_profile_intrinsic symbolic sync_all sync_global
    sync_thread_partial sync_threads tan tanh thread_binding tile tir tma_load tma_store_arrive tma_store_wait trunc
    truncdiv truncmod tvm tvm_access_ptr tvm_bmma_sync tvm_check_return tvm_fill_fragment tvm_load_matrix_sync
    tvm_mfma tvm_mfma_store tvm_mma_sync tvm_rdna_wmma tvm_rdna_wmma_store tvm_stack_alloca tvm_stack_make_array
    tvm_stack_make_shape tvm_storage_sync tvm_store_matrix_sync tvm_struct_get tvm_struct_set tvm_thread_allreduce
    tvm_thread_invariant tvm_throw_last_error tvm_tuple tvm_warp_activemask tvm_warp_shuffle tvm_warp_shuffle_down
    tvm_warp_shuffle_up undef unroll use_swizzle vectorcombine vectorhigh vectorized vectorlow view vscale
    wait_cross_flag wait_flag wait_wgmma warpgroup ws
    tile.binary_op tile.scalar_op tile.unary_op
""")

# Seen in later revisions and pull requests of tile-ai/tilelang-ascend, with no signature here.
LATER = _names("""
    CopyCVMode _src_code copy_op gemm_mx gemm_v0_mxfp mma_mx npu_gemm_mx
    tile.div_mask tile.mul_mask tile.sub_mask tile.tdequant tile.tquant_mxfp8
""")
EXPERIMENTAL_SUFFIX = "_experiment"  # later revisions keep adding these

# Names that import, but that 0.1.4 cannot lower for Ascend, and what replaces each.
GPU_ONLY = {
    "gemm": "Use `T.gemm_v0`, with `init` true on the first product.",
    **dict.fromkeys(("atomic_add", "atomic_addx2", "atomic_addx4"), "Use `T.tile.atomic_add` on a whole tile."),
    "cumsum": "Add the rows or elements up in a `T.serial` loop.",
    "reduce_abssum": "Use `T.tile.abs`, then `T.reduce_sum`.",
    "reduce_absmax": "Use `T.tile.abs`, then `T.reduce_max`.",
    "print": "Use `T.printf` or `T.dump_tensor`.",
    "get_thread_binding": "Use the ids that `T.Kernel` gives.",
}

# Names from Triton, PyTorch, GPU TileLang and earlier revisions, with the one that takes the same arguments here.
RENAMED = {
    **{f"tile.{other}": spec.name for spec in OPERATIONS.values() for other in spec.spellings},
    "cdiv": "ceildiv",
    "dyn": "symbolic",
    "dynamic": "symbolic",
    "range": "serial",
    "Serial": "serial",
    "alloc_UB": "alloc_ub",
}

# Names with no such counterpart.
ADVICE = {
    "alloc_local": "Use `T.alloc_var` for a scalar, or `T.alloc_ub` for a tile.",
    "tile.where": "Make a mask with `T.tile.compare`, then use `T.tile.select`.",
    "tile.arange": "Use `T.tile.createvecindex` or `T.tile.arith_progression`.",
    "tile.neg": "Multiply by -1 with `T.tile.mul`.",
    "tile.tanh": "Compute it as 2 * sigmoid(2 * x) - 1.",
    "tile.erf": "Approximate it with a polynomial and `T.tile.exp`.",
    "tile.exp2": "Multiply by ln(2), then use `T.tile.exp`.",
    "tile.log2": "Use `T.tile.ln`, then divide by ln(2).",
    "tile.square": "Multiply the tile by itself with `T.tile.mul`.",
    "tile.floor": 'Use `T.tile.cast` with "CAST_FLOOR".',
    "tile.ceil": 'Use `T.tile.cast` with "CAST_CEIL".',
    "tile.sum": "Use `T.reduce_sum(src, out, dim)`.",
    **{f"tile.reduce_{kind}": f"Use `T.reduce_{kind}(src, out, dim)`, source first." for kind in ("sum", "max", "min")},
    "tile.copy": "Use `T.copy(src, dst)`, source first.",
    **dict.fromkeys(("load", "store"), "Use `T.copy(src, dst)`."),
    **dict.fromkeys(("zeros", "full", "tile.zeros", "tile.full"), "Allocate a buffer, then use `T.tile.fill`."),
    "dot": "Use `T.gemm_v0`.",
    "arange": "Use `T.tile.createvecindex` or `T.tile.arith_progression`.",
    "program_id": "Use the block id that `T.Kernel` gives.",
}
